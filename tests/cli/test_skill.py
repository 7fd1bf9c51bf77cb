import json
import os
import re
import subprocess
import sys
import tarfile
import zipfile
from hashlib import sha256
from pathlib import Path

import pytest

from attractor import Dot, run
from attractor.agent.skills import Skills
from attractor.runs.expert import skill_files
from attractor.runs.registry import Extensions, node_types
from tests.repositories import commit
from tests.standins.models import Call, Say

ROOT = Path(__file__).parents[2]
COPY = ".agents/skills/attractor-pipelines"


def words(text):
    return re.sub(r"\[([^\]\n]+)\]\([^)\s]*\)", r"\1", text)


def test_it_holds_the_whole_reference_and_every_attribute_and_its_links_lead_somewhere():
    files = {path: content.decode() for path, content in skill_files().items()}
    everything = words("".join(files.values()))
    reference = words((ROOT / "docs/pipelines.md").read_text().partition("## In brief")[2])
    assert reference
    assert [line for line in reference.splitlines() if line not in everything] == []
    for name, kind in node_types(Extensions()).items():
        section = files["references/attributes.md"].split(f'`type="{name}"`')[1].split("##")[0]
        assert [key for key in kind.attributes if f"`{key}`" not in section] == []
    for path, text in files.items():
        for target in re.findall(r"\]\((?!http)([^)\s]*)\)", text):
            assert str(Path(path).parent / target) in files
    assert len(files["SKILL.md"]) < 6_000


def test_an_agent_can_load_it_and_its_example_passes_the_checks_that_it_prescribes(attractor, project):
    commit(project, {"README.md": ""})
    assert attractor("skill").stdout == f"Wrote {COPY}\nWrote .claude/skills/attractor-pipelines\n"
    body = Skills.load([project / ".claude/skills"]).by_name["attractor-pipelines"].body
    commit(project, {".github/attractor/NAME.dot": re.search(r"```dot\n(.*?)```", body, re.DOTALL)[1]})
    commands = re.findall(r"^ +attractor (.*)", body, re.MULTILINE)
    assert [attractor(*command.split()).returncode for command in commands] == [0, 0]


def test_an_older_copy_is_replaced_and_a_person_s_work_is_kept(attractor, project):
    older = {"SKILL.md": "Old\n", "references/retired.md": "Old\n"}
    receipt = {"version": 1, "sha256": dict.fromkeys(older, sha256(b"Old\n").hexdigest())}
    held = older | {".written.json": json.dumps(receipt), "references/ours.md": "Ours\n"}
    commit(project, {f"{COPY}/{path}": text for path, text in held.items()})
    arguments, entry = ("skill", "--to", ".agents/skills"), project / COPY / "SKILL.md"
    assert (attractor(*arguments, "--check").returncode, entry.read_text()) == (1, "Old\n")
    assert json.loads(attractor(*arguments, "--json").stdout) == {"written": [COPY]}
    assert [(project / COPY / f"references/{name}.md").exists() for name in ("retired", "ours")] == [
        False,
        True,
    ]

    entry.write_bytes(entry.read_bytes().replace(b"\n", b"\r\n"))
    assert attractor(*arguments, "--check").returncode == 0
    entry.write_text("Edited")
    refused = attractor(*arguments)
    assert (refused.returncode, "--force" in refused.stderr, entry.read_text()) == (1, True, "Edited")
    attractor(*arguments, "--force")
    assert entry.read_bytes() == skill_files()["SKILL.md"]


def test_a_repository_s_link_does_not_lead_the_files_out_of_it(attractor, project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project / ".agents").symlink_to(tmp_path / "elsewhere")
    ran = attractor("skill")
    assert (ran.returncode, "--to" in ran.stderr, list((tmp_path / "elsewhere").iterdir())) == (1, True, [])


def test_a_model_in_a_pipeline_gets_the_same_brief_and_can_look_the_rest_up(project, tmp_path, models):
    asked = []

    def answer(request):
        asked.append(request)
        calls = [Call("read_reference", {"topic": topic}) for topic in ("Human gates", "nonsense")]
        return Say("Done.") if request.turn else Say(calls=calls)

    models.script = answer
    graph = (
        'digraph { goal="Tidy"; start -> a -> exit; a [prompt="${language.brief}", tools="read_reference"] }'
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), **models.environment("anthropic")}
    assert (
        run(Dot(graph), cwd=project, logs_root=tmp_path / "run", environment=environment).status == "success"
    )
    assert 'graph [goal="$goal"' in asked[0].prompt
    assert 'mode="freeform"' in asked[1].results[0]
    assert "routing: Routing" in asked[1].results[1]


@pytest.mark.campaign
def test_a_wheel_built_from_the_source_archive_makes_the_same_skill(tmp_path):
    def build(target, source):
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", tmp_path], cwd=source, check=True
        )

    build("sdist", ROOT)
    with tarfile.open(next(tmp_path.glob("*.tar.gz"))) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    build("wheel", next((tmp_path / "source").iterdir()))
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")
    program = "import attractor.cli as cli; assert 'installed' in cli.__file__; cli.main()"
    subprocess.run(
        [sys.executable, "-c", program, "skill", "--to", tmp_path], cwd=tmp_path / "installed", check=True
    )
    assert {
        path: (tmp_path / "attractor-pipelines" / path).read_bytes() for path in skill_files()
    } == skill_files()
