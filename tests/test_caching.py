"""What the issue lane costs, under Anthropic's caching rules."""

import os
import sys
from pathlib import Path

import attractor
from tests.lanes import BUGGY, FIXED, PROJECT, REPORT, STRONG, WEAK, Script, act, specified
from tests.repositories import commit
from tests.standins.models import Call, Say

MODULES = {
    f"shop/part_{part}.py": "".join(
        f"def step_{part}_{n}(value):\n    return value + {n}\n\n\n" for n in range(40)
    )
    for part in range(20)
}


def reading(calls, last):
    """A step of this many calls. Each but the last reads another file, of about 600 tokens."""
    return [*(Say(calls=[Call("read_file", {"path": path})]) for path in list(MODULES)[: calls - 1]), last]


def test_nine_tenths_of_a_long_runs_input_is_read_from_the_cache(tmp_path, models):
    commit(tmp_path / "project", PROJECT | MODULES)
    usual = Script().roles
    # Every role has its turn: a wrong fix is judged and repaired, and a weak test is strengthened.
    models.script = Script(
        write_test=[*reading(20, specified(WEAK)), *reading(8, specified(STRONG))],
        blind_fix=reading(20, act({"stats.py": f"{BUGGY}\n"})),
        judge=reading(10, usual["judge"]),
        repair=reading(17, act({"stats.py": FIXED})),
        cheat=reading(8, usual["cheat"]),
        critic=reading(17, act()),
    )
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "HOME": str(tmp_path / "home"),
    }

    result = attractor.run(
        "defect",
        params={"issue": REPORT},
        cwd=tmp_path / "project",
        logs_root=tmp_path / "run",
        environment=environment | models.environment("anthropic"),
        interviewer=attractor.auto_approve,
    )

    assert (result.work.commits.proven, len(models.requests)) == (True, 100)
    billed = [request.usage for request in models.requests]
    read, sent = sum(usage.cache_read for usage in billed), sum(usage.input for usage in billed)
    assert result.usage.cache_read == read
    assert read / sent >= 0.9, f"{read:,} of {sent:,}"
