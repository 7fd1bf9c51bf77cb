"""`attractor serve` and `attractor worker`: the GitHub App."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import TYPE_CHECKING, NoReturn

import click

from attractor.record.faults import Fault, needs_extra

if TYPE_CHECKING:
    from attractor.server.config import Config

_EXTRA = ("croniter", "dbos", "fastapi", "jwt", "prometheus_client", "python_multipart", "uvicorn")
_PORT = click.IntRange(0, 65535)
_host = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


@click.command()
@_host
@click.option("--port", type=_PORT, default=8000, show_default=True, help="The port to listen on.")
@click.option("--no-jobs", is_flag=True, help="Only take deliveries and show pages. Workers do the jobs.")
def serve(host: str, port: int, no_jobs: bool) -> None:
    """Serve repositories as a GitHub App, with pages and an API."""
    require_server_extra()
    from attractor.server import serving

    _run(lambda config: serving.serve(config, host, port, jobs=not no_jobs))


@click.command()
@_host
@click.option("--port", type=_PORT, help="Answer /healthz and /metrics on this port.")
def worker(host: str, port: int | None) -> None:
    """Do a server's jobs on a further machine."""
    require_server_extra()
    from attractor.server import serving

    _run(lambda config: serving.work(config, host, port))


def require_server_extra() -> None:
    if not all(map(find_spec, _EXTRA)):
        raise Fault(f"This command {needs_extra('server')}")


def _run(door: Callable[["Config"], None]) -> NoReturn:
    from attractor.server.config import Config

    door(Config.read(os.environ))
    # Python would wait for any thread that still waits for the database.
    os._exit(0)
