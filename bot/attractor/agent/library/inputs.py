"""What a turn is given: checked, and in its stored form."""

from dataclasses import asdict
from functools import cache
from math import inf

from pydantic import TypeAdapter

from attractor.agent.library.errors import invalid
from attractor.agent.library.records import Budget, ConversationMessage, TextPart, TurnInput
from attractor.record.transcript import Message, Prompt, Reply, TurnBegun

_ROLES = ("system", "developer", "user", "assistant")


def checked(given: TurnInput | str, may_seed: bool) -> TurnInput:
    turn = TurnInput([TextPart(given)]) if isinstance(given, str) else given
    if not isinstance(turn, TurnInput):
        raise invalid("input", f"is a {type(given).__name__}", "Pass a TurnInput, or a string.")
    _check_parts("content", turn.content)
    if turn.history is not None and not may_seed:
        raise invalid("history", "can only begin an ephemeral session", "Create one, or leave history out.")
    for message in turn.history or ():
        if not (isinstance(message, ConversationMessage) and message.role in _ROLES):
            raise invalid(
                "history", "holds something else than a message", f"Use the roles {', '.join(_ROLES)}."
            )
        _check_parts("history", message.content)
    if not (texts_of(turn.content) or seed_of(turn)):
        raise invalid("content", "is empty", "Say what the agent should do.")
    if not (
        isinstance(budget := turn.budget, Budget)
        and all(type(cap) in (int, float) and 0 < cap < inf for cap in vars(budget).values())
        and budget.tokens % 1 == 0
    ):
        remedy = "Give a Budget whose caps are positive and finite, with a whole number of tokens."
        raise invalid("budget", "can't be used", remedy)
    return turn


def texts_of(parts: list[TextPart]) -> list[str]:
    """No provider takes a blank part, and no request can carry a lone surrogate."""
    return [part.text.encode(errors="replace").decode() for part in parts if part.text.strip()]


def seed_of(turn: TurnInput) -> list[Message]:
    seed: list[Message] = [
        Reply(text=text) if message.role == "assistant" else Prompt(text=text)
        for message in turn.history or ()
        for text in texts_of(message.content)
    ]
    ends_with_the_model = seed and isinstance(seed[-1], Reply) and not texts_of(turn.content)
    return [*seed, Prompt(text="Go on.")] if ends_with_the_model else seed


def stored(turn_id: str, turn: TurnInput) -> TurnBegun:
    return TurnBegun(id=turn_id, input=asdict(turn))


def of(begun: TurnBegun) -> TurnInput:
    return _adapter().validate_python(begun.input)


@cache
def _adapter() -> TypeAdapter[TurnInput]:
    return TypeAdapter(TurnInput)


def _check_parts(name: str, parts: object) -> None:
    if not (
        isinstance(parts, list) and all(isinstance(p, TextPart) and isinstance(p.text, str) for p in parts)
    ):
        raise invalid(name, "must be a list of TextPart", "Give [TextPart(text)]. Images are not supported.")
