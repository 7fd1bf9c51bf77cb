from inspect import iscoroutinefunction
from pkgutil import resolve_name

from attractor.runs.packs import PACKS


def test_all_that_the_packs_name_can_be_run_and_no_name_is_taken_twice():
    steps = [step for pack in PACKS for step in pack.steps]
    tools = [tool for pack in PACKS for tool in pack.tools]
    named = [
        *(one.runs for one in (*steps, *tools)),
        *(runs for pack in PACKS for runs in pack.variables.values()),
    ]
    assert [name for name in named if not iscoroutinefunction(resolve_name(name))] == []
    names = [*(step.type for step in steps), *(tool.name for tool in tools)]
    assert len(set(names)) == len(names)
