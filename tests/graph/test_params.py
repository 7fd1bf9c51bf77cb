import pytest

from attractor.graph.build import build_graph
from attractor.graph.params import required_params


def required(body):
    return required_params(build_graph(f"digraph {{{body}}}", "p.dot"))


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ('goal="$goal"', ["goal"]),
        ('goal="Port ${source} to $target."', ["source", "target"]),
        ('goal="Port $source" source=here', []),
        ('goal="Save $5 or ${6} in $HOME, round $iteration, ${tool.output}"', []),
        ('goal="Ship $VERSION" params=VERSION', ["VERSION"]),
        ('max_pipeline_duration="$LIMIT"', ["LIMIT"]),
        ('params="a, b, unused" x [prompt="$a $undeclared"] y [shape=folder, context.k="$b"]', ["a", "b"]),
        ('goal=Ship params=goal x [prompt="$goal"]', []),
    ],
)
def test_a_param_is_required_where_the_graph_cannot_do_without_it(body, names):
    assert required(body) == names


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("cat $n.txt", ["n"]),
        ("echo '${n}'", ["n"]),
        ("echo ${n%.txt}", ["n"]),
        ("echo ${n:-6}", []),
        ("echo ${n-6}", []),
        ("x=$n; echo ${x:-6}", []),
        ("for n in a; do echo $n; done", []),
        ("true # $n", []),
    ],
)
def test_a_command_needs_a_declared_param_unless_the_shell_gives_it_a_value(command, names):
    assert required(f'params=n a [shape=parallelogram, tool_command="{command}"]') == names
