"""What the test runners of one language have to provide."""

import posixpath
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import ClassVar

from attractor.checks.suites.command import Command
from attractor.checks.suites.layout import is_runnable
from attractor.checks.suites.results import Named
from attractor.checks.suites.trial import Trial


@dataclass(frozen=True)
class Ecosystem(ABC):
    """It reaches its runners through the environment, so that they may be started by make, tox or npm."""

    paths: Collection[str]
    read: Callable[[str], str]

    programs: ClassVar[str]
    """A pattern for the words by which a command shows that it belongs here."""
    suffixes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def usual_command(self) -> str | None:
        """None if the repository is not of this kind."""

    @abstractmethod
    def hint(self, command: Command, files: Sequence[str]) -> str:
        """A command for a person, that runs these files."""

    @abstractmethod
    def script(self, trial: Trial, script: str) -> str:
        """The shell script, changed so that the runners in it leave reports."""

    @abstractmethod
    def cases(self, trial: Trial, output: str) -> Iterable[Named]: ...

    def variables(self) -> Mapping[str, str]:
        return {}

    def own(self, files: Iterable[str]) -> list[str]:
        return [file for file in files if file.endswith(self.suffixes)]

    def test_files(self) -> list[str]:
        return [path for path in self.own(self.paths) if is_runnable(path)]

    def home_of(self, file: str, manifest: str) -> str:
        """The nearest directory above a file that has this manifest."""
        above = map(str, PurePosixPath(file).parents)
        return next((one for one in above if posixpath.normpath(f"{one}/{manifest}") in self.paths), ".")


def exports(**variables: str) -> str:
    return "".join(f"export {name}={shlex.quote(value)}\n" for name, value in variables.items())


def extends(name: str, value: str, separator: str) -> str:
    """A line of shell that puts a value before those that a variable already has."""
    return f'export {name}={shlex.quote(value)}"${{{name}:+{separator}${name}}}"\n'
