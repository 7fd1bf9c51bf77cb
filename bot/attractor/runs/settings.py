"""`.github/attractor.yml`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from attractor.checks.drift.settings import DriftSettings
from attractor.checks.playbook.settings import PlaybookSettings
from attractor.checks.proofs.settings import ProofSettings, Switch
from attractor.checks.review.settings import ReviewSettings
from attractor.llm.providers import split_model
from attractor.record.budget import Caps
from attractor.record.faults import Fault, did_you_mean
from attractor.record.nesting import too_deep
from attractor.record.secrets import HELD_BY_THE_BOT
from attractor.record.section import Amount, Section

PATHS = (".github/attractor.yml", ".github/attractor.yaml")
MAX_CHARACTERS = 50_000
OWN_COMMANDS = (
    "review",
    "approve",
    "revise",
    "abandon",
    "run",
    "status",
    "pause",
    "resume",
    "cancel",
    "help",
)
_YAML_REMEDIES = {
    "'\\t'": "Indent with spaces, not tabs.",
    "undefined alias": "Put quotes around a value that starts with *.",
    "mapping values": "Put a plain space after each key's colon, and quotes around a value that holds one.",
}
_TYPE_REMEDIES = {
    "string_type": " If it is meant as text, put quotes around it.",
    "float_type": " Write it without quotes or a unit.",
    "int_type": " Write it without quotes or a unit.",
    "list_type": " Write it as [one, another].",
}


def _model(name: str) -> str:
    return "/".join(split_model(name))


def _variable(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        raise ValueError(f'"{name}" is not a variable\'s name. List names only, without values.')
    if name.upper() in HELD_BY_THE_BOT:
        raise ValueError(f"{name} is one of the bot's own credentials, which no command may have. Remove it.")
    return name


_ModelName = Annotated[str, AfterValidator(_model)]


class BudgetSettings(Section):
    usd: Amount | None = None
    """The most that one run may spend, in US dollars. By default 2 for a review, and 5 for any other run."""
    minutes: Amount | None = None
    """The longest that a run, or one of the bot's jobs, may work. By default 15 for a review, or else 45."""
    tokens: Annotated[int, Field(gt=0)] | None = None
    """The cap for a model with no known price. By default 2 million for a review, and otherwise 5."""

    def over(self, defaults: Caps) -> Caps:
        return Caps(
            self.usd or defaults.usd, self.minutes or defaults.minutes, self.tokens or defaults.tokens
        )


class PipelineSettings(Section):
    pull_request: str = "pr-review"
    """The pipeline that reviews a pull request."""
    labels: dict[str, str | None] = {}
    """The pipeline that each label starts, besides ready:spec and ready:feature-spec. Empty unbinds one."""
    commands: dict[str, str | None] = {}
    """The pipeline that each `/attractor NAME` starts, besides fix. Empty unbinds one."""

    @field_validator("commands")
    @classmethod
    def _free_words(cls, commands: dict[str, str | None]) -> dict[str, str | None]:
        for word in commands:
            if word.lower() in OWN_COMMANDS or not word.replace("-", "").replace("_", "").isalnum():
                raise ValueError(
                    f'"{word}" can\'t be bound. Use one word other than {", ".join(OWN_COMMANDS)}.'
                )
        return commands

    @property
    def by_label(self) -> dict[str, str]:
        return _bound({"ready:spec": "defect", "ready:feature-spec": "feature"}, self.labels)

    @property
    def by_command(self) -> dict[str, str]:
        return _bound({"fix": "fix"}, self.commands)


def _bound(shipped: Mapping[str, str], own: Mapping[str, str | None]) -> dict[str, str]:
    """GitHub ignores the letter case of labels, and so do commands."""
    merged = {**shipped, **{name.lower(): pipeline for name, pipeline in own.items()}}
    return {name: pipeline for name, pipeline in merged.items() if pipeline}


