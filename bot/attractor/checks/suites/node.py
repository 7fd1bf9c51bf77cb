"""Jest, Vitest, Mocha, `node --test` and the runners that print TAP, however they are started."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from attractor.checks.suites.command import Command, all_of, arguments, within
from attractor.checks.suites.ecosystem import Ecosystem, exports, extending, extends
from attractor.checks.suites.jest import jest_cases
from attractor.checks.suites.layout import SCRIPTS
from attractor.checks.suites.records import hooked_cases
from attractor.checks.suites.results import Named
from attractor.checks.suites.tap import tap_cases
from attractor.checks.suites.trial import LINES, Trial

_RUNNERS = ("jest", "vitest", "mocha", "_mocha", "ava", "tape", "tap")
_HOOKS = ("node.cjs", "report.cjs", "mocha.cjs", "node-test.cjs", "lines.cjs")
_OFFLINE = {
    "npm_config_offline": "true",
    "npm_config_update_notifier": "false",
    "COREPACK_ENABLE_NETWORK": "0",
}
_FOR_PNPM = ("bail", "manage_package_manager_versions", "verify_deps_before_run")
_MOST_SCRIPTS = 20


class _Package(BaseModel):
    scripts: dict[str, object] = {}
    workspaces: object = None


class Node(Ecosystem):
    programs = "|".join((*_RUNNERS, "node|tsx|np[mx]|pnpm|yarn|turbo|nx|lerna"))
    suffixes = SCRIPTS
    measures = True

    def telling_files(self) -> list[str]:
        return self.manifests("package.json")

    def usual_command(self) -> str | None:
        tested = [home for home in self.homes("package.json") if self._script(home, "test")]
        if not tested:
            return None
        if "." not in tested and "pnpm-workspace.yaml" in self.paths:
            return "pnpm -r test"
        if "." not in tested and self._package(".").workspaces:
            # Yarn's own way stops at the first package that fails, or that has no tests.
            return "npm test --workspaces --if-present"
        homes = ["."] if "." in tested else tested
        return all_of([within(home, [self._manager(home), "test"]) for home in homes])

    def _manager(self, home: str) -> str:
        locks = {"pnpm-lock.yaml": "pnpm", "pnpm-workspace.yaml": "pnpm", "yarn.lock": "yarn"}
        return next(
            (locks[name] for name in locks if posixpath.normpath(f"{home}/{name}") in self.paths), "npm"
        )

    def _package(self, home: str) -> _Package:
        try:
            return _Package.model_validate_json(self.read("package.json", home))
        except ValidationError:
            return _Package()

    def _script(self, home: str, name: str) -> str:
        script = self._package(home).scripts.get(name)
        return script if isinstance(script, str) and "no test specified" not in script else ""

    def hint(self, command: Command, files: Sequence[str]) -> str:
        groups: dict[str, list[str]] = {}
        for file in files:
            groups.setdefault(self.home_of(file, "package.json"), []).append(file)
        return all_of([self._hint(command, home, group) for home, group in groups.items()])

    def _hint(self, command: Command, package: str, files: Sequence[str]) -> str:
        own = self._call(package, self._script(package, "test"))
        home = package if own and package != command.directory else command.directory
        if words := own if home != command.directory else self._call(home, command.text) or own:
            return within(home, [*self.without_tests(words, home), *arguments(files, home)])
        return command.text

    def _call(self, home: str, script: str) -> list[str]:
        """The words that start the runner, found by following the package's scripts."""
        pending = [script]
        for _ in range(_MOST_SCRIPTS):
            for part in re.split(r"&&|\|\||[;|]", pending.pop(0)) if pending else ():
                with suppress(ValueError):
                    words = shlex.split(part)
                    if call := _direct(words):
                        return call
                    pending += filter(None, (self._script(home, word) for word in words[1:]))
        return []

    def script(self, trial: Trial, script: str) -> str:
        hook, *_ = [trial.lend(name, f"node/{name}") for name in _HOOKS]
        files = self.own(trial.files)
        others = set(self.test_files) - set(files) if files else set()
        plan = {
            "root": trial.root,
            "reports": trial.directory("node-cases"),
            "lines": trial.path(LINES),
            "files": [f"{trial.root}/{file}" for file in files],
            "others": [f"{trial.root}/{file}" for file in others],
        }
        trial.write("node/plan.json", json.dumps(plan))
        uses_pnpm = "pnpm" in script or self._manager(".") == "pnpm"
        pnpm = {
            f"{tool}_config_{name}": "false" for tool in ("npm", "pnpm") for name in _FOR_PNPM if uses_pnpm
        }
        preload = f"--require={json.dumps(hook, ensure_ascii=False)}"
        return (
            exports(ATTRACTOR_NODE="1", TAP_REPORTER="tap", TAP_BAIL="0", **_OFFLINE, **pnpm)
            + extends("NODE_OPTIONS", preload, " ")
            + extending(script, "NODE_OPTIONS", f"{preload} ")
        )

    def cases(self, trial: Trial, output: str) -> Iterator[Named]:
        yield from hooked_cases(trial.reports("node-cases", ".cases"))
        for report in trial.reports("node-cases", ".json"):
            yield from jest_cases(report, trial.root)
        for report in trial.reports("node-cases", ".tap"):
            package, _, text = report.partition("\n")
            for name, case in tap_cases(text):
                yield f"{package} > {name}" if package else name, case


def _direct(words: list[str]) -> list[str]:
    for at, word in enumerate(words):
        settings = [before for before in words[:at] if re.match(r"[A-Z_]+=", before)]
        start = ["env", *settings] if settings else []
        if (runner := posixpath.basename(word).removesuffix(".js")) in _RUNNERS:
            once = ["--run"] if runner == "vitest" and not {"run", "--run"} & set(words) else []
            return [*start, "npx", "--no-install", runner, *words[at + 1 :], *once]
        if word in ("node", "tsx") and "--test" in words:
            return [*start, *words[at:]]
    return []
