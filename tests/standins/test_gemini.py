"""The model stand-in refuses what the Gemini API refuses."""

import httpx2
import pytest

from tests.standins.models import ModelStandIn
from tests.standins.models.gemini_rules import UNSIGNED, signature

MODEL = "gemini-3.5-flash"
ASKED = {"role": "user", "parts": [{"text": "Look."}]}
ANSWERED = {
    "role": "user",
    "parts": [{"functionResponse": {"name": "look", "response": {"output": "Seen."}}}],
}


def called(**more):
    return {"role": "model", "parts": [{"functionCall": {"name": "look", "args": {}}, **more}]}


@pytest.mark.parametrize(
    ("contents", "refusal"),
    [
        ([ASKED, called(thoughtSignature=signature(MODEL)), ANSWERED], None),
        ([ASKED, called(), ANSWERED, ASKED], None),
        ([ASKED, called(), ANSWERED], "missing a `thought_signature`"),
        ([ASKED, called(thoughtSignature=signature("another")), ANSWERED], "Corrupted"),
        ([ASKED, called(thoughtSignature=UNSIGNED), ASKED], "number of function response parts"),
        ([ASKED, ANSWERED], "number of function response parts"),
        ([ASKED, {"role": "model", "parts": []}, ASKED], "must not be empty"),
        ([ASKED, called(thoughtSignature=UNSIGNED)], "end with a user role"),
        ([{"role": "assistant", "parts": [{"text": "Hi."}]}], "contents.0.role"),
    ],
)
def test_a_conversation_is_held_to_the_rules_for_calls_and_signatures(contents, refusal):
    with ModelStandIn() as models:
        answer = httpx2.post(
            f"{models.url}/v1beta/models/{MODEL}:generateContent",
            headers={"x-goog-api-key": models.key},
            json={"contents": contents},
        )
    assert answer.status_code == (400 if refusal else 200)
    assert (refusal or "STOP") in answer.text
