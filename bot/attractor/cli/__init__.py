"""The terminal and the Actions step. Each command imports what it needs only when it runs."""

import gc

import click

from attractor import __version__
from attractor.cli.action import action
from attractor.cli.control import cancel, pause, watch
from attractor.cli.create_app import create_app
from attractor.cli.demo import demo
from attractor.cli.doctor import doctor
from attractor.cli.drift import drift
from attractor.cli.evaluate import evaluate
from attractor.cli.export import export
from attractor.cli.graph import graph
from attractor.cli.init import init
from attractor.cli.learn import learn, playbook
from attractor.cli.lint import lint
from attractor.cli.listing import listing
from attractor.cli.mcp import mcp
from attractor.cli.output import complain
from attractor.cli.probes import probes
from attractor.cli.prove import prove
from attractor.cli.replay import replay
from attractor.cli.review import review
from attractor.cli.run import resume, run
from attractor.cli.serve import serve, worker
from attractor.cli.skill import skill
from attractor.cli.solve import solve
from attractor.cli.trace import trace
from attractor.record.faults import Fault


@click.group(
    commands=[
        action,
        cancel,
        create_app,
        demo,
        doctor,
        drift,
        evaluate,
        export,
        graph,
        init,
        learn,
        lint,
        listing,
        mcp,
        pause,
        playbook,
        probes,
        prove,
        replay,
        resume,
        review,
        run,
        serve,
        skill,
        solve,
        trace,
        watch,
        worker,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def attractor() -> None:
    """Runs DOT pipelines with a coding agent, and posts what code has checked."""


def main() -> None:
    # Importing an SDK makes so many lasting objects that collecting meanwhile takes a third of the time.
    gc.set_threshold(200_000)
    try:
        attractor(prog_name="attractor")
    except Fault as fault:
        complain(str(fault))
        raise SystemExit(1) from None
    except OSError as error:
        complain(f"{error}. Check that path, its permissions and the free space there.")
        raise SystemExit(1) from None
    finally:
        gc.freeze()
