import json

from tests.cli.graphs import GATE, dot
from tests.repositories import commit


def test_the_repositorys_pipelines_come_before_the_shipped_ones(attractor, project):
    own = {"tidy.dot": "// Tidies up.\n" + dot(""), "aim.dot": dot('goal="Hit it"')}
    commit(project, {f".github/attractor/{name}": text for name, text in own.items()})
    lines = [line.split() for line in attractor("list").stdout.splitlines()]
    assert lines[1:3] == [["aim", "repository", "Hit", "it"], ["tidy", "repository", "Tidies", "up."]]
    assert ["pr-review", "shipped"] in [line[:2] for line in lines]


def test_the_latest_runs_are_listed_with_their_states_and_no_others_are_read(attractor, tmp_path):
    attractor("run", "--dot-source", dot(GATE + "start -> ask"))
    runs = tmp_path / "home/.local/state/attractor/runs"
    [waiting] = runs.iterdir()
    begun = (waiting / "journal.jsonl").read_text().splitlines(keepends=True)[0]
    for name, journal in {"19990103": begun + '{"kind": "st', "19990102": "", "19990101": begun}.items():
        (runs / name).mkdir()
        (runs / name / "journal.jsonl").write_text(journal)
    (runs / "notes.txt").touch()
    listed = json.loads(attractor("list", "--json", "--limit", "3").stdout)["runs"]
    assert [run["state"] for run in listed] == ["waiting", "stopped", "unreadable"]
    assert listed[0]["logs_dir"] == str(waiting)


def test_one_pipeline_is_shown_in_full_with_its_params_its_proof_and_its_drawing(attractor, project):
    graph = dot('graph [goal="$goal", tone="dry", proves="It rhymes."] write [prompt="$tone"] start -> write')
    commit(project, {".github/attractor/poem.dot": f"// Writes a poem,\r\n// and a good one.\r\n{graph}"})
    listed = json.loads(attractor("list", "poem", "--json").stdout)
    assert (listed["description"], listed["proves"]) == ("Writes a poem, and a good one.", "It rhymes.")
    assert listed["params"] == {"goal": None, "tone": "dry"}
    shown = attractor("list", "poem").stdout
    assert all(words in shown for words in ("It rhymes.", "goal, [tone=dry]", "flowchart TD", '["write"]'))
    assert "proves: It rhymes." in attractor("list").stdout
    refused = attractor("list", "peom")
    assert (refused.returncode, 'Did you mean "poem"?' in refused.stderr) == (1, True)
