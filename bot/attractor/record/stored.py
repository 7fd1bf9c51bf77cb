"""The base of every value that is written to disk."""

from typing import Any

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    """Fields left unset are left out of the stored form, so a released default must never change."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Tagged(Stored):
    """A member of a stored union. Its `kind` is always written."""

    def model_post_init(self, context: Any, /) -> None:
        self.model_fields_set.add("kind")
