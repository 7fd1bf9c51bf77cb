import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from attractor.github.commands import Command, commands_in

APPROVE = "/attractor approve"


@pytest.mark.parametrize(
    "body",
    [
        APPROVE,
        "\ufeff   /Attractor\xa0APPROVE.\r\n",
        "\xa0/attractor: approve!",
        f"Looks right.\r\n{APPROVE}\r\nThanks",
        f"> Reply with\n> /attractor abandon\n\n{APPROVE}",
        f"> quoted\n>\n{APPROVE}",
        f"> ```\n> code\n> ```\n{APPROVE}",
        f"- one\n{APPROVE}",
        f"`<pre>` and a stray `\n\n{APPROVE}\n\nanother `",
        f"\\`\n{APPROVE}\n`",
        f"<!-- note -->\n<pre>x</pre>\n{APPROVE}",
        f"{APPROVE}\n---",
        f"On 2 Jan 2027, attractor wrote:\n> /attractor abandon\n\n{APPROVE}",
        f"{APPROVE}\n\n-----Original Message-----\n/attractor abandon",
    ],
)
def test_a_command_counts_however_it_is_typed(body):
    assert commands_in(body) == [Command("approve", "")]


@pytest.mark.parametrize(
    "body",
    [
        "/attractors",
        "/attractor/cli/init.py",
        f"Say {APPROVE}",
        f"`{APPROVE}`",
        f"> {APPROVE}",
        f"> You could say\n{APPROVE}",
        f"    {APPROVE}",
        f"\t{APPROVE}",
        f"```\n{APPROVE}",
        f"````\n```\n{APPROVE}\n````",
        f"- item\n  ~~~\n  {APPROVE}\n  ~~~",
        f"Say ``a`\n{APPROVE}\n``",
        f"<!--\n\n{APPROVE}\n\n-->",
        f"Text <!--\n{APPROVE}\n-->",
        f"<div><!--\n\n{APPROVE}",
        f"<PRE lang='sh'>\n\n{APPROVE}\n</pre>",
        f"Say <code>\n{APPROVE}\n</code>",
        f"<blockquote><blockquote>\n\n</blockquote>\n\n{APPROVE}\n\n</blockquote>",
        f'<a title="\n{APPROVE}\n">x</a>',
        f"![\n{APPROVE}\n](x.png)",
        f"No.\n\nOn Sat, 2 Jan 2027 at 10:00, attractor <\n***@***.***> wrote:\n\n{APPROVE}",
        f"No.\n________________________________\nFrom: attractor\nSent: Saturday\nTo: o/r\n\n{APPROVE}",
    ],
)
def test_a_command_that_is_only_shown_does_not_count(body):
    assert commands_in(body) == []


def test_the_name_alone_asks_for_help():
    assert commands_in("/attractor\n/attractor ?") == [Command("help", "")] * 2


def test_only_revise_and_fix_take_the_lines_below_them():
    code = "```\n/attractor abandon\n\n  x\n```"
    body = (
        f"/attractor run Lint now\nplease\n/attractor revise: Use this\n{code}\n\n/attractor fix\n\n    y\n"
    )
    assert commands_in(body.replace("\n", "\r\n")) == [
        Command("run", "Lint now"),
        Command("revise", f"Use this\n{code}"),
        Command("fix", "    y"),
    ]


def test_a_revision_by_mail_leaves_out_the_mail_that_it_answers():
    body = f"/attractor revise Cover zero\ntoo\n\nOn 2 Jan 2027, attractor wrote:\n\n> {APPROVE}\n"
    assert commands_in(body) == [Command("revise", "Cover zero\ntoo")]


@pytest.mark.parametrize("unit", ["> # a\nb\n", "a <!--", "`a``", '<a b="', "![", "On 1 wrote: "])
def test_the_longest_comment_is_read_quickly(unit):
    started = time.process_time()
    assert commands_in(f"{APPROVE}\n\n" + unit * (65_536 // len(unit))) == [Command("approve", "")]
    assert time.process_time() - started < 3


LINES = [APPROVE, f"  {APPROVE}", f"> {APPROVE}", "", "a", "> a", ">", "- a", "```", "  ```", "a `", "# a"]


@given(st.lists(st.sampled_from(LINES), max_size=10).map("\n".join))
def test_no_more_commands_count_than_a_renderer_shows_as_plain_text(body):
    shown = depth = 0
    for token in MarkdownIt().parse(body):
        depth += token.nesting * (token.tag == "blockquote")
        shown += sum(
            not depth and one.type == "text" and APPROVE in one.content for one in token.children or []
        )
    assert len(commands_in(body)) <= shown


@given(st.text().filter(lambda text: "/" not in text))
def test_nothing_below_a_command_undoes_it(text):
    assert commands_in(f"{APPROVE}\n{text}") == [Command("approve", "")]
