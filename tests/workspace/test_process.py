import asyncio

import pytest

from attractor.workspace.process import both


def test_when_one_of_two_fails_the_other_is_not_left_at_work():
    ended = []

    async def fail():
        raise OSError("full")

    async def work():
        await asyncio.sleep(0.01)
        ended.append(True)

    with pytest.raises(OSError, match="full"):
        asyncio.run(both(fail(), work()))
    assert ended == [True]
