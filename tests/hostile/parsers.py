"""Each parser of ours, with a sample of what it reads and the errors by which it may refuse."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from attractor.agent.patch_format import parse_patch
from attractor.agent.skills import Skill
from attractor.agent.tool import ToolError
from attractor.agent.web_text import readable
from attractor.checks.criteria import read_criteria
from attractor.checks.drift.schedule import checked_cron
from attractor.checks.missions.weakening import configures_checks, programs_of, scripts_behind
from attractor.checks.playbook.document import Playbook
from attractor.checks.probes.reading import read
from attractor.checks.probes.shapes import Suite
from attractor.checks.proofs.offering import title_of
from attractor.checks.prose import visible_text
from attractor.checks.reproduction.outputs import diagnostics, said
from attractor.checks.rubrics.scoring import read_rubric
from attractor.checks.suites.go import go_outcomes
from attractor.checks.suites.jest import jest_cases
from attractor.checks.suites.junit import junit_cases
from attractor.checks.suites.rust import cargo_cases
from attractor.checks.suites.tap import tap_cases
from attractor.evaluation.tasks import task_from
from attractor.evaluation.training.scrubbing import Scrubber
from attractor.github.commands import commands_in
from attractor.github.markers import read_marker
from attractor.graph.commands import UnsafeCommand, bind
from attractor.graph.conditions import parse_condition
from attractor.graph.dot import read_dot
from attractor.graph.shell import TooDeep, read_script
from attractor.graph.stylesheet import parse_stylesheet
from attractor.graph.values import duration
from attractor.graph.variables import expand
from attractor.jobs.drift.tracking import ids_in
from attractor.record.faults import Fault
from attractor.record.questions import split_label
from attractor.record.secrets import Secrets
from attractor.record.status_file import read_status, verdict_in
from attractor.runs.settings import parse_settings
from attractor.server.grants import read_grants
from attractor.views.markdown import line, prose
from attractor.views.studies import replayable_in


class Parser(NamedTuple):
    parse: Callable[[str], object]
    sample: str
    refusals: tuple[type[Exception], ...] = ()

    @property
    def pieces(self):
        return re.findall(r"\w+|\W", self.sample)

    def read(self, text):
        result = self.parse(text)
        return list(result) if isinstance(result, Iterator) else result

    def read_or_refuse(self, text):
        with suppress(*self.refusals):
            self.read(text)


MARKDOWN = "> a\n\n- [ ] **b** `c` ![d](//e) [f]: <!-- g --> <img h>\n\n```i\n@j #1 &amp; _k_\n```\n"
SHELL = 'cd a && b=$(c "$d" `e`) bash ./f.sh ${g:-h} $((1)) <<END | (i; {j,k})\n$l\nEND\n'
OUTPUT = 'Traceback:\n  File "/a/b.py", line 1, in c\n> 2 | d(0x1f)\nb.py:1:2: error in 0.1s\n'
PARSERS = {
    "graph": Parser(
        lambda text: read_dot(text, "g.dot"),
        'digraph g { /* a */ node [b=1]; subgraph c { d -> e [f="g\\n", h=2s] } // i\n}',
        (Fault,),
    ),
    "condition": Parser(parse_condition, 'outcome=success && context.a!="b \\" c"', (ValueError,)),
    "stylesheet": Parser(
        parse_stylesheet, '* { llm_model: a; } /* b */ .c { llm_model: "d" }', (ValueError,)
    ),
    "duration": Parser(duration, "1.5 h", (ValueError,)),
    "variables": Parser(lambda text: expand(text, str.upper), "$a ${b.c} $$"),
    "shell": Parser(read_script, SHELL, (TooDeep,)),
    "binding": Parser(
        lambda text: bind(text, lambda _: "1", lambda _: False), 'echo "$a" ${b} $(c $d)', (UnsafeCommand,)
    ),
    "scripts": Parser(programs_of, SHELL),
    "makefile": Parser(lambda text: scripts_behind(["make"], text, ""), "a:\n\t@cd b; sh c.sh\n"),
    "package": Parser(lambda text: scripts_behind(["npm a"], "", text), '{"scripts": {"a": ["node b.js"]}}'),
    "lint settings": Parser(
        lambda text: configures_checks("pyproject.toml", "", text), '[tool.ruff]\na = [{b = "c"}]\n'
    ),
    "label": Parser(split_label, "[A] Approve - b) c"),
    "settings": Parser(
        lambda text: parse_settings(text, "a.yml"), "env: &a [B]\nreview:\n  check: low # c\n", (Fault,)
    ),
    "cron": Parser(checked_cron, "*/5 1-3,4 * jan mon", (ValueError,)),
    "grants": Parser(read_grants, "a/*:env=B, network", (ValueError,)),
    "criteria": Parser(read_criteria, "## Acceptance criteria\n\n- [ ] [guard] a\n  1. `b`\n", (Fault,)),
    "command": Parser(commands_in, f"/attractor revise: a\n{MARKDOWN}"),
    "finding ids": Parser(ids_in, "`0123456789`, abcdef0123 why"),
    "marker": Parser(lambda text: read_marker("a", text), '<!-- attractor:a v1 {"b":[1]} -->\n'),
    "description": Parser(visible_text, MARKDOWN),
    "posted prose": Parser(prose, MARKDOWN),
    "posted line": Parser(line, MARKDOWN),
    "commit title": Parser(lambda text: title_of("{title}", text, ""), "[skip ci] @a #1 <b> [c](d://e)"),
    "rubric": Parser(read_rubric, "# A\n- [x] b (weight 3)\n1. c\n", (Fault,)),
    "playbook": Parser(Playbook.parse, "## `a/**`, b.py\n\n- c `d` ([#1](https://e)) <!-- f -->\n"),
    "skill": Parser(
        lambda text: Skill.parse(text, "SKILL.md", {}),
        "---\nname: a\ndescription: 'b: [c]'\n---\nd",
        (Fault,),
    ),
    "probes": Parser(
        lambda text: read(Suite, text, "a.json"),
        '{"probes": [{"kind": "terminal", "inputs": {"exitCode": 0, "requiredStdoutPatterns": ["(a)"]}}]}',
        (Fault,),
    ),
    "simulation": Parser(replayable_in, '```json\n{"kind": "simulation"}\n```\n'),
    "status file": Parser(lambda text: read_status(text.encode()), '{"outcome": "success", "a": [1]}'),
    "verdict": Parser(verdict_in, 'a {"status": "fail", "context_updates": {"b": [1]}}'),
    "patch": Parser(
        parse_patch, "*** Begin Patch\n*** Update File: a\n@@ b\n-c\n+d\n e\n*** End Patch", (ToolError,)
    ),
    "web page": Parser(
        lambda text: readable(text, "https://a.test"),
        '<ul><li><a href="//[b]">c</a><pre>&#1;</pre><!-- d --><![e]><table><td>',
    ),
    "tap": Parser(tap_cases, "TAP version 13\n# a\n    not ok 1 - b # SKIP\n  ---\n  c: d\n  ...\n1..1\n"),
    "junit": Parser(
        lambda text: junit_cases(text, "/a"),
        '<testsuite><testcase name="b" file="/a/c"><failure>d</failure></testcase></testsuite>',
    ),
    "jest": Parser(
        lambda text: jest_cases(text, "/a"), '{"testResults": [{"name": "/a/b", "message": "c"}]}'
    ),
    "go": Parser(go_outcomes, '{"Action": "fail", "Package": "a", "Test": "B/c", "Output": "d"}\n'),
    "cargo": Parser(
        lambda text: cargo_cases(text, "/a"),
        "     Running tests/b.rs (c)\ntest d ... FAILED\n---- d stdout ----\nerror[E1]: e\n --> f.rs:1:2\n",
    ),
    "script output": Parser(lambda text: (said(text, "a"), diagnostics(text)), OUTPUT),
    "commit message": Parser(
        lambda text: task_from(text, ["a(b)"], ""), "Fix `a(b)` #1\n\nFixes: http://c\n"
    ),
    "export": Parser(Scrubber(Secrets()).value, 'password="a1b2c3d4e5" http://a:bcd@e \\u002f Bearer ghp_f'),
}
