"""Passes on a model's text as it comes. What has been passed on can't be taken back."""

from collections.abc import Callable
from dataclasses import replace

from attractor.llm.model import Model, Request
from attractor.record.transcript import Reply


class Narrated:
    """A model whose replies make one text, with a blank line between two.

    It goes beneath whatever repeats a broken request, and holds back what a second try says again.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._begun = False
        self._told = ""
        """Of the reply that is under way."""

    async def close(self) -> None:
        """The model outlives the turn."""

    async def reply(self, request: Request) -> Reply:
        if (tell := request.on_text) is None:
            return await self._model.reply(request)
        heard = ""

        def hear(text: str) -> None:
            nonlocal heard
            heard += text
            self._advance(heard, tell)

        reply = await self._model.reply(replace(request, on_text=hear))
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
