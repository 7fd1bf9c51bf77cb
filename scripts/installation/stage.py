"""A directory outside the checkout, and a user who isn't root, to install in and as."""

import os
import pwd
import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
_FOR_PIP = re.compile(r"PIP_\w+|SSL_CERT_\w+|REQUESTS_CA_BUNDLE|(?i:https?_proxy|no_proxy)")


class Broken(Exception):
    pass


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Broken(otherwise)


class Stage:
    def __init__(self, directory: Path, python: str | None) -> None:
        self.directory = directory
        self.source = directory / "source"
        """A clone of the last commit."""
        self._user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        path = [str(Path(python).parent)] if python else []
        path += [entry for entry in os.environ["PATH"].split(":") if not Path(entry).is_relative_to(ROOT)]
        self._variables = {"PATH": ":".join(path), "HOME": str(directory / "home")}
        for name in ("home", "work"):
            (directory / name).mkdir()
        subprocess.run(["git", "clone", "--quiet", "--no-local", ROOT, self.source], check=True)
        project = tomllib.loads((self.source / "pyproject.toml").read_text())["project"]
        self.extras: dict[str, list[str]] = project["optional-dependencies"]
        self.hand_over(directory)
        self.python = python or self.run(self.source / "scripts/find-python").strip()

    def hand_over(self, path: Path) -> None:
        if self._user:
            subprocess.run(["chown", "-hR", f"{self._user.pw_uid}:{self._user.pw_gid}", path], check=True)

    def start(self, *command: object, cwd: Path | None = None, **variables: str) -> subprocess.Popen[str]:
        user = self._user
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=cwd or self.directory / "work",
            env=self._variables | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            user=user and user.pw_uid,
            group=user and user.pw_gid,
            extra_groups=user and [],
        )

    def run(self, *command: object, code: int = 0, cwd: Path | None = None, **variables: str) -> str:
        process = self.start(*command, cwd=cwd, **variables)
        said = process.communicate()[0]
        shown = " ".join(map(str, command))
        require(process.returncode == code, f"{shown[:200]} ended with {process.returncode}:\n{said}")
        return said

    def download(self, *command: object) -> None:
        """Only this gets the machine's settings for reaching its packages."""
        self.run(*command, **{name: value for name, value in os.environ.items() if _FOR_PIP.fullmatch(name)})

    def install(self, name: str, requirement: object) -> "Venv":
        venv = Venv(self, self.directory / name)
        self.run(self.python, "-m", "venv", venv.directory)
        venv.add(requirement)
        return venv


@dataclass(frozen=True)
class Venv:
    stage: Stage
    directory: Path

    @property
    def python(self) -> Path:
        return self.directory / "bin/python"

    @property
    def attractor(self) -> tuple[object, ...]:
        return self.python, "-I", "-m", "attractor"

    @property
    def package(self) -> Path:
        return next(self.directory.glob("lib/*/site-packages/attractor"))

    def add(self, *requirements: object) -> None:
        self.stage.download(self.python, "-m", "pip", "install", "--quiet", "--no-compile", *requirements)

    def with_more(self, name: str, *requirements: object) -> "Venv":
        """A copy, so that what one check installs can't make up for what another lacks."""
        copy = Venv(self.stage, self.directory.with_name(f"{self.directory.name}-{name}"))
        shutil.copytree(self.directory, copy.directory, symlinks=True, copy_function=os.link)
        self.stage.hand_over(copy.directory)
        copy.add(*requirements)
        return copy
