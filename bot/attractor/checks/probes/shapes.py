"""The JSON of suites and traces. A trace holds each kind's two halves apart, and a suite joins them."""

import re
import warnings
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)
from pydantic.alias_generators import to_camel

LONGEST_PATTERN = 10_000
LONGEST_LIST = 1_000
"""Of patterns, substrings and keys, each of which is looked for in all that was observed."""
MOST_PROBES = 10_000

_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL, "x": re.VERBOSE, "u": re.UNICODE}

T = TypeVar("T")
Many = Annotated[list[T], Field(fail_fast=True)]
"""Only its first wrong item is reported, since an error for each of a million would take gigabytes."""


class Shape(BaseModel):
    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, alias_generator=to_camel, defer_build=True
    )

    @field_validator("*")
    @classmethod
    def _not_null(cls, value: object) -> object:
        """A harness that lost a value would otherwise switch its expectation off."""
        if value is None:
            raise ValueError("null is not allowed. Give a value, or leave the key out")
        return value

    def as_json(self) -> dict[str, object]:
        return self.model_dump(by_alias=True, exclude_none=True)


class Pattern(Shape):
    source: str = Field(max_length=LONGEST_PATTERN)
    flags: str = ""

    @model_validator(mode="before")
    @classmethod
    def _bare(cls, value: object) -> object:
        return {"source": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _compiles(self) -> "Pattern":
        if unknown := sorted(set(self.flags) - _FLAGS.keys()):
            raise ValueError(f'"{unknown[0]}" is no flag. The flags are {", ".join(_FLAGS)}')
        try:
            with warnings.catch_warnings(action="ignore"):
                re.compile(self.source, self.bits)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(f"this is no regular expression in Python's syntax ({error})") from None
        return self

    @property
    def bits(self) -> int:
        return reduce(or_, (_FLAGS[letter] for letter in self.flags), 0)


def moment(text: str) -> datetime:
    """One without a zone is in local time."""
    try:
        return datetime.fromisoformat(text.upper()).astimezone(UTC)
    except (ValueError, OverflowError):
        raise ValueError("this is no ISO 8601 time. Write it as 2026-05-21T10:00:00Z") from None


def _timely(text: str) -> str:
    moment(text)
    return text


def _numeric(value: object) -> object:
    """To Python, true is 1."""
    return None if isinstance(value, bool) else value


Time = Annotated[str, AfterValidator(_timely)]
Version = Annotated[Literal[1], BeforeValidator(_numeric), Field(alias="schema_version")]
Patterns = Annotated[Many[Pattern], Field(max_length=LONGEST_LIST)]
Sought = Annotated[Many[str], Field(max_length=LONGEST_LIST)]


class OfFile(Shape):
    path: str


class Labelled(Shape):
    label: str | None = None


class TerminalSeen(Shape):
    exit_code: int
    stdout: str = ""
    stderr: str = ""


class TerminalWanted(Shape):
    expected_exit_code: int = 0
    required_stdout_patterns: Patterns = []
    forbidden_stdout_patterns: Patterns = []
    required_stderr_patterns: Patterns = []
    forbidden_stderr_patterns: Patterns = []


class Terminal(TerminalWanted, TerminalSeen):
    stdout: str = Field()
    stderr: str = Field()


class DirectorySeen(Shape):
    present_files: Many[str]


class DirectoryWanted(Shape):
    required_files: Many[str] = []
    allowed_files: Many[str] = []
    ignored_patterns: Patterns = []


class Directory(DirectoryWanted, DirectorySeen):
    required_files: Many[str] = Field()
    allowed_files: Many[str] = Field()


class Endpoint(Shape):
    host: str
    port: int
    protocol: Literal["tcp", "udp"] = "tcp"

    def __str__(self) -> str:
        return f"{self.protocol}://{self.host}:{self.port}"


class ServiceWanted(Shape):
    required: Many[Endpoint] = []
    allowed: Many[Endpoint] | None = None


class Service(ServiceWanted):
    observed: Many[Endpoint]
    required: Many[Endpoint] = Field()


class ArtifactSeen(OfFile):
    content: str


class ArtifactWanted(OfFile):
    expected_line_ending: Literal["lf", "crlf"] | None = None
    required_substrings: Sought = []
    forbidden_substrings: Sought = []
    required_json_fields: Many[str] = []


class Artifact(ArtifactWanted, ArtifactSeen):
    pass


class Entry(OfFile):
    is_symlink: bool = False
    symlink_target: str | None = None
    symlink_broken: bool = False
    mtime: Time | None = None


class CleanupSeen(Shape):
    entries: Many[Entry]


class CleanupWanted(Shape):
    now: Time | None = None
    max_lockfile_age_ms: int | None = None
    lockfile_patterns: Patterns | None = None
    sidecar_patterns: Patterns | None = None
    backup_patterns: Patterns | None = None
    forbid_symlinks: bool = False
    allowed_symlink_targets: Many[str] | None = None
    ignored_patterns: Patterns = []


class Cleanup(CleanupWanted, CleanupSeen):
    pass


class MediaSeen(OfFile):
    header_bytes: Many[int] | None = None
    width: int | None = None
    height: int | None = None
    byte_size: int | None = None
    column_count: int | None = None
    column_names: Many[str] | None = None
    line_count: int | None = None


class MediaWanted(OfFile):
    expected_magic_bytes: Many[int] | None = None
    expected_width: int | None = None
    expected_height: int | None = None
    min_byte_size: int | None = None
    max_byte_size: int | None = None
    expected_column_count: int | None = None
    required_column_names: Many[str] | None = None
    expected_line_count: int | None = None


class Media(MediaWanted, MediaSeen):
    pass


class Rank(Shape):
    rank: int
    steps: int | None = None
    observations: dict[str, str] = {}


class DistributedSeen(Shape):
    world_size: int | None = None
    ranks: Many[Rank]


class DistributedWanted(Shape):
    expected_world_size: int | None = None
    expected_steps: int | None = None
    must_match_across_ranks: Sought | None = None


class Distributed(DistributedWanted, DistributedSeen):
    pass


class DirectoryProbe(Labelled):
    kind: Literal["directory"]
    inputs: Directory


class TerminalProbe(Labelled):
    kind: Literal["terminal"]
    inputs: Terminal


class ServiceProbe(Labelled):
    kind: Literal["service"]
    inputs: Service


class ArtifactProbe(Labelled):
    kind: Literal["artifact"]
    inputs: Artifact


class CleanupProbe(Labelled):
    kind: Literal["cleanup"]
    inputs: Cleanup


class MediaProbe(Labelled):
    kind: Literal["media"]
    inputs: Media


class DistributedProbe(Labelled):
    kind: Literal["distributed"]
    inputs: Distributed


Probe = (
    DirectoryProbe
    | TerminalProbe
    | ServiceProbe
    | ArtifactProbe
    | CleanupProbe
    | MediaProbe
    | DistributedProbe
)


class Suite(Shape):
    schema_version: Version
    probes: Many[Annotated[Probe, Field(discriminator="kind")]] = Field(max_length=MOST_PROBES)


class LabelledArtifact(ArtifactWanted, Labelled):
    pass


class LabelledMedia(MediaWanted, Labelled):
    pass


class Observations(Shape):
    terminal: TerminalSeen | None = None
    workdir: DirectorySeen | None = None
    services: Many[Endpoint] | None = None
    artifacts: Many[ArtifactSeen] | None = Field(default=None, max_length=MOST_PROBES)
    cleanup: CleanupSeen | None = None
    media: Many[MediaSeen] | None = Field(default=None, max_length=MOST_PROBES)
    distributed: DistributedSeen | None = None


class Expectations(Shape):
    terminal: TerminalWanted | None = None
    directory: DirectoryWanted | None = None
    services: ServiceWanted | None = None
    artifacts: Many[LabelledArtifact] | None = None
    cleanup: CleanupWanted | None = None
    media: Many[LabelledMedia] | None = None
    distributed: DistributedWanted | None = None

    @field_validator("artifacts", "media")
    @classmethod
    def _once_each(cls, files: list[OfFile]) -> list[OfFile]:
        named = set[str]()
        for file in files:
            if file.path in named:
                raise ValueError(f'"{file.path}" stands here twice. Join its expectations')
            named.add(file.path)
        return files


class Trace(Labelled):
    schema_version: Version
    observations: Observations
    expectations: Expectations | None = None


class Contract(Labelled):
    """A trace before its run: the node makes the observations."""

    schema_version: Version
    expectations: Expectations
