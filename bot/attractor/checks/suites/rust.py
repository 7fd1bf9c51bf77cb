"""`cargo test`, however it is started."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from pydantic import BaseModel

from attractor.checks.suites.command import Command, all_of, within
from attractor.checks.suites.ecosystem import Ecosystem, exports, extends
from attractor.checks.suites.records import record, records
from attractor.checks.suites.results import Case, Named, State
from attractor.checks.suites.trial import Trial

_STATES: dict[str, State] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET = re.compile(r"^ +(?:Running (?:unittests )?(?=.*\)$)(.+) \((.+)\)|Doc-tests (\S+))$", re.M)
_RESULT = re.compile(
    r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)?", re.M
)
_PRINTED = re.compile(r"^---- (.+) stdout ----$", re.M)
_VARYING = re.compile(r" ?\(line \d+\)")


class _Target(BaseModel):
    src_path: str = ""


class _Diagnostic(BaseModel):
    level: str = ""
    message: str = ""
    rendered: str | None = None


class _Message(BaseModel):
    reason: str
    target: _Target = _Target()
    executable: str | None = None
    message: _Diagnostic = _Diagnostic()


class Rust(Ecosystem):
    programs = "cargo"
    suffixes = (".rs",)

    def telling_files(self) -> list[str]:
        return self.manifests("Cargo.toml")

    def usual_command(self) -> str | None:
        return all_of([within(home, self._words(home)) for home in self.tops("Cargo.toml")]) or None

    def _words(self, home: str) -> list[str]:
        return ["cargo", "test", *(["--workspace"] if "[workspace" in self.read("Cargo.toml", home) else [])]

    def hint(self, command: Command, files: Sequence[str]) -> str:
        words = command.words
        if words[:2] != ["cargo", "test"]:
            words = self._words(command.directory)
        return command.instead(*words[:2], *self._targets(files), *words[2:])

    def _targets(self, files: Sequence[str]) -> list[str]:
        """None at all, unless each file is sure to be a target of its own."""
        targets = []
        for file in map(PurePosixPath, files):
            home = self.home_of(str(file), "Cargo.toml")
            is_own = file.parent == PurePosixPath(home, "tests") and re.fullmatch(r"\w[\w-]*", file.stem)
            if not is_own or re.search(
                r"\[\[test\]\]|autotests|default-members", self.read("Cargo.toml", home)
            ):
                return []
            targets.append(f"--test={file.stem}")
        return targets

    def script(self, trial: Trial, script: str) -> str:
        trial.lend("cargo", "cargo/cargo")
        trial.directory("cargo/reports")
        trial.write("cargo/targets", "\n".join(self._targets(self.own(trial.files))))
        settings = exports(CARGO_NET_OFFLINE="true", CARGO_TERM_QUIET="false", INSTA_UPDATE="no")
        return settings + extends("PATH", trial.path("cargo"), ":") + script

    def cases(self, trial: Trial, output: str) -> Iterator[Named]:
        for report in trial.reports("cargo/reports"):
            yield from cargo_cases(report, trial.root)

    def readable(self, line: str) -> str:
        message = record(line, _Message)
        return line if message is None else message.message.rendered or ""


def cargo_cases(report: str, root: str) -> Iterator[Named]:
    sources = {}
    errors: dict[str, list[str]] = {}
    for message in records(report, _Message):
        file = message.target.src_path.removeprefix(f"{root}/")
        if message.executable:
            sources[posixpath.basename(message.executable)] = file
        elif message.message.level == "error":
            errors.setdefault(file, []).append(f"error: {message.message.message}")
    for file, said in errors.items():
        yield file, Case(state="broken", message="\n".join(said), file=file)
    parts = _TARGET.split(report)
    for shown, program, crate, text in zip(*(parts[n::4] for n in range(1, 5)), strict=True):
        # Cargo shows a path from the package, which another package may have too.
        file = sources.get(posixpath.basename(program), shown) if program else ""
        yield from _target_cases(file or f"{crate} doc-tests", file, text)


def _target_cases(target: str, file: str, text: str) -> Iterator[Named]:
    results, _, failures = text.partition("\nfailures:\n")
    _, *printed = _PRINTED.split(failures.partition("\nfailures:\n")[0])
    messages = dict(zip(printed[::2], printed[1::2], strict=True))
    crash = "" if "\ntest result: " in text else text[-2000:]
    for name, result in _RESULT.findall(results):
        # What a test's own child prints can come between its name and its result.
        state = _STATES.get(result, "failed" if crash or name in messages else "passed")
        message = messages.get(name, crash) if state == "failed" else ""
        yield f"{target}::{_VARYING.sub('', name)}", Case(state=state, message=message, file=file)
    if crash and re.search(r"^running \d+ tests?$|^error: test failed", text, re.M):
        yield target, Case(state="broken", message=crash, file=file)
