"""`attractor mcp`: pipelines as tools for another agent."""

import os
from importlib.util import find_spec
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.signals import run_interruptibly
from attractor.record.faults import Fault, needs_extra


@click.command()
@options.cwd
@options.model
@options.max_usd
@options.max_minutes
@options.no_sandbox
def mcp(
    cwd: Path | None, model: str | None, max_usd: float | None, max_minutes: float | None, no_sandbox: bool
) -> None:
    """Serve lint, run, status, answer and trace as MCP tools, on standard input and output."""
    if find_spec("mcp") is None:
        raise Fault(f"This command {needs_extra('mcp')}")
    from attractor.mcp.tools import serve
    from attractor.runs.api import Options

    if cwd:
        os.chdir(cwd)  # clients name pipelines from there too
    chosen = Options(model=model, max_usd=max_usd, max_minutes=max_minutes, sandbox=not no_sandbox)
    run_interruptibly(serve(dict(os.environ), chosen))
