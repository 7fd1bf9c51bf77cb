"""Whether what fails here is what failed in CI. Pure."""

import re

from attractor.checks.missions.observing import Sighting

_PASSED = re.compile(r"\bPASS(ED)?\b|\.\.\. ok\b|^\s*(ok \d|[✓✔√])")
_SHORTEST_SIGN = 12


def shown_in(log: str, sighting: Sighting) -> list[str]:
    """The failing tests that the log names too. A verbose log also names those that passed."""
    lines = [line for line in log.splitlines() if not _PASSED.search(line)]
    text, cases = "\n".join(lines), sighting.results.cases if sighting.results else {}
    named = []
    for key in sighting.failing:
        own = re.split(r"::| > ", key)[-1].partition("[")[0]
        names = (own, cases[key].file) if cases[key].state == "broken" else (own,)
        if any(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names):
            named.append(key)
    return named


def is_echoed(log: str, sighting: Sighting) -> bool:
    """For a command that has no tests to go by: the log holds it, or a line that it printed."""
    trial, text = sighting.trial, " ".join(log.split())
    printed = (" ".join(line.split()) for line in trial.output.splitlines())
    telling = (line for line in printed if len(line) >= _SHORTEST_SIGN and re.search(r"\w{3}", line))
    return any(sign in text for sign in (" ".join(trial.command.split()), *sighting.rewritten, *telling))
