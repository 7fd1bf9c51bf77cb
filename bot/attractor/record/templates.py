"""Prompts and comments are Jinja templates, in a `templates` directory beside the code that fills them."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


class Templates:
    def __init__(self, beside: str, **filters: Callable[..., object]) -> None:
        self._directory = Path(beside).parent / "templates"
        self._filters = filters

    def render(self, name: str, /, **values: object) -> str:
        return self._environment.get_template(f"{name}.jinja").render(values).strip()

    @cached_property
    def _environment(self) -> "Environment":
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        environment = Environment(
            loader=FileSystemLoader(self._directory),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.filters.update(self._filters)
        return environment
