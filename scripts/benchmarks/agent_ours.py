"""The agent benchmark's run, through Attractor Bot's public API."""

import asyncio

from attractor import AgentOptions, create_agent


async def _run(model, task, directory, sessions):
    options = AgentOptions(
        model=model, approvals="allow", working_directory=directory, sessions_directory=sessions
    )
    async with await create_agent(options) as agent:
        return await (await agent.create_session()).run(task)


def run(*arguments):
    result = asyncio.run(_run(*arguments))
    if result.state != "success":
        raise SystemExit(f"The run ended with {result.error}.")
