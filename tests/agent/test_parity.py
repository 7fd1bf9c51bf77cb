"""The agent specification's parity matrix (9.12): fifteen rows for each provider, at the wire."""

import json

import pytest

from attractor.agent import TextPart, TurnInput
from tests.agent.hosts import MODELS, call, declared, synchronous, watch
from tests.standins.models import Say

pytestmark = pytest.mark.parametrize("provider", MODELS)


def edit(provider, path, old, new):
    """As the provider's models write it."""
    if provider != "openai":
        return call("edit_file", path=path, old_string=old, new_string=new)
    return call(
        "apply_patch", patch=f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch"
    )


@synchronous
async def test_a_file_is_created(host, provider):
    seen = await host.turn([call("write_file", path="hello.py", content="print('hi')\n")], provider=provider)
    assert (seen.result.state, seen.text, host.read("hello.py")) == ("success", "Done.", "print('hi')\n")


@synchronous
async def test_a_file_is_read_and_then_edited(host, provider):
    host.add("a.py", "x = 1\n")
    await host.turn(
        [call("read_file", path="a.py")], [edit(provider, "a.py", "x = 1", "x = 2")], provider=provider
    )
    assert ("x = 1" in host.results[0], host.read("a.py")) == (True, "x = 2\n")


@synchronous
async def test_several_files_are_edited_over_the_turns_of_one_session(host, provider):
    session = await host.session(provider)
    for name in "ab":
        host.add(name, "old\n")
        host.script([edit(provider, name, "old", f"new {name}")])
        await session.run(f"Change {name}.")
    assert (host.read("a"), host.read("b"), host.models.requests[-1].turn) == ("new a\n", "new b\n", 3)


@synchronous
async def test_a_command_runs(host, provider):
    await host.turn([call("bash", command="echo $((6 * 7)) | tee answer")], provider=provider)
    assert host.results[0].strip() == host.read("answer").strip() == "42"


@synchronous
async def test_a_command_that_takes_too_long_is_killed_and_the_turn_goes_on(host, provider):
    seen = await host.turn([call("bash", command="sleep 600", timeout_seconds=1)], provider=provider)
    assert (seen.outcomes, seen.text) == (["failed"], "Done.")
    assert "after 1 s" in host.results[0]


@synchronous
async def test_files_are_found_by_name_and_by_content(host, provider):
    host.add("src/a.py", "needle\n")
    host.add("src/b.txt", "hay\n")
    await host.turn([call("glob", pattern="*.txt"), call("grep", pattern="ne+dle")], provider=provider)
    assert host.results == ["src/b.txt", "src/a.py:1:needle"]


@synchronous
async def test_an_edit_follows_from_what_was_read_and_the_reasoning_is_carried_along(host, provider):
    host.add("a", "20\n")

    def doubled(request):
        number = int(request.results[0].split()[-1])
        return Say(calls=[edit(provider, "a", str(number), str(2 * number))], thinking="Twice that.")

    seen = await host.turn(
        Say(calls=[call("read_file", path="a")], thinking="Look first."), doubled, provider=provider
    )
    assert (host.read("a"), seen.result.state) == ("40\n", "success")
    signed = {"anthropic": '"signature"', "openai": '"encrypted_content"', "gemini": '"thoughtSignature"'}
    assert json.dumps(host.models.requests[-1].body).count(signed[provider]) == 2


@synchronous
async def test_long_output_is_cut_for_the_model_and_whole_in_the_event_and_in_a_file(host, provider):
    host.add("long", text := "".join(f"line {number}\n" for number in range(9_000)))

    def middle(request):
        path = request.results[0].partition("All of it is in ")[2].partition("]")[0]
        return [call("read_file", path=path, offset=4_501, limit=1)]

    seen = await host.turn([call("bash", command="cat long")], middle, provider=provider)
    cut, rest = host.results
    assert ("line 0\n" in cut, "line 8999" in cut, "line 4500" in cut) == (True, True, False)
    assert (seen.resolutions[0].content, "line 4500" in rest) == (text, True)


@synchronous
async def test_reads_run_together_and_a_write_keeps_its_place(host, provider):
    host.add("a", "old\n")
    read, search = call("read_file", path="a"), call("grep", pattern="old")
    seen = await host.turn([search, read, edit(provider, "a", "old", "new"), read], provider=provider)
    order = [event.type[5:] for event in seen.events if event.type.startswith("tool_")]
    assert order == ["call", "call", "result", "result", "call", "result", "call", "result"]
    assert [host.results[number][-3:] for number in (0, 1, 3)] == ["old", "old", "new"]


@synchronous
async def test_steering_reaches_the_model_before_its_next_reply(host, provider):
    async def wait(arguments, context):
        session.steer("Use tabs.")
        return "Waited."

    host.script([call("wait")])
    session = await host.session(provider, tools=[declared("wait", wait)])
    seen = await watch(await session.start_turn("Go."))
    assert (host.results, host.models.requests[1].latest, seen.progress) == (
        ["Waited."],
        "Use tabs.",
        ["steering"],
    )


@synchronous
async def test_the_effort_can_change_from_turn_to_turn(host, provider):
    session = await host.session(provider, tools=[])
    for effort in (None, "high", None):
        await session.run(TurnInput([TextPart("Go.")], reasoning_effort=effort))
    bodies = [json.dumps(request.body).lower() for request in host.models.requests]
    assert [('"medium"' in body, '"high"' in body) for body in bodies] == [
        (True, False),
        (False, True),
        (True, False),
    ]


@synchronous
async def test_a_delegate_works_in_the_same_files_and_reports(host, provider):
    seen = await host.turn(
        [call("delegate", instruction="Write b.")],
        [call("write_file", path="b", content="by the delegate")],
        Say("I wrote b."),
        provider=provider,
    )
    _, child, _, parent = host.models.requests
    assert (child.prompt, child.turn, "delegate" in child.tools) == ("Write b.", 0, False)
    assert (parent.results, parent.turn, host.read("b"), seen.text) == (
        ["I wrote b."],
        1,
        "by the delegate",
        "Done.",
    )


@synchronous
async def test_a_model_that_repeats_itself_is_warned(host, provider):
    host.add("a", "a\n")
    seen = await host.turn(
        *[[call("read_file", path="a"), call("read_file", path="b")]] * 5, provider=provider
    )
    warned = ["another approach" in request.latest for request in host.models.requests]
    assert (warned, seen.progress) == ([False] * 5 + [True], ["loop_detected"])


@synchronous
async def test_a_failed_call_is_explained_and_tried_again(host, provider):
    host.add("a", "colour\n")
    seen = await host.turn(
        [edit(provider, "a", "color", "hue")], [edit(provider, "a", "colour", "hue")], provider=provider
    )
    assert (seen.outcomes, host.read("a"), "colour" in host.results[0]) == (
        ["failed", "completed"],
        "hue\n",
        True,
    )


@synchronous
async def test_each_family_is_offered_the_edit_tool_that_it_knows(host, provider):
    host.add("a", b"one\r\ntwo\r\n")
    await host.turn([own := edit(provider, "a", "two", "2")], provider=provider)
    request = host.models.requests[0]
    assert {"edit_file", "apply_patch"} & set(request.tools) == {own.name}
    assert (host.directory / "a").read_bytes() == b"one\r\n2\r\n"
    assert f"killed after {120 if provider == 'anthropic' else 60} s" in request.system
