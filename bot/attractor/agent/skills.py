"""Skills: instructions that a model sees by name, and pays for only when it loads one."""

import os
import posixpath
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from attractor.agent.tool import AnyTool, Arguments, Desk, Tool, ToolError
from attractor.record.faults import Fault, did_you_mean
from attractor.record.nesting import too_deep

FILE_NAME = "skill.md"
"""In any letter case."""
MAX_SKILLS = 200
MAX_FILES = 500
MAX_BYTES = 10_000_000

_WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
_LONGEST_HEADER = 10_000
_LONGEST_DESCRIPTION = 1_024
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$\n?(.*)", re.DOTALL | re.MULTILINE)
_ENTRY = re.compile(r"""^["']?([\w-]+)["']?[ \t]*:(.*(?:\n(?:[ \t-].*)?$)*)""", re.MULTILINE)
_OWN_DIRECTORY = re.compile(r"\$(\{)?(?:AMPLIFIER|CLAUDE)_SKILL_DIR(?(1)\}|\b)")
_NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)
# These would guard or confine the work, so a skill that counts on one must not be run without it.
_NOT_HONOURED = ("hooks", "context", "agent", "allowed-tools", "disable-model-invocation")
_HARMLESS = ("", "false", "inline")


class BadSkill(Fault):
    pass


class Resource(NamedTuple):
    """A file that comes with a skill."""

    size: int
    read: Callable[[], Awaitable[bytes]]
    executable: bool = False


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str
    place: str
    resources: Mapping[str, Resource]

    @classmethod
    def parse(cls, text: str, place: str, resources: Mapping[str, Resource], ignored: str = "") -> "Skill":
        found = _PARTS.match(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
        if not found:
            raise BadSkill(f"{place} must open with its `name:` and `description:`, between two `---` lines.")
        if len(found[1]) > _LONGEST_HEADER:
            raise BadSkill(
                f"{place} has over {_LONGEST_HEADER:,} characters between its `---` lines. Cut them."
            )
        header = _header(found[1], place)
        # Only text is looked at, since aliases can make a short header a vast list.
        given = (header.get(key) for key in ("name", "description"))
        name, description = (value.strip() if isinstance(value, str) else "" for value in given)
        if not _NAME.fullmatch(name) or not name.strip(".") or not description:
            raise BadSkill(f"{place} needs a `name:` of letters, digits and hyphens, and a `description:`.")
        for key in _NOT_HONOURED:
            if key != ignored and header.get(key, "") not in _HARMLESS:
                raise BadSkill(f"{place} has `{key}:`, which this agent won't honour. Remove it.")
        if len(resources) > MAX_FILES or sum(one.size for one in resources.values()) > MAX_BYTES:
            raise BadSkill(f"{place} comes with more than {MAX_FILES} files or 10 MB. Make it smaller.")
        return cls(
            name, " ".join(description.split())[:_LONGEST_DESCRIPTION], found[2].strip(), place, resources
        )


class LoadSkill(Arguments):
    """Get the instructions of one of the listed skills."""

    name: str
    arguments: str = Field("", description="Only if the skill takes any.")


@dataclass(frozen=True)
class Skills:
    by_name: Mapping[str, Skill] = field(default_factory=dict)

    @classmethod
    def of(cls, skills: Iterable[Skill]) -> "Skills":
        by_name: dict[str, Skill] = {}
        for skill in skills:
            if (other := by_name.setdefault(skill.name.lower(), skill)).place != skill.place:
                raise BadSkill(f'{other.place} and {skill.place} are both named "{skill.name}". Rename one.')
            if len(by_name) > MAX_SKILLS:
                raise BadSkill(f"There are more than {MAX_SKILLS} skills. Name fewer directories.")
        return cls(dict(sorted(by_name.items())))

    @classmethod
    def load(cls, directories: Iterable[Path]) -> "Skills":
        """Each is a skill, or holds skills, or has them in its `skills`."""
        return cls.of(_on_disk(file) for directory in directories for file in _skill_files(directory))

    def __bool__(self) -> bool:
        return bool(self.by_name)

    @property
    def listing(self) -> str:
        """For the system prompt. Empty if there are none."""
        lines = "".join(f"\n- {skill.name}: {skill.description}" for skill in self.by_name.values())
        return lines and f"Before a task that one of these skills covers, read it with load_skill:{lines}"

    @cached_property
    def tool(self) -> AnyTool:
        return Tool("load_skill", LoadSkill, self._load)

    async def _load(self, call: LoadSkill, desk: Desk) -> str:
        skill = self.by_name.get(call.name.strip().lower())
        if skill is None:
            raise ToolError(f"There is no skill {call.name}.{did_you_mean(call.name, self.by_name)}")
        folder = f"skills/{skill.name}"
        place = desk.shell.scratch_path(folder)
        body = _OWN_DIRECTORY.sub(lambda _: place, skill.body).replace("$ARGUMENTS", call.arguments)
        if not skill.resources:
            return body
        # Commands can't see where a skill is kept, so its files are copied to where they can.
        for path, resource in skill.resources.items():
            content = await resource.read()
            with desk.shell.scratch_files.open(f"{folder}/{path}", _WRITING) as file:
                file.write(content)
                os.fchmod(file.fileno(), 0o755 if resource.executable else 0o644)
        listed = ", ".join(sorted(skill.resources)[:50])
        return f"{body}\n\nThis skill's files are in {place}: {listed}"


def is_skill_file(path: str) -> bool:
    return posixpath.basename(path).lower() == FILE_NAME


def _header(text: str, place: str) -> dict[str, object]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    deep = BadSkill(f"{place} is nested too deeply. Keep its opening lines to `key: value`.")
    if too_deep(text):
        raise deep
    try:
        header = YAML(typ="base", pure=True).load(text)
    except RecursionError:
        raise deep from None
    except (YAMLError, ValueError, TypeError):
        # People write `description: Use when: ...`, which other agents read and YAML doesn't.
        header = {key: _unquoted(value.strip()) for key, value in _ENTRY.findall(text)}
    if not isinstance(header, dict):
        raise BadSkill(f"{place} must have `key: value` lines between its `---` lines.")
    return {key.lower(): value for key, value in header.items() if isinstance(key, str)}


def _unquoted(value: str) -> str:
    found = re.fullmatch(r"""(["'])(.*)\1|[|>][+-]?\s+(.*)""", value, re.DOTALL)
    return found[2] or found[3] or "" if found else value


def _skill_files(directory: Path) -> list[Path]:
    for pattern in ("*", "*/*", "skills/*/*"):
        if found := sorted(file for file in directory.glob(pattern) if is_skill_file(file.name)):
            return [file.resolve() for file in found]
    raise BadSkill(f"{directory} holds no SKILL.md. Name a skill's directory, or the one that holds them.")


def _on_disk(file: Path) -> Skill:
    async def read(path: Path) -> bytes:
        return path.read_bytes()

    try:
        others = (path for path in file.parent.rglob("*") if path != file and ".git" not in path.parts)
        resources = {
            path.relative_to(file.parent).as_posix(): Resource(
                path.stat().st_size, partial(read, path), os.access(path, os.X_OK)
            )
            for path in islice(
                (path for path in others if path.is_file() and not path.is_symlink()), MAX_FILES + 1
            )
        }
        if file.stat().st_size > MAX_BYTES:
            raise BadSkill(f"{file} passes the limit of 10 MB. Make it smaller.")
        return Skill.parse(file.read_bytes().decode(), str(file), resources)
    except (OSError, UnicodeDecodeError) as error:
        raise BadSkill(f"{file} can't be read ({error}). Save it as UTF-8, where it can be read.") from None
