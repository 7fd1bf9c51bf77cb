"""`attractor create-app`: makes the GitHub App that `attractor serve` works as."""

import os
import re
from pathlib import Path

import click

from attractor.cli import options
from attractor.cli.output import say
from attractor.cli.serve import require_server_extra

_LONGEST_NAME = 34


def _webhook(context: click.Context, option: click.Parameter, url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#][^\s?#]*", url := url.strip()):
        raise click.BadParameter("write the server's public address, such as https://bot.example.com.")
    return f"{url.rstrip('/').removesuffix('/webhook')}/webhook"


@click.command("create-app")
@click.argument("url", callback=_webhook)
@click.option("--org", metavar="NAME", help="The organisation that owns the App. By default, you do.")
@click.option("--name", metavar="NAME", help="The App's name, which no other on GitHub may have.")
@click.option("--public", is_flag=True, help="Let other accounts install it too.")
@click.option(
    "--directory",
    type=options.DIRECTORY,
    default="~/.config/attractor",
    show_default=True,
    metavar="DIR",
    help="Where the key and the server's variables are written.",
)
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="For the local page.")
def create_app(url: str, org: str | None, name: str | None, public: bool, directory: Path, port: int) -> None:
    """Make the GitHub App for a server that GitHub will reach at URL."""
    require_server_extra()
    import asyncio

    from attractor.github.access import addresses
    from attractor.server.registering import Registration

    name = name or f"attractor-{org or os.urandom(3).hex()}"[:_LONGEST_NAME]
    api_url, _ = addresses(os.environ)
    registration = Registration(name, url, org, public, api_url, directory.expanduser().absolute())
    with registration.listen(port) as listener:
        say(registration.instructions())
        say(f"\n{asyncio.run(registration.complete(listener))}")
