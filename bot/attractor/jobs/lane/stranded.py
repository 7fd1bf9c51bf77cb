"""What a job has left to show when GitHub takes neither its work nor its word."""

from pathlib import Path
from tempfile import TemporaryDirectory

from attractor.checks.proofs.work import CHANGE, PACKS, TEST
from attractor.jobs.job import Report
from attractor.jobs.lane.setting import Setting
from attractor.record.faults import Fault
from attractor.record.journal import Journal
from attractor.record.result import Result
from attractor.record.work import Draft
from attractor.views.account import templates
from attractor.workspace.store import Store


async def stranded(fault: Fault, directory: Path, setting: Setting) -> Report:
    """What was done since the run was last stored is only on this machine, so the summary carries it."""
    journal = Journal.read(directory)
    result, patches = Result.of(journal), {}
    ground = result.work.ground
    with TemporaryDirectory() as scratch:
        store = Store.create(setting.origin.repository, Path(scratch, "store"))
        # A job that stopped before it fetched the base has added nothing to the run.
        if ground and await store.repository.commit(ground.base):
            for pack in sorted((directory / PACKS).glob("*.pack")):
                await store.unpack(pack.read_bytes())
            for name in (TEST, CHANGE):
                if isinstance(draft := journal.proposals.get(f"draft:{name}"), Draft):
                    patches[name] = await store.patch(ground.base, draft.tree, "--binary")
    summary = templates.render("stranded", result=result, patches=patches)
    return Report("failed", str(fault), False, setting.secrets.redact(summary), result, fault=fault)
