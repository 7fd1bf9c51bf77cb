"""The wheel and the source archive hold what the bot reads, and nothing else."""

import subprocess
import sys
import tarfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from scripts.installation.stage import require

Files = Mapping[str, tuple[bytes, bool]]
"""By path, the content and whether it may be executed."""

_BESIDE_THE_SOURCE = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}


def build(source: Path, into: Path) -> tuple[Path, Path]:
    """The wheel is made from the source archive, as pip would make it."""

    def make(target: str, of: Path, pattern: str) -> Path:
        command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", into]
        subprocess.run(command, cwd=of, check=True, capture_output=True)
        return next(into.glob(pattern))

    with tarfile.open(sdist := make("sdist", source, "*.tar.gz")) as archive:
        archive.extractall(unpacked := source.with_name("unpacked"), filter="data")
    return sdist, make("wheel", next(unpacked.iterdir()), "*.whl")


def wanted(source: Path) -> Files:
    manual = {name: file for name, file in on_disk(source / "docs").items() if name.endswith(".md")}
    return {
        **on_disk(source / "bot/attractor"),
        **{f"pipelines/{name}": file for name, file in on_disk(source / "pipelines").items()},
        **{f"runs/manual/{name}": file for name, file in manual.items()},
    }


def on_disk(directory: Path) -> Files:
    return {
        path.relative_to(directory).as_posix(): (path.read_bytes(), _executable(path.stat().st_mode))
        for path in directory.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def check_sdist(sdist: Path, package: Files) -> None:
    with tarfile.open(sdist) as archive:
        files = {
            member.name.partition("/")[2]: (archive.extractfile(member).read(), _executable(member.mode))
            for member in archive
        }
    found = {
        name.removeprefix("bot/attractor/"): file
        for name, file in files.items()
        if name not in _BESIDE_THE_SOURCE
    }
    compare(sdist.name, found, package)


def check_wheel(wheel: Path, package: Files) -> None:
    with zipfile.ZipFile(wheel) as archive:
        found = {
            one.filename.removeprefix("attractor/"): (archive.read(one), _executable(one.external_attr >> 16))
            for one in archive.infolist()
            if ".dist-info/" not in one.filename
        }
    compare(wheel.name, found, package)


def compare(place: str, found: Files, package: Files) -> None:
    faults = [
        f"{'lacks' if name not in found else 'should not hold' if name not in package else 'alters'} {name}"
        for name in sorted({*found, *package})
        if found.get(name) != package.get(name)
    ]
    require(not faults, f"{place} {', '.join(faults)}")


def _executable(mode: int) -> bool:
    return bool(mode & 0o100)
