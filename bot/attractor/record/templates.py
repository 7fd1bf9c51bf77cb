"""Prompts and comments are Jinja templates, in a `templates` directory beside the code that fills them."""

from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


class Templates:
    def __init__(self, beside: str, **filters: Callable[..., object]) -> None:
        self._environment = Environment(
            loader=FileSystemLoader(Path(beside).parent / "templates"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._environment.filters.update(filters)

    def render(self, name: str, /, **values: object) -> str:
        return self._environment.get_template(f"{name}.jinja").render(values).strip()
