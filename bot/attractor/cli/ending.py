"""Prints how a run ended, and gives the exit code for it."""

import shlex
import shutil
from collections.abc import Sequence

from attractor.checks.drift.progress import Progress
from attractor.cli.output import complain, show, show_json
from attractor.record.journal import Journal
from attractor.record.outcome import Status
from attractor.record.playbook import Revision
from attractor.record.result import Result
from attractor.views.drift import drift_for_terminal
from attractor.views.ending import Ending
from attractor.views.lines import Span
from attractor.views.studies import study_for_terminal
from attractor.views.terminal import review_for_terminal
from attractor.views.work import work_for_terminal

WAITING = 3


def command(name: str, result: Result, flags: Sequence[str] = ()) -> str:
    return shlex.join(["attractor", name, str(result.directory.resolve()), *flags])


def ending_of(result: Result, flags: Sequence[str]) -> Ending:
    return Ending(result, Journal.read(result.directory), command("resume", result, flags))


def prose_width() -> int:
    return min(shutil.get_terminal_size().columns, 110)


def report(result: Result, flags: Sequence[str], as_json: bool) -> int:
    ending = ending_of(result, flags)
    succeeded = result.state == "finished" and result.status is Status.SUCCESS
    if as_json:
        show_json(ending.as_data() | {"context": result.context})
    else:
        if progress := ending.journal.choices.review and Progress.after(result):
            show(drift_for_terminal(progress, result, prose_width()))
        elif revision := Revision.among(result.proposals):
            from attractor.views.playbook import revision_for_terminal

            show(revision_for_terminal(ending.journal.params.get("playbook", ""), revision))
        elif ending.journal.choices.review:
            show(review_for_terminal(result, prose_width()))
        elif result.study:
            show(study_for_terminal(result.study, result.directory))
            show(work_for_terminal(result.work) if result.work.commits else ())
        elif result.work.proofs or result.work.report or result.work.commits:
            if not (result.work.definition or result.work.report):
                show(ending.last_words())
            show(work_for_terminal(result.work))
        else:
            show(ending.last_words())
        show(ending.summary())
    if not succeeded and result.state != "waiting" and result.reason:
        complain(result.reason)
    show(ending.next_steps(), err=as_json)
    if result.state in ("finished", "failed") and not (succeeded or as_json):
        show([["To see each step:"], [Span(f"  {command('trace', result)}", "cyan")]])
    return WAITING if result.state == "waiting" else int(not succeeded)
