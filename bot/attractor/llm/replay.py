"""A model that gives the replies of an earlier run."""

from pathlib import Path

from attractor.llm.model import Request
from attractor.record.faults import Fault
from attractor.record.transcript import FILE_NAME, Reply, read_transcript
from attractor.record.usage import Usage


class Replay:
    def __init__(self, steps: Path) -> None:
        """`steps` is laid out like that directory of a run: one transcript under each step's path."""
        self._steps = steps

    async def close(self) -> None:
        """It holds nothing open."""

    async def reply(self, request: Request) -> Reply:
        recorded: list[Reply] = []
        step = request.step
        while step:  # a conversation may have begun in earlier steps
            opening, messages = read_transcript(self._steps / step / request.delegate / FILE_NAME)
            recorded[:0] = (message for message in messages if isinstance(message, Reply))
            step = opening.continues if opening else ""
        turn = sum(isinstance(message, Reply) for message in request.messages)
        if turn >= len(recorded):
            raise Fault(f"{request.step} has no recorded reply {turn + 1}. Run it with a model instead.")
        return recorded[turn].model_copy(update={"usage": Usage()})
