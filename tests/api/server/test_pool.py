import asyncio
from threading import Event

from notifyhub.api.server.pool import FairPool


def test_bulk_work_gives_way_to_single_calls_but_not_for_ever():
    order, may_end = [], Event()

    def single():
        may_end.wait(60)
        order.append("single")

    async def scenario():
        singles = FairPool(1)
        bulk = FairPool(2, after=singles)
        waiting = asyncio.gather(
            singles.run("a", single), bulk.run("a", lambda: order.append("patient"), 600)
        )
        await bulk.run("b", lambda: order.append("fail_fast"), 0.05)
        may_end.set()
        await waiting

    asyncio.run(scenario())

    assert order == ["fail_fast", "single", "patient"]
