"""A pipeline that is sent to the API."""

import posixpath
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from attractor.runs.pipelines import Pipeline
from attractor.runs.plan import RUN_CAPS
from attractor.runs.sources import Pinned, Shelf

FILE_NAME = "submission.json"


def _clean(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n")


def _relative(path: str) -> str:
    if path != posixpath.normpath(path) or path.startswith(("/", "..")):
        raise ValueError("name a file from the graph's own directory, as in prompts/plan.md")
    return path


_Text = Annotated[str, Field(min_length=0), AfterValidator(_clean)]
"""With a bound on its length, pydantic also refuses a lone surrogate."""


class Submission(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False)

    version: Literal[1] = 1
    dot_source: _Text
    """The graph."""
    name: str = Field("pipeline", pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$")
    """What the list of runs calls it."""
    files: dict[Annotated[str, AfterValidator(_relative)], _Text] = Field({}, max_length=500)
    """The prompts and child graphs that it names, by path. The shipped ones lie behind these."""
    params: dict[str, _Text] = Field({}, max_length=500)
    model: str | None = Field(None, max_length=200)
    """As PROVIDER/NAME, for nodes that name none."""
    max_usd: float = Field(RUN_CAPS.usd, gt=0, le=RUN_CAPS.usd)
    max_minutes: float = Field(RUN_CAPS.minutes, gt=0, le=RUN_CAPS.minutes)
    simulate: bool = False
    """Walk the graph without a model, a command or a question."""

    @classmethod
    def read(cls, run: Path) -> "Submission":
        return cls.model_validate_json((run / FILE_NAME).read_bytes())

    def pipeline(self) -> Pipeline:
        """It can name no file of the server's."""
        path = f"{self.name}.dot"
        loaded = Pipeline.load(Pinned(self.files | {path: self.dot_source}, Shelf({})), path)
        assert loaded
        return loaded
