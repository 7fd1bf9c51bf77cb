"""The adapters against aimock, a server that others wrote: live in a campaign, and otherwise as recorded."""

import asyncio
import json
import os
import re
import subprocess
from contextlib import nullcontext
from pathlib import Path

import pytest
import vcr

from attractor.llm.providers import connect, find_endpoint
from attractor.record.transcript import Prompt
from tests.llm.conversing import CLOUDS, WIRES, talk

pytestmark = pytest.mark.filterwarnings("ignore:FUNCTION_CALL is not a valid")  # aimock's own finish reason

CASSETTES = Path(__file__).with_name("cassettes")
KEY = "a-key-that-must-not-be-recorded"
CALLS = [{"name": "look", "arguments": {"at": "café"}}, {"name": "look", "arguments": {"at": "b"}}]
FIXTURES = [
    {
        "match": {"userMessage": "Look twice.", "hasToolResult": True},
        "response": {"content": "Both are there."},
    },
    {"match": {"userMessage": "Look twice."}, "response": {"toolCalls": CALLS}},
]
# aimock has no route for Claude on Vertex, and its Bedrock frames lack the `bytes` field that the SDK reads.
LIVE = [*WIRES, CLOUDS[2]]


def cassette(model, record_mode):
    def only_content_type(headers):
        return {name: value for name, value in headers.items() if name.lower() == "content-type"}

    def bare_request(request):
        request.headers = only_content_type(request.headers)
        return request

    return vcr.use_cassette(
        CASSETTES / f"{model.split('/')[0]}.yaml",
        record_mode=record_mode,
        match_on=["method", "path", "query"],
        before_record_request=bare_request,
        before_record_response=lambda response: (
            response | {"headers": only_content_type(response["headers"])}
        ),
    )


def check_a_conversation(model, models, url):
    given = models.environment(model.split("/")[0])
    variables = {
        name: value.replace(models.url, url).replace(models.key, KEY) for name, value in given.items()
    }
    heard = []
    conversation = talk(
        connect(find_endpoint(model, variables)),
        [Prompt(text="Look twice.")],
        2,
        effort="medium",
        on_text=heard.append,
    )
    first, last = asyncio.run(conversation)
    assert [{"name": call.name, "arguments": json.loads(call.arguments)} for call in first.calls] == CALLS
    assert len({call.id for call in first.calls}) == 2
    assert (first.stop, last.stop, last.calls) == ("end", "end", ())
    assert last.text == "".join(heard) == "Both are there."


@pytest.fixture(scope="module")
def aimock(tmp_path_factory):
    fetch = Path(__file__).parents[2] / "scripts/fetch-aimock"
    program = subprocess.run(
        [fetch], stdout=subprocess.PIPE, text=True, check=True, timeout=200
    ).stdout.strip()
    (fixtures := tmp_path_factory.mktemp("aimock") / "fixtures.json").write_text(
        json.dumps({"fixtures": FIXTURES})
    )
    command = [program, "-h", "127.0.0.1", "-p", "0", "-f", fixtures, "--strict"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(
                found[0] for line in server.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line))
            )
        finally:
            server.kill()


@pytest.mark.campaign
@pytest.mark.parametrize("model", LIVE)
def test_a_conversation_with_parallel_calls_passes_against_aimock(model, models, aimock):
    recording = model in WIRES and os.environ.get("RECORD_CASSETTES")
    if recording:
        (CASSETTES / f"{model.split('/')[0]}.yaml").unlink(missing_ok=True)
    with cassette(model, "once") if recording else nullcontext():
        check_a_conversation(model, models, aimock)


@pytest.mark.parametrize("model", WIRES)
def test_aimocks_recorded_traffic_replays(model, models):
    with cassette(model, "none") as recorded:
        check_a_conversation(model, models, models.url)
    assert (recorded.all_played, models.requests) == (True, [])


def test_no_cassette_holds_a_key():
    texts = [path.read_text() for path in CASSETTES.iterdir()]
    assert len(texts) == len(WIRES)
    for text in texts:
        assert not re.search(rf"{KEY}|authorization|api.key|\bsk-|AIza|AKIA|[?&]key=", text, re.IGNORECASE)
