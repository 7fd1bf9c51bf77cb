"""The coding agent: its loop, its tools and its sessions. The library's names can be imported from here."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attractor.agent.library.names import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """A pipeline never loads the library."""
        if name == "__all__" or not (name.startswith("_") or find_spec(f"{__name__}.{name}")):
            return getattr(import_module("attractor.agent.library.names"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
