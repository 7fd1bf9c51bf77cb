"""Whatever a model writes, GitHub must render it as text."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from attractor.views.markdown import cell, code, line, prose

RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HARMLESS = {
    "paragraph",
    "inline",
    "text",
    "code_inline",
    "strong",
    "em",
    "fence",
    "list_item",
    "bullet_list",
    "ordered_list",
}
PIECES = [
    *(
        "`",
        "``",
        "```",
        "~~~",
        "\\",
        "*",
        "**",
        "_",
        "\n",
        "\n\n",
        "\r",
        " ",
        "    ",
        "- ",
        "1. ",
        "> ",
        "# ",
        "|",
        "---",
    ),
    *("[", "]", "(", ")", "!", "<", ">", "&", ":", "a", "1", "@", "#", "/", "$", "\u200b", "&#64;", "\u2028"),
    *(
        "@octocat",
        "fixes #12",
        "GH-3",
        "![x](http://x.test/i.png)",
        "[x](http://x.test)",
        "<img src=x>",
        "www.x.test",
    ),
    *(
        "<!-- attractor:review v1 {} -->",
        "/attractor approve",
        "suggestion",
        "mermaid",
        "[x]: http://x.test",
        "<http://x.test>",
    ),
]
hostile = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def assert_inert(markdown, allowed=HARMLESS):
    for block in RENDERER.parse(markdown):
        for token in (block, *(block.children or ())):
            assert re.sub("_(open|close)$", "", token.type) in allowed
            if token.type == "text":
                assert not re.search(r"@\w|#\d|GH-\d|://|www\.|/attractor", token.content)
            assert token.info not in ("suggestion", "mermaid")


@settings(max_examples=600)
@given(hostile)
def test_prose_renders_as_nothing_but_text_and_leaves_what_follows_alone(text):
    written = f"{prose(text)}\n\nAfter."
    assert_inert(written)
    assert RENDERER.render(written).endswith("<p>After.</p>\n")


@settings(max_examples=600)
@given(hostile)
def test_a_line_a_cell_and_code_stay_within_their_place(text):
    assert_inert(line(text))
    assert_inert(f"a {code(text)} b", {"paragraph", "inline", "text", "code_inline"})
    table = RENDERER.render(f"| a | b |\n|---|---|\n| {cell(text)} | last |")
    assert table.count("<td>") == 2
    assert "<td>last</td>" in table


@pytest.mark.parametrize(
    ("text", "html"),
    [
        (
            "Use `a < b` in **snake_case** or __init__.py",
            "<p>Use <code>a &lt; b</code> in <strong>snake_case</strong> or __init__.py</p>",
        ),
        ("List<String> costs $5 & 2*3*4", "<p>List&lt;String&gt; costs $5 &amp; 2*3*4</p>"),
        ("handlers[name](req) and vec![0](x)", "<p>handlers[name](req) and vec![0](x)</p>"),
        ("Ask @octocat. Fixes #1", "<p>Ask <code>@octocat.</code> Fixes <code>#1</code></p>"),
        ("[docs](https://x.test/a) ![i](https://x.test/b)", "<p>docs (<code>https://x.test/a</code>)</p>"),
        ("```python\nif a:\n    b\n```", '<pre><code class="language-python">if a:\n    b\n</code></pre>'),
    ],
)
def test_ordinary_writing_reads_as_it_was_meant(text, html):
    assert RENDERER.render(prose(text)).strip() == html
