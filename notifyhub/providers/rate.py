"""A token bucket in Redis, shared by all workers, with a reserve that bulk traffic cannot take."""

from notifyhub.core.broker import BrokerAway, redis_client

# Redis's own clock, so that workers on hosts whose clocks differ agree.
# A negative `wanted` puts tokens back.
TAKE = """
local rate, size, reserve, wanted = unpack(ARGV)
local clock = redis.call('TIME')
local now = clock[1] + clock[2] / 1e6
local tokens, at = unpack(redis.call('HMGET', KEYS[1], 'tokens', 'at'))
tokens = math.min(tonumber(size), (tokens or size) + math.max(0, now - (at or now)) * rate)
local taken = math.min(tonumber(wanted), math.max(0, math.floor(tokens - reserve)))
redis.call('HSET', KEYS[1], 'tokens', tokens - taken, 'at', string.format('%.6f', now))
redis.call('EXPIRE', KEYS[1], math.ceil(size / rate) + 1)
return taken
"""
# In seconds of traffic. Small, so that no second sees much more than the rate.
RESERVE = 0.03
BURST = 0.1


def take(name: str, rate: float, wanted: int, *, urgent: bool) -> int:
    """Up to `wanted` tokens. Without Redis there are none: the limit must never be exceeded.

    Urgent traffic may empty the bucket, so while any of it waits, bulk traffic gets nothing.
    """
    reserve = max(1.0, rate * RESERVE)
    size = reserve + 1 + rate * BURST
    try:
        with redis_client() as redis:
            floor = 0 if urgent else reserve
            return int(redis.eval(TAKE, 1, f"notifyhub:rate:{name}", rate, size, floor, wanted))
    except BrokerAway:
        return 0


def give_back(name: str, rate: float, tokens: int) -> None:
    if tokens:
        take(name, rate, -tokens, urgent=True)
