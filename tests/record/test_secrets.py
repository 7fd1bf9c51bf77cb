import json

import pytest

from attractor.record.entries import Step
from attractor.record.outcome import Outcome
from attractor.record.secrets import Secrets, basic_credentials


@pytest.mark.parametrize(
    ("known", "text", "redacted"),
    [
        (["hunter2-hunter2\n"], "a hunter2-hunter2 b", "a [redacted] b"),
        (["hunter2-hunter2"], f"Basic {basic_credentials('hunter2-hunter2')}", "Basic [redacted]"),
        (['pass"word\\1'], json.dumps('pass"word\\1'), '"[redacted]"'),
        (["hunter2-", "hunter2-longer"], "hunter2-longer", "[redacted]"),
        (["", "none"], "none of it", "none of it"),
    ],
)
def test_a_secret_is_redacted_in_each_form_that_it_travels_in(known, text, redacted):
    assert Secrets(known).redact(text) == redacted


def test_the_bots_keys_and_passed_variables_named_like_secrets_are_secret():
    environment = {"GITHUB_TOKEN": "value-one", "db_password": "value-two", "REGION": "value-three"}
    secrets = Secrets.of(environment, ["db_password", "REGION", "ABSENT_KEY"])
    assert secrets.redact(" ".join(environment.values())) == "[redacted] [redacted] value-three"


@pytest.mark.parametrize(
    "secret", ["hunter2-hunter2", 'two\n"lines"', "pässwörter", '"pässwörter"', "context_updates"]
)
def test_a_stored_line_loses_its_secrets_and_keeps_its_shape(secret):
    def holding(text):
        return Outcome(
            status="fail", notes=f"<{text}>", context_updates={"a": [{"b": text, text: 1, "kind": text}, 1]}
        )

    assert Outcome.model_validate_json(Secrets([secret]).scrubbed(holding(secret))[1]) == holding(
        "[redacted]"
    )


def test_a_password_that_is_one_of_our_own_words_rewrites_no_structure():
    step = Step(
        path="postgres#1", outcome=Outcome(status="partial_success", notes="postgres \ud800"), seconds=0, at=0
    )
    stored, line = Secrets(["postgres", "partial_success"]).scrubbed(step)
    assert Step.model_validate_json(line) == stored
    assert (stored.path, stored.outcome.status, stored.outcome.notes) == (
        "postgres#1",
        "partial_success",
        "[redacted] ?",
    )
