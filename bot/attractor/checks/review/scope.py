"""What one review is asked to read, and what it knows of those before it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from attractor.checks.review.known import Recalled
from attractor.checks.review.settings import ReviewSettings
from attractor.workspace.diff import FileDiff


@dataclass(frozen=True)
class Scope:
    files: Mapping[str, FileDiff] = field(default_factory=dict)
    starts: Mapping[str, int] = field(default_factory=dict)
    """For each file that an earlier review left unread, the line at which to take it up."""
    since: str = ""
    """The commit that was last reviewed, if `files` holds only what that review did not read."""
    provenance: Mapping[str, str] = field(default_factory=dict)
    earlier: Sequence[Recalled] = ()
    settings: ReviewSettings = field(default_factory=ReviewSettings)
    stalls: int = 0
    """How often to halve a part, because earlier reviews did not get through their first."""
    affordable: bool = True
    """False if nothing may be spent. The review then only says what it leaves unread."""
