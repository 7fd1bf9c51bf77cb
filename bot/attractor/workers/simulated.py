"""What takes the place of every node that does work, in a simulation."""

from attractor.engine.nodes import Visit
from attractor.record.outcome import SUCCESS, Outcome


async def pretend(visit: Visit) -> Outcome:
    if visit.node.type == "codergen":
        visit.log("prompt.md", visit.text("prompt") or visit.text("label"))
        visit.log("response.md", "[Simulated. No model was called.]")
    return SUCCESS
