"""A fallback model takes over in an outage."""

import subprocess

import pytest

import attractor
from attractor.record.events import Notice
from attractor.record.faults import Fault
from tests.llm.conversing import CLAUDE, GEMINI, GPT
from tests.repositories import commit
from tests.standins.models import Call, Refuse, Say
from tests.standins.runner import COMMAND

DONE = Say(calls=[Call("report_outcome", {"status": "success"})])


@pytest.fixture
def variables(models, tmp_path):
    given = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path / "home")}
    for provider in ("anthropic", "openai", "gemini"):
        given |= models.environment(provider)
    return given


@pytest.fixture
def run(variables, tmp_path):
    def run(attributes="", environment=None, settings="", cwd="", **options):
        commit(tmp_path / "project", {".github/attractor.yml": settings})
        graph = tmp_path / "two.dot"
        graph.write_text(
            f"digraph {{ start [shape=Mdiamond] exit [shape=Msquare] node [prompt=Work. {attributes}] "
            "one; two; start -> one -> two -> exit }"
        )
        events = []
        result = attractor.run(
            graph,
            cwd=tmp_path / "project" / cwd,
            logs_root=tmp_path / "run",
            environment=variables | (environment or {}),
            on_event=events.append,
            model=CLAUDE,
            **options,
        )
        return result, [event.message for event in events if isinstance(event, Notice)]

    return run


def down_after_one_turn(request):
    if request.wire != "anthropic":
        return DONE
    return (
        Refuse(529, "Overloaded")
        if request.turn
        else Say(thinking="Mine.", calls=[Call("glob", {"pattern": "*"})])
    )


@pytest.mark.parametrize(
    ("where", "second"),
    [
        ({"settings": f"fallback_model: {GEMINI}"}, GEMINI),
        ({"settings": f"fallback_model: {GEMINI}", "environment": {"ATTRACTOR_FALLBACK_MODEL": GPT}}, GPT),
        (
            {"attributes": f'fallback_model="{GEMINI}"', "environment": {"ATTRACTOR_FALLBACK_MODEL": GPT}},
            GEMINI,
        ),
    ],
)
def test_the_fallback_goes_on_from_the_same_turn_and_both_are_charged(models, run, tmp_path, where, second):
    models.script = down_after_one_turn
    result, notices = run(**where)
    assert result.status == "success"
    taken_over = models.requests[6:]
    assert [(request.model, request.turn) for request in taken_over] == [
        (second.split("/")[1], n) for n in (1, 0)
    ]
    assert b"Mine." not in taken_over[0].data
    (told,) = (notice for notice in notices if "takes over" in notice)
    assert told.startswith(f"{second} takes over from {CLAUDE}")
    assert "Overloaded" in told
    journal = (tmp_path / "run/journal.jsonl").read_text()
    assert [journal.count(f'"model":"{name}","usage"') for name in (CLAUDE, second)] == [1, 2]


def test_when_both_are_down_the_run_stops_and_names_both(models, run):
    models.script = lambda request: Refuse(503)
    result, _ = run(settings=f"fallback_model: {GPT}")
    assert (result.state, CLAUDE in result.reason, GPT in result.reason) == ("stopped", True, True)


@pytest.mark.parametrize(("status", "options"), [(401, {}), (503, {"only_model": CLAUDE})])
def test_a_refused_key_or_an_only_model_is_not_covered_up(models, run, status, options):
    models.script = lambda request: Refuse(status)
    result, _ = run(settings=f"fallback_model: {GPT}", **options)
    assert (result.state, {request.wire for request in models.requests}) == ("stopped", {"anthropic"})


def test_a_fallback_without_its_key_is_refused_before_any_call(models, run):
    with pytest.raises(Fault, match=r"fallback model can't be used.*needs OPENAI_API_KEY"):
        run(settings=f"fallback_model: {GPT}", environment={"OPENAI_API_KEY": ""})
    assert models.requests == []


@pytest.mark.parametrize("cwd", ["", ".github"])
def test_a_credentials_file_inside_the_project_is_refused_before_any_call(models, run, tmp_path, cwd):
    file = {
        "CLOUDSDK_AUTH_ACCESS_TOKEN": "",
        "GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "project/a.json"),
    }
    with pytest.raises(Fault, match="where a model could read it"):
        run(
            settings="fallback_model: vertex/claude-sonnet-5-6",
            environment=models.environment("vertex") | file,
            cwd=cwd,
        )


def test_doctor_checks_the_fallback(variables, tmp_path):
    variables |= {"ATTRACTOR_FALLBACK_MODEL": "azure/ours"}
    ran = subprocess.run(
        [*COMMAND, "doctor", "--json"],
        cwd=tmp_path,
        env=variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (ran.returncode, "azure/ours needs AZURE_OPENAI_API_KEY" in ran.stdout) == (1, True)
