"""A worker's directory for the checkouts of its jobs."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from attractor.record import lock


@contextmanager
def temporary_in(parent: Path) -> Iterator[Path]:
    """It is removed even where a command has made its contents read-only."""
    with TemporaryDirectory(prefix="", dir=parent, ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextmanager
def own_directory(parent: Path) -> Iterator[Path]:
    """Also removes those that killed workers have left there."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        with lock.in_turn(parent):
            own = stack.enter_context(temporary_in(parent))
            stack.enter_context(lock.holding(own))
            (left := own / "left").mkdir()
            for other in parent.iterdir():
                with suppress(OSError):
                    if not lock.is_held(other):
                        other.rename(left / other.name)
        with temporary_in(own) as doomed:
            left.rename(doomed / left.name)
        yield own
