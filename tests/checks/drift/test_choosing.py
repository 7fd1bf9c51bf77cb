"""Which documents are read, and in what order."""

import pytest

from attractor.checks.drift.documents import Scope
from attractor.checks.drift.risk import Risks
from attractor.workspace.diff import FileDiff, Hunk


def risks(documents, body=None, heading=""):
    hunks = (Hunk(range(1, 2), heading, body),)
    changed = [FileDiff("src/net.py", "src/net.py", "changed", ("", ""), False, hunks)] if body else []
    seen = Risks({*documents, "src/net.py"}, changed, Scope().is_document)
    for path, text in documents.items():
        seen.see(path, text)
    return {path: seen.of(path) for path in documents}


def test_docs_examples_and_guidance_are_documents_and_histories_and_others_files_are_not():
    documents = """README AGENTS.md pkg/Readme.rst docs/a.txt examples/run.py .env.example .cursor/rules/a.mdc
    docs/history-api.md"""
    others = """CHANGELOG.md LICENSE.md docs/release-notes/1.md CHANGES-2.0.rst vendor/a/README.md src/a.py
    tests/fixtures/a.md examples/yarn.lock examples/a.png docs/requirements.txt .github/attractor/prompt.md"""
    assert list(filter(Scope().is_document, f"{documents} {others}".split())) == documents.split()


def test_the_settings_replace_the_conventions_and_a_reference_is_never_under_review():
    scope = Scope(documents=("guide", "CHANGELOG.md"), exclude=("old",), references=("guide/spec.md",))
    paths = ["README.md", "CHANGELOG.md", "guide/a.html", "guide/old/a.md", "guide/spec.md"]
    assert list(filter(scope.is_document, paths)) == ["CHANGELOG.md", "guide/a.html"]


@pytest.mark.parametrize(
    ("text", "at_risk"),
    [
        ("Pass --max-retries to it.", True),
        ("Set options.maxRetries first.", True),
        ("It retries three times.", True),
        ("Call `fetch` for that.", True),
        ("```\nfetch()\n```", True),
        ("See src/net.py.", True),
        ("Dogs fetch sticks, and return with them.", False),
    ],
)
def test_a_document_is_at_risk_if_it_mentions_changed_code_in_any_spelling(text, at_risk):
    body = "-    return MAX_RETRIES\n+    return MAX_RETRIES + 1"
    assert risks({"a.md": text}, body, "def fetch():")["a.md"].causes == ("src/net.py",) * at_risk


def test_a_word_that_many_documents_use_puts_none_at_risk_and_a_name_puts_all():
    for text, count in (("It retries.", 0), ("It has `retries`.", 50)):
        found = risks({f"{n}.md": text for n in range(50)}, "+retries = 4")
        assert sum(bool(risk.causes) for risk in found.values()) == count


def test_the_readme_and_a_path_that_leads_nowhere_come_before_code_and_that_before_plain_prose():
    documents = {
        "a.md": "Hello.",
        "b.md": "See src/net.py.",
        "c.md": "See src/old.py.",
        "README.md": "Hello.",
    }
    found = risks(documents)
    assert sorted(found, key=lambda path: -found[path].score)[2:] == ["b.md", "a.md"]
