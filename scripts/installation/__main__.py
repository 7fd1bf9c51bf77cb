"""Builds the last commit, and installs and uses it outside the checkout. Root does so as nobody."""

import argparse
import shutil
import sys
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts.installation import archives, extras, pipelines
from scripts.installation.stage import Broken, Stage, Venv, require

PARTS = ("archives", "wheel", "git", "extras", "action")


class Release:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.package = archives.wanted(stage.source)
        self.sdist, self.wheel = archives.build(stage.source, stage.directory / "dist")
        stage.hand_over(stage.directory / "dist")

    @cached_property
    def from_wheel(self) -> Venv:
        return self.stage.install("wheel", self.wheel)

    @cached_property
    def from_git(self) -> Venv:
        return self.stage.install("git", f"git+{self.stage.source.as_uri()}")

    @cached_property
    def tester(self) -> Venv:
        return pipelines.with_test_tools(self.from_wheel)

    def checks(self) -> dict[str, Callable[[], str | None]]:
        """Each one's name begins with its part."""
        return {
            "archives: the source archive": lambda: archives.check_sdist(self.sdist, self.package),
            "archives: the wheel": lambda: archives.check_wheel(self.wheel, self.package),
            "wheel: the commands": lambda: self.commands(self.from_wheel),
            "wheel: the pipelines": lambda: pipelines.check_pipelines(self.tester),
            "git: the commands": lambda: self.commands(self.from_git),
            "git: the pipelines": lambda: pipelines.check_pipelines(pipelines.with_test_tools(self.from_git)),
            **{f"extras: {name}": partial(self.extra, name) for name in self.stage.extras},
            "action: the jobs and their pages": self.action,
        }

    def commands(self, venv: Venv) -> None:
        archives.compare(str(venv.package), archives.on_disk(venv.package), self.package)
        command, project = (
            venv.directory / "bin/attractor",
            self.stage.directory / f"try-{venv.directory.name}",
        )
        self.stage.run("git", "init", project)
        said = self.stage.run(command, "demo", cwd=project)
        require("Commits (proven)" in said and "orders/store.py:17" in said, f"The demo said:\n{said}")
        for arguments in (["init"], ["skill"], ["lint", "defect"], ["graph", "defect"]):
            self.stage.run(command, *arguments, cwd=project)

    def extra(self, name: str) -> None:
        extras.check_extra(self.from_wheel, self.wheel, name)

    def action(self) -> str:
        action = Venv(self.stage, self.stage.directory / "action")
        self.stage.download(self.stage.source / "scripts/install-action", action.directory)
        runs = pipelines.check_jobs(self.tester, action.python)
        require(runs, "The jobs left no run.")
        for run in runs:
            self.stage.run(*action.attractor, "trace", "--html", "-o", "page.html", run)
        return f"{len(runs)} runs"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/check-install", description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="Repeatable. By default all.")
    parser.add_argument("--python", help="The path of a Python to install with, which that user may run.")
    parser.add_argument("--dist", type=Path, help="Where to keep the archives, if all is well.")
    given, failed = parser.parse_args(), False
    with TemporaryDirectory(prefix="attractor-install-") as directory:
        try:
            stage = Stage(Path(directory), given.python)
            print(f"{stage.run(stage.python, '--version').strip()}, as {stage.run('id', '-un').strip()}")
        except (Broken, OSError) as error:
            sys.exit(f"error: {error}\nName a Python that a user who isn't root may run, with --python.")
        release = Release(stage)
        for name, check in release.checks().items():
            if name.startswith(tuple(given.only or PARTS)):
                try:
                    print(f"ok      {name}{f' ({note})' if (note := check()) else ''}", flush=True)
                except Broken as broken:
                    print(f"FAILED  {name}: {broken}", flush=True)
                    failed = True
        if given.dist and not failed:
            shutil.copytree(release.wheel.parent, given.dist, dirs_exist_ok=True)
    return int(failed)


sys.exit(main())
