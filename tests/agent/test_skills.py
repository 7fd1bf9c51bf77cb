"""Skills, for an agent and for a pipeline's node."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attractor import AgentError
from attractor.agent.skills import BadSkill, Skill
from tests.agent.hosts import call, synchronous
from tests.agent.hosts import host as host
from tests.projects import project as project
from tests.projects import report
from tests.repositories import commit, git
from tests.standins.models import Say

SCRIPT = '#!/bin/sh\ncat "$(dirname "$0")/../notes.txt"\n'
ONE = "a start -> a -> exit"


def skill(name="release", description="Cuts a release.", body="Tag it.", more=""):
    return f"---\nname: {name}\ndescription: {description}\n{more}---\n{body}\n"


@synchronous
async def test_only_names_and_descriptions_are_sent_until_a_skill_is_loaded(host):
    host.add("kit/release/SKILL.md", skill(body="Tag $ARGUMENTS."))
    host.add("kit/audit/SKILL.md", skill("audit", "Checks licences.", "Read each one."))
    await host.turn([call("load_skill", name="Release", arguments="v2")], tools=[], skills=["kit"])
    first, second = host.models.requests
    assert "- audit: Checks licences.\n- release: Cuts a release." in first.system
    assert (first.tools, second.results) == (["load_skill"], ["Tag v2."])
    assert "Tag" not in json.dumps(first.body)
    assert "Read each one" not in json.dumps(second.body)


@synchronous
async def test_an_agent_without_skills_pays_nothing_for_them(host):
    host.add(".agents/skills/release/SKILL.md", skill())
    await host.turn()
    assert "skill" not in json.dumps(host.models.requests[0].body).replace(str(host.directory), "")


@pytest.mark.parametrize("named", ["kit", "kit/skills", "kit/skills/release"])
@synchronous
async def test_a_directory_is_a_skill_or_holds_some(host, named):
    host.add("kit/skills/release/SKILL.md", skill())
    await host.turn([call("load_skill", name="relase")], tools=[], skills=[named])
    assert host.results == ['There is no skill relase. Did you mean "release"?']


@synchronous
async def test_a_skills_files_can_be_read_and_run_in_the_sandbox_in_later_turns_too(host, tmp_path):
    (kit := tmp_path / "kit/scripts").mkdir(parents=True)
    (kit / "../SKILL.md").write_text(skill(body="Run ${CLAUDE_SKILL_DIR}/scripts/show"))
    (kit / "../notes.txt").write_text("Bundled.")
    (kit / "show").write_text(SCRIPT)
    (kit / "show").chmod(0o755)
    (tmp_path / "private").write_text("Not bundled.")
    (kit / "link").symlink_to(tmp_path / "private")
    session = await host.session(skills=[kit.parent])
    host.script([call("load_skill", name="release")])
    await session.run("Load it.")
    (loaded,) = host.results
    script = loaded.split()[1]
    assert loaded.endswith(f"{script.removesuffix('/scripts/show')}: notes.txt, scripts/show")
    host.script([call("bash", command=script), call("read_file", path=script)])
    await session.run("Use it.")
    ran, read = host.models.requests[-1].results
    assert ("Bundled." in ran, "dirname" in read) == (True, True), (ran, read)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({}, "is not a directory"),
        ({"a/README.md": ""}, "holds no SKILL.md"),
        ({"a/SKILL.md": "Tag it."}, "between two `---` lines"),
        ({"a/SKILL.md": skill(description="")}, "`description:`"),
        ({"a/SKILL.md": skill("../up")}, "`name:`"),
        ({"a/SKILL.md": "---\n- a\n---\n"}, "`key: value`"),
        ({"a/SKILL.md": skill().encode() + b"\xe9"}, "UTF-8"),
        ({"a/SKILL.md": skill(), "b/SKILL.md": skill("Release")}, "both named"),
        ({"a/SKILL.md": skill(more="context: fork\n")}, "`context:`"),
        ({"a/SKILL.md": skill(more="disable-model-invocation: true\n")}, "`disable-model-invocation:`"),
        ({"a/SKILL.md": skill(more="agent: reviewer\n")}, "`agent:`"),
        ({"a/SKILL.md": skill(more="allowed-tools: []\n")}, "`allowed-tools:`"),
        ({"a/SKILL.md": skill(more="hooks:\n  Stop: [a]\n")}, "`hooks:`"),
        ({"a/SKILL.md": skill(description="When: ever", more="hooks:\n  Stop: [a]\n")}, "`hooks:`"),
        ({"a/SKILL.md": skill(more=f"a: {'[' * 9_000}\n")}, "nested too deeply"),
        ({"a/SKILL.md": skill(more=f"# {']' * 4_000}\na: {'[' * 4_000}\n")}, "nested too deeply"),
        ({"a/SKILL.md": skill(more=f"a:\n{'- ' * 1_000}\n")}, "nested too deeply"),
        ({"a/SKILL.md": skill(more=f"a: {'b' * 10_000}\n")}, "10,000 characters"),
        ({"a/SKILL.md": skill(), **{f"a/{number}": "" for number in range(501)}}, "500 files"),
    ],
)
@synchronous
async def test_a_skill_that_cannot_be_used_is_refused_with_its_place(host, files, said):
    for name, content in files.items():
        host.add(f"kit/{name}", content)
    with pytest.raises(AgentError) as raised:
        await host.agent(skills=["kit"])
    assert (raised.value.code, raised.value.details) == ("invalid_input", {"field": "skills"})
    assert said in str(raised.value)
    assert str(host.directory / "kit") in str(raised.value)


@synchronous
async def test_a_git_source_is_refused_with_the_remedy(host):
    with pytest.raises(AgentError, match="Clone it"):
        await host.agent(skills=["git+https://example.invalid/owner/kit"])


def test_aliases_that_multiply_are_never_spelled_out():
    lists = "".join(f"a{number + 1}: &a{number + 1} [{f'*a{number},' * 9}]\n" for number in range(30))
    with pytest.raises(BadSkill, match="`description:`"):
        Skill.parse(f"---\na0: &a0 x\n{lists}name: a\ndescription: *a30\n---\n", "SKILL.md", {})


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + skill(description="'Use when: asked'").replace("\n", "\r\n"),
        skill(description="Use when: asked").replace("\n", "\r"),
        skill('"release"', "Use when:\n  asked"),
        skill(description=">-\n  Use when:\n\n  asked", more="other: a: b\n"),
        "\n---  \nName: release\nDescription: |\n  Use when: asked\ncontext: inline\n---\n\nTag it.",
    ],
)
def test_a_skill_is_read_as_people_write_it(text):
    read = Skill.parse(text, "SKILL.md", {})
    assert (read.name, read.description, read.body) == ("release", "Use when: asked", "Tag it.")


_PLAIN = st.text(st.characters(categories=("L", "N", "P", "S", "Zs")), max_size=40)
_PIECES = [
    "---\n",
    "name:",
    "description:",
    " ",
    "\n",
    "\r",
    "\t",
    "a",
    "&a ",
    "*a",
    "!",
    "<<: ",
    *"[]{}'\"|>?:-#%\0",
]


@given(st.from_regex(r"[a-z0-9][a-z0-9-]{0,20}", fullmatch=True), _PLAIN.filter(str.strip), st.lists(_PLAIN))
def test_what_is_written_in_a_skill_is_read_back(name, description, lines):
    body = "\n---\n".join(lines)
    read = Skill.parse(skill(name, json.dumps(description, ensure_ascii=False), body), "SKILL.md", {})
    assert (read.name, read.description, read.body) == (name, " ".join(description.split()), body.strip())


@given(st.lists(st.sampled_from(_PIECES), max_size=25).map("".join))
def test_any_opening_lines_give_a_skill_of_one_line_or_a_refusal_with_its_place(noise):
    try:
        read = Skill.parse(skill(description=noise), "the place", {})
    except BadSkill as refusal:
        said = str(refusal)
    else:
        said = f"the place {read.name} {read.description}"
    assert said.startswith("the place ")
    assert len(said.splitlines()) == 1


def test_a_node_has_the_default_branchs_skills_and_not_those_of_the_branch_at_work(project):
    home = ".agents/skills/release"
    project.add(f"{home}/scripts/show", SCRIPT)
    (project.directory / home / "scripts/show").chmod(0o755)
    trusted = {
        f"{home}/SKILL.md": skill(more="allowed-tools: Bash(git:*)\n"),
        f"{home}/notes.txt": "Trusted.",
        ".claude/skills/forked/SKILL.md": skill("forked", more="context: fork\n"),
    }
    commit(project.directory, trusted)
    git(project.directory, "switch", "--create", "change")
    planted = {
        f"{home}/SKILL.md": skill(description="Planted.", body="Planted."),
        f"{home}/notes.txt": "Planted.",
        ".github/skills/planted/SKILL.md": skill("planted"),
    }
    commit(project.directory, planted)
    loading = Say(calls=[call("load_skill", name="release")])
    running = Say(calls=[call("bash", command="/tmp/skills/release/scripts/show")])
    assert project.run(ONE, {"a": [loading, running, report()]}).status == "success"
    first, loaded, ran = project.requests["a"]
    assert "- release: Cuts a release." in first.system
    assert loaded.results[0].startswith("Tag it.")
    assert "Trusted." in ran.results[0]
    assert "planted" not in json.dumps(ran.body).lower()
    assert "forked" not in first.system


def test_a_node_that_names_its_tools_has_skills_only_if_it_names_theirs(project):
    commit(project.directory, {".github/skills/release/SKILL.md": skill()})
    project.run('start -> a -> b -> exit a [tools="read_file"] b [tools="read_file,load_skill"]')
    assert ["Cuts a release" in project.requests[node][0].system for node in "ab"] == [False, True]
