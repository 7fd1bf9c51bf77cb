"""What a child graph's node promises holds, whatever happens inside the child."""

import pytest

from tests.projects import report, tool
from tests.standins.models import Say


@pytest.mark.parametrize(
    "node", ['shape=folder, dot_file="c.dot"', 'shape=house, stack.child_dotfile="c.dot"']
)
@pytest.mark.parametrize(("reply", "status"), [(Say("It all passes."), "fail"), (report(), "success")])
def test_prose_at_the_end_of_a_child_meets_no_goal_gate_around_it(project, node, reply, status):
    project.add("c.dot", "start -> first -> last -> exit; first [prompt=a]; last [prompt=b]")
    result = project.run(f"start -> c -> exit; c [{node}, goal_gate=true]", {"last": reply})
    assert (result.status, len(project.requests["first"])) == (status, 1)


@pytest.mark.parametrize(("command", "status"), [("echo new > out", "success"), ("true", "fail")])
def test_a_file_that_a_child_wrote_before_its_gate_counts_after_the_resume(project, command, status):
    project.add("out", "old")
    project.add("c.dot", f"start -> a -> ask -> exit; ask [shape=hexagon]; a {tool(command)}")
    assert (
        project.play('start -> c -> exit; c [shape=folder, dot_file="c.dot", must_write=out]').state
        == "waiting"
    )
    assert project.resume(answer="exit").status == status
