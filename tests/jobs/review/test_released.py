"""What the first release left behind: its reviews, and copies of its prompts."""

import pytest

from tests.reviewers import AFTER, finding
from tests.standins.models import Say

BODY = """<!-- attractor:review v1 {"head":"HEAD","finished":true} -->
**3 findings (2 high, 1 low)** in 0123456.

---

**Low:** Fault108

[`app.py:108`](https://github.test/octo-org/widgets/blob/HEAD/app.py#L108)

```
value_108 = 108
```

Input108 breaks."""


def inline(name, title, **lines):
    body = f'<!-- attractor:finding v1 {{"ids":["{name}"]}} -->\n**High:** {title}\n\nIt breaks.'
    return {"path": "app.py", "side": "RIGHT", "body": body, **lines}


def test_the_findings_of_a_review_in_the_first_format_are_followed_and_not_posted_again(pr, hub):
    pr.open()
    comments = [
        inline("0123456789", "Divides by zero", line=5),
        inline("abcdef0123", r"Seven \* eight", start_line=7, start_side="RIGHT", line=8),
    ]
    hub.add_review(pr.pull, "github-actions[bot]", BODY.replace("HEAD", pr.pull.head), comments=comments)
    again = [
        finding(6, quote="value_5 = 5 / 0", title="Divides by zero on import"),
        finding(109, quote="value_108 = 108", title="Fault108"),
    ]
    job = pr.push({"app.py": "\n" + AFTER.replace("value_7 = 7", "value_7 = 0")}, bugs=[again])
    assert "Seven * eight (Its lines have changed." in pr.prompt()
    assert pr.threads == [("Divides by zero", "open"), (r"Seven \* eight", "resolved")]
    assert (pr.said.startswith("No new findings"), job.outputs["findings"]) == (True, "2")


@pytest.mark.campaign
def test_a_graph_with_no_loop_reads_one_part_each_time_and_remembers(pr):
    graph = """digraph pr_review {
        start [shape=Mdiamond]; diff [type="review.diff", part_size=1000]; done [shape=Msquare]
        bugs [brief="@prompts/review/brief.md", prompt="@prompts/review/bugs.md", tools="report_finding"]
        merge [type="review.merge"]
        second_look [prompt="@prompts/review/second-look.md", tools="drop_finding", ask_verdict=true]
        start -> diff; diff -> done [condition="outcome=empty"]; diff -> bugs -> merge -> second_look -> done
    }"""
    pr.open(on_main={".github/attractor/pr-review.dot": graph}, on_branch={"z.py": "z = 1\n" * 85})
    assert pr.review(bugs=[[finding()], Say("Done.")]).outputs["result"] == "incomplete"
    assert "prove_finding" not in pr.prompt("second_look")
    pr.ask(bugs=[Say("Done.")])
    assert ("File z.py" in pr.prompt(), "File app.py" in pr.prompt()) == (True, False)
    assert (pr.threads, pr.said.startswith("No new findings")) == ([("Fault5", "open")], True)


@pytest.mark.campaign
def test_a_brief_that_leaves_out_the_maintainers_instructions_gets_a_warning(pr):
    own = {
        f".github/attractor/prompts/review/{name}.md": "${review.diff}" for name in ("brief", "second-look")
    }
    pr.open("review: {language: German}", on_main=own)
    assert "No prompt names ${review.instructions}" in pr.review().stderr
