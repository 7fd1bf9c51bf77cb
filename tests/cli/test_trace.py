import re

from tests.cli.graphs import commands, dot, tool

NESTED = dot(
    tool("good", "true")
    + 'child [shape=folder, dot_file="child.dot"]; fork [shape=component]; join [shape=tripleoctagon]\n'
    + "start -> fork -> {good child} -> join -> done; fork [max_parallel=1]"
)


def test_branches_and_child_graphs_are_nested_and_drawn(attractor, project, logs):
    (project / "child.dot").write_text(commands(bad="echo broken; exit 1"))
    assert "\nchild/bad: failed" in attractor("run", "--dot-source", NESTED, "--logs-root", logs).stderr
    ran = attractor("trace", logs)
    tree = [re.sub(r"(?<=\w)  +", " ", re.sub(r" +[\d.]+ s$", "", line)) for line in ran.stdout.splitlines()]
    assert tree[:10] == [
        "· start",
        "! fork partly done",
        "├─ [good]",
        "│  └─ ✓ good done",
        "└─ [child]",
        "   └─ ✗ child failed",
        "      ├─ · start",
        "      └─ ✗ bad failed",
        "           It exited with 1. broken",
        "· join",
    ]
    assert (ran.returncode, "pipeline partly succeeded." in ran.stdout) == (0, True)

    drawn = attractor("graph", logs, "--format", "mermaid").stdout
    assert 'n2[/"good<br>(done#41;"/]' in drawn
    assert ("class n3 fail" in drawn, drawn.count("==>")) == (True, 6)


def test_a_directory_without_a_run_is_refused(attractor, project):
    ran = attractor("trace", project)
    assert (ran.returncode, "holds no run" in ran.stderr) == (1, True)


def test_a_page_needs_no_graphviz_and_can_leave_the_logs_out(attractor, project, logs):
    attractor(
        "run",
        "--dot-source",
        commands(build="printf 'caf\\303\\251\\n'; echo ::x; echo '##[y]'"),
        "--logs-root",
        logs,
    )
    whole = attractor("trace", "--html", logs, PATH="").stdout
    assert ("<svg" in whole, "caf&#233;" in whole, "\n::" in whole, "##[" in whole) == (
        True,
        True,
        False,
        False,
    )
    assert attractor("trace", "--html", "--no-logs", "-o", "run.html", logs).stdout == ""
    assert [word in (project / "run.html").read_text() for word in ("build", "echo")] == [True, False]
    assert attractor("trace", "-o", "run.html", logs).returncode == 2