class Settings(ProofSettings):
    """Attractor Bot's settings for one repository."""

    model: _ModelName | None = None
    """The model, as PROVIDER/NAME: anthropic, openai, gemini, openai-compatible, bedrock, vertex or azure."""
    fallback_model: _ModelName | None = None
    """The model that takes over when another has an outage."""
    models: dict[str, _ModelName] = {}
    """A model for each role. A role is a node's id or one of its classes."""
    budget: BudgetSettings = Field(default_factory=BudgetSettings)
    """The caps on one run."""
    env: list[Annotated[str, AfterValidator(_variable)]] = []
    """Names of variables to pass in to sandboxed commands. The model can read their values."""
    web: bool = False
    """Lets nodes that name web_fetch or web_search use them where commands have no network."""
    fix_ci: Switch = False
    """Whether a check that fails on a pull request starts the pipeline fix-ci."""
    drift: DriftSettings = Field(default_factory=DriftSettings)
    """What a drift review compares."""
    review: ReviewSettings = Field(default_factory=ReviewSettings)
    """What is reviewed, when, and what is posted."""
    playbook: PlaybookSettings = Field(default_factory=PlaybookSettings)
    """How lessons are loaded and learned."""
    pipelines: PipelineSettings = Field(default_factory=PipelineSettings)
    """Which pipeline each event runs."""


def settings_file(exists: Callable[[str], bool]) -> str | None:
    found = list(filter(exists, PATHS))
    if len(found) > 1:
        raise Fault(f"Both {' and '.join(found)} exist. Keep the first.")
    return next(iter(found), None)


def parse_settings(text: str, file: str) -> Settings:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    if len(text) > MAX_CHARACTERS:
        raise Fault(f"{file} passes the limit of {MAX_CHARACTERS:,} characters. Make it smaller.")
    if too_deep(text):
        raise _too_deep(file)
    try:
        data = YAML().load(text)
    except MarkedYAMLError as error:
        place = f"{file}:{error.problem_mark.line + 1}:{error.problem_mark.column + 1}"
        known = (remedy for sign, remedy in _YAML_REMEDIES.items() if sign in str(error.problem))
        remedy = next(known, "Correct the YAML there.")
        raise Fault(f"{place}: {error.problem}. {remedy}") from None
    except RecursionError:
        raise _too_deep(file) from None
    except (YAMLError, ValueError, TypeError, LookupError) as error:
        cause = str(error).partition("\n")[0]
        raise Fault(f"{file} can't be read ({cause}). Save it as plain YAML, in UTF-8.") from None
    try:
        return Settings.model_validate({} if data is None else data)
    except ValidationError as error:
        raise Fault(
            "\n".join(f"{file}:{_line(data, item['loc'])}: {_problem(item)}" for item in error.errors())
        ) from None


def _too_deep(file: str) -> Fault:
    return Fault(f"{file} is nested too deeply. Settings go three levels deep at most.")


def _problem(error: ErrorDetails) -> str:
    name = ".".join(map(str, error["loc"]))
    section: Any = Settings
    for key in error["loc"][:-1] if error["type"] in ("extra_forbidden", "invalid_key") else error["loc"]:
        field = getattr(section, "model_fields", {}).get(key)
        section = field and field.annotation
    match error["type"]:
        case "extra_forbidden" | "invalid_key":
            hint = did_you_mean(str(error["loc"][-1]), section.model_fields)
            return f'"{name}" is not a setting.' + (
                hint or f" Those here are {', '.join(section.model_fields)}."
            )
        case "model_type":
            return (
                f"{name or 'the file'} must hold `key: value` lines, for {', '.join(section.model_fields)}."
            )
        case "value_error":
            return f"{name}: {error['ctx']['error']}"
    return f"{name} {error['msg'].removeprefix('Input ')}.{_TYPE_REMEDIES.get(error['type'], '')}"


def _line(data: Any, location: Sequence[int | str]) -> int:
    line = 0
    for key in location:
        # A key that was merged in with << has no line of its own.
        line = (getattr(getattr(data, "lc", None), "data", None) or {}).get(key, [line])[0]
        data = data.get(key) if isinstance(data, dict) else None
    return line + 1
