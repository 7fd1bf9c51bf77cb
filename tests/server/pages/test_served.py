"""The API with the real queue behind it."""

import pytest

from attractor.server.archive.archive import Filters
from tests.cli.graphs import dot, tool
from tests.jobs.conftest import Lane
from tests.lanes import act
from tests.server.pages.doorway import TOKENS, api_client, archive_at, events_in
from tests.server.servers import until

pytestmark = pytest.mark.campaign


def test_an_issues_run_that_is_at_work_is_cancelled_for_good(site, hub, runner, models, slow):
    lane, stuck = Lane(hub, runner, models), slow(act())
    lane.bind(replies=[stuck])
    site.serve(**TOKENS)
    site.deliver(hub.label(lane.issue, "note"))
    archive = archive_at(f"sqlite:///{site.data}/attractor.sqlite")
    assert stuck.asked.wait(200)
    [run] = until(lambda: archive.runs(Filters(), 1))
    with api_client(site.url) as api:
        assert api.post(f"/pipelines/{run.id}/cancel").status_code == 202
    site.settle()
    assert (archive.find(run.id).state, lane.lead) == ("cancelled", "**Cancelled.**")
    assert "refs/attractor/runs/1" not in hub.refs()
    archive.engine.dispose()


def test_a_submitted_run_and_its_stream_go_on_after_the_server_is_killed(site, models, slow):
    models.script = stuck = slow(act())
    graph = dot(
        tool("first", "echo x >> LOG")
        + tool("last", "cat LOG")
        + 'think [prompt="Go."]; ask [shape=hexagon, timeout="1s", human.default_choice="last"]\n'
        + 'start -> first -> think -> ask; ask -> last [label="On"]; last -> done'
    )
    variables = TOKENS | dict.fromkeys(site.app.environment) | {"ATTRACTOR_DEAD_SECONDS": 5}
    server = site.serve(**variables)
    with api_client(site.url) as api:
        run = api.post("/pipelines", json={"dot_source": graph}).headers["Location"]
        with api.stream("GET", f"{run}/events") as stream:
            seen = next(one for one in events_in(stream.iter_lines()) if one.get("name") == "think")
        server.kill()
        site.serve(**variables)
        stuck.go.set()
        resumed = api.get(f"{run}/events", headers={"Last-Event-ID": str(seen["event_id"])})
        rest = list(events_in(resumed.text.split("\n")))
        assert (rest[0]["event_id"], rest[-1]["type"]) == (seen["event_id"] + 1, "PipelineCompleted")
        assert "first" not in [one.get("name") for one in rest]
        assert api.get(f"{run}/context").json()["tool.output"].strip() == "x"
