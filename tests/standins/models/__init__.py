"""A scripted model server that speaks Anthropic Messages, OpenAI Responses, Chat Completions and Gemini.

It refuses what the providers refuse, so a client that passes here sends well-formed conversations.
"""

from .script import Call, Drop, Refuse, Request, Say, Usage
from .standin import ModelStandIn

__all__ = ["Call", "Drop", "ModelStandIn", "Refuse", "Request", "Say", "Usage"]
