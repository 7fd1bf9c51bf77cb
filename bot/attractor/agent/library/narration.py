"""Passes on a model's text as it comes. What has been passed on can't be taken back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from attractor.llm.model import Model, Request
from attractor.record.transcript import Reply


class Narration:
    """The replies of one turn as one text, with a blank line between two."""

    def __init__(self) -> None:
        self._begun = False
        self._told = ""
        """Of the reply that is under way."""

    async def of(self, model: Model, request: Request) -> Reply:
        """A second try at a broken reply is held back for as long as it says the same."""
        if (tell := request.on_text) is None:
            return await model.reply(request)
        heard = ""

        def hear(text: str) -> None:
            nonlocal heard
            heard += text
            self._advance(heard, tell)

        reply = await model.reply(replace(request, on_text=hear))
        if reply.text.startswith(heard):
            self._advance(reply.text, tell)
        self._told = ""
        return reply

    def _advance(self, text: str, tell: Callable[[str], None]) -> None:
        if self._told.startswith(text):
            return
        if self._told and text.startswith(self._told):
            tell(text[len(self._told) :])
        else:
            tell(f"\n\n{text}" if self._begun else text)
        self._begun, self._told = True, text


@dataclass(frozen=True)
class Narrated:
    """It goes beneath whatever repeats a broken request."""

    model: Model
    narration: Narration

    async def reply(self, request: Request) -> Reply:
        return await self.narration.of(self.model, request)

    async def close(self) -> None:
        """The model outlives the turn."""
