"""A strict stand-in for GitHub: its REST API and git hosting, over a real bare repository."""

from .api import Call
from .app import AppStandIn
from .hub import GitHubStandIn, StandInError
from .messages import Refusal, Reply
from .repository import Symlink

__all__ = ["AppStandIn", "Call", "GitHubStandIn", "Refusal", "Reply", "StandInError", "Symlink"]
