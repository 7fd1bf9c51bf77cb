"""`attractor export`: what runs have learnt, in forms that other tools read."""

import click

from attractor.cli.export_skill import export_skill
from attractor.cli.export_training import training


@click.group(commands=[export_skill, training])
def export() -> None:
    """Write what runs have learnt, for other tools."""
