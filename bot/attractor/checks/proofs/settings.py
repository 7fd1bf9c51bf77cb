"""The settings that say how a repository is built, tested and committed to."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from attractor.record.section import Amount, Section

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def _title(text: str) -> str:
    for name in set(_PLACEHOLDER.findall(text)) - {"title", "issue"}:
        raise ValueError(f"{{{name}}} is not known. Use {{title}} or {{issue}}.")
    if not text.strip() or "\n" in text.strip():
        raise ValueError("write one line.")
    return text.strip()


def _lines(value: object) -> object:
    """People write several commands as a list."""
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        return value
    if any(item.startswith("-") for item in value):
        raise ValueError("each item of a list is a whole command. Write a command and its options as one.")
    return "\n".join(value)


def _one_or_more(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _port(value: object) -> object:
    """A workflow writes 5432:5432, with this machine's port first."""
    if not isinstance(value, str):
        return value
    if found := re.fullmatch(r"([0-9]{1,5})(:[0-9]+)?", value.strip()):
        return int(found[1])
    raise ValueError(f'"{value}" is not a port. Write its number, such as 5432.')


def _glob(text: str) -> str:
    if not text.strip("./ ") or "\\" in text:
        raise ValueError(f'"{text}" matches no file. Write a glob with forward slashes, such as tests/**.')
    return text.strip()


def lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _switch(value: object) -> object:
    """YAML 1.2 reads these as text, and people who know YAML 1.1 don't."""
    words = {"on": True, "yes": True, "true": True, "off": False, "no": False, "false": False}
    return words.get(value.lower(), value) if isinstance(value, str) else value


_Title = Annotated[str, AfterValidator(_title)]
_Command = Annotated[
    str, BeforeValidator(_lines, json_schema_input_type=str | list[str]), AfterValidator(str.strip)
]
Glob = Annotated[str, AfterValidator(_glob)]
Globs = Annotated[list[Glob], BeforeValidator(_one_or_more, json_schema_input_type=str | list[str])]
_Port = Annotated[int, Field(gt=0, lt=65536), BeforeValidator(_port)]
_Ports = Annotated[list[_Port], BeforeValidator(_one_or_more, json_schema_input_type=int | list[int | str])]
Switch = Annotated[bool, BeforeValidator(_switch)]


class CommitSettings(Section):
    test_title: _Title = "Test: {title}"
    """The title of the commit that adds the tests. It may hold {title} and {issue}."""
    fix_title: _Title = "{title}"
    """The title of the commit that holds the change, and of the pull request."""
    merge_title: _Title = "Merge the base branch"
    """The title of a merge from the base branch."""
    sign_off: Switch = False
    """Whether commits end with Signed-off-by."""
    signed: Switch = False
    """Make commits through GitHub's API, which signs them. A ruleset that asks for that turns it on."""


class ProofSettings(Section):
    setup: _Command = ""
    """Installs the project's dependencies. It alone has the network."""
    test: _Command = ""
    """Runs the tests. By default it is worked out from the project's files."""
    format: _Command = ""
    """Formats the code, or checks its format."""
    lint: _Command = ""
    """Must pass on a change."""
    build: _Command = ""
    """Runs before the tests, each time."""
    coverage: _Command = ""
    """Runs the tests and writes LCOV into $ATTRACTOR_REPORTS. Python, Node and Go need none."""
    test_files: Globs = []
    """Globs for the files that are tests, where the usual conventions don't fit."""
    test_minutes: Amount = 10
    """The longest that one of these commands may take."""
    services: _Ports = []
    """Ports on this machine that sandboxed commands may reach, such as a test database's."""
    regression: Annotated[Literal["full", "ci"], BeforeValidator(lower)] = "full"
    """With ci, the whole suite is left to the repository's own checks."""
    approval: Switch = True
    """Whether a maintainer approves the failing test before it is fixed."""
    commits: CommitSettings = Field(default_factory=CommitSettings)
    """How the bot's commits are made."""
