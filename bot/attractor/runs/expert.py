"""The pipeline expert: the language reference as a skill, and its copies in directories of skills."""

from hashlib import sha256
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from attractor.record.templates import Templates
from attractor.runs import language, registry
from attractor.workspace.files import Change, FileRefused, Files

NAME = "attractor-pipelines"
HOMES = (".agents/skills", ".claude/skills")

_RECEIPT = ".written.json"


class _Receipt(BaseModel):
    """Tells a file of an older version, which may be replaced, from one that a person has edited."""

    version: Literal[1] = 1
    sha256: dict[str, str] = {}


def skill_files() -> dict[str, bytes]:
    topics = language.topics(registry.node_types(registry.Extensions()), registry.described_tools())
    entry = Templates(__file__).render("skill", name=NAME, brief=language.brief(), topics=topics)
    texts = {"SKILL.md": entry} | {f"references/{name}.md": topic.text for name, topic in topics.items()}
    return {path: f"{text.strip()}\n".encode() for path, text in texts.items()}


class Update(NamedTuple):
    changes: list[Change]
    edited: list[str]
    """The files among them that hold a person's work."""


def update_for(files: Files, home: str, fresh: dict[str, bytes]) -> Update:
    """What would bring the copy in one directory of skills up to date."""

    def held(path: str) -> bytes | None:
        try:
            return files.read(str(Path(home, NAME, path))).replace(b"\r\n", b"\n")
        except FileRefused:
            return None

    try:
        written = _Receipt.model_validate_json(held(_RECEIPT) or b"{}").sha256
    except ValidationError:
        written = {}
    receipt = _Receipt(sha256={path: sha256(content).hexdigest() for path, content in fresh.items()})
    wanted = fresh | {_RECEIPT: f"{receipt.model_dump_json(indent=1)}\n".encode()}
    retired = [path for path in written.keys() - wanted.keys() if Path(path).parent == Path("references")]
    update = Update([], [])
    for path in (*wanted, *sorted(retired)):
        if (content := held(path)) != wanted.get(path):
            update.changes.append(Change(str(Path(home, NAME, path)), wanted.get(path)))
            if content is not None and path != _RECEIPT and sha256(content).hexdigest() != written.get(path):
                update.edited.append(update.changes[-1].name)
    return update
