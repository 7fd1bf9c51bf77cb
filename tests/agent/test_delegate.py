import asyncio

from attractor.agent import ApprovalResponse
from attractor.agent.delegate import MAX_TURNS
from tests.agent.hosts import call, declared, synchronous
from tests.standins.models import Say


def by_prompt(host, **scripts):
    def reply(request):
        turns = scripts[request.prompt.rstrip(".")]
        turn = turns[min(request.turn, len(turns) - 1)]
        return Say(calls=turn) if isinstance(turn, list) else Say(turn)

    return [reply] * 200


@synchronous
async def test_the_delegates_of_one_reply_run_together_under_the_same_approvals_and_usage(host):
    both, approved = asyncio.Barrier(2), []

    async def meet(arguments, context):
        await both.wait()
        return "Met."

    async def approve(request):
        approved.append(request.name)
        return ApprovalResponse("allow")

    script = by_prompt(
        host,
        Go=[[call("delegate", instruction="A"), call("delegate", instruction="B")], "Both done."],
        A=[[call("meet")], "A is done."],
        B=[[call("meet")], "B is done."],
    )
    seen = await host.turn(*script, tools=["delegate", declared("meet", meet)], approvals=approve)
    assert (host.models.requests[-1].results, seen.text) == (["A is done.", "B is done."], "Both done.")
    assert approved == ["delegate", "delegate", "meet", "meet"]
    assert seen.result.usage.entries[0].tokens_in == sum(one.usage.input for one in host.models.requests)


@synchronous
async def test_a_delegate_has_its_parents_tools_or_fewer_and_cannot_delegate(host):
    narrow, wide = (call("delegate", instruction="A", tools=tools) for tools in (["read_file"], ["bash"]))
    tries = [call("write_file", path="a", content=""), call("delegate", instruction="B")]
    script = by_prompt(host, Go=[[narrow, wide], "Done."], A=[tries, "I could not."])
    await host.turn(*script, tools=["read_file", "write_file", "delegate"])
    _, _, child, parent = host.models.requests
    assert (child.tools, (host.directory / "a").exists()) == (["read_file"], False)
    assert all("There is no tool" in result for result in child.results)
    assert parent.results == ["I could not.", "A delegate's tools must be among read_file, write_file."]


@synchronous
async def test_a_delegate_that_never_ends_is_stopped_and_its_parent_is_told(host):
    script = by_prompt(host, Go=[[call("delegate", instruction="A")], "Done."], A=[[call("fly")]])
    seen = await host.turn(*script, tools=["delegate"])
    assert (len(host.models.requests), seen.result.state) == (MAX_TURNS + 2, "success")
    assert "did not finish" in host.results[-1]


@synchronous
async def test_cancelling_a_delegates_call_ends_the_whole_turn(host):
    async def approve(request):
        return ApprovalResponse("allow" if request.name == "delegate" else "cancel")

    script = by_prompt(host, Go=[[call("delegate", instruction="A")]], A=[[call("read_file", path="a")]])
    seen = await host.turn(*script, tools=["read_file", "delegate"], approvals=approve)
    assert (seen.code, len(host.models.requests)) == ("approval_cancelled", 2)
