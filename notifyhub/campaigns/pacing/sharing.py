"""How many deliveries each campaign may release in one step. Arithmetic only.

A stream is a run's deliveries on one queue, for one region, that wait for the same provider or for
none. Three things bound it: its rates, how much of each rate already waits on that queue, and what
the queue's workers have been taking.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

# In seconds:
STEP = 0.1
LONG_STEP = 0.4
AHEAD = 1.0  # the most work that may be released and not yet claimed
BURST = 0.5  # how much of a rate can be made up after a late step
# In deliveries on one queue:
LEAST_AHEAD = 25  # the initial window; it doubles each time the workers empty the queue
MOST_AHEAD = 10_000


@dataclass(frozen=True)
class Stream:
    campaign: str
    run: int
    queue: str
    region: str
    rates: Mapping[str, float] = field(compare=False)  # by the name of each limit that it is under
    blocked_by: str = ""

    @property
    def name(self) -> str:
        return f"{self.run} {self.queue} {self.region} {self.blocked_by}"


@dataclass
class Memory:
    """The state that one step passes to the next."""

    at: float = 0.0
    tokens: dict[str, float] = field(default_factory=dict)  # by limit
    taken: dict[str, float] = field(default_factory=dict)  # by queue, in about the last second
    ahead: dict[str, int] = field(default_factory=dict)  # by queue
    turns: list[str] = field(default_factory=list)  # campaigns and streams, last served last
    pause: float = STEP  # until the next step, which costs as much as sending twenty messages


class Step:
    def __init__(
        self, memory: Memory, now: float, streams: Sequence[Stream], ahead: Mapping[Stream, int]
    ) -> None:
        self._now = max(now, memory.at)  # another host's clock may be behind
        elapsed = self._now - memory.at
        self._ahead: Counter[str] = Counter()
        self._ahead_of_limit: Counter[tuple[str, str]] = Counter()
        self._tokens: dict[str, float] = {}
        for stream in streams:
            self._note_ahead(stream, ahead.get(stream, 0))
            for limit, rate in stream.rates.items():
                kept = memory.tokens.get(limit)
                tokens = 1 + rate * STEP if kept is None else kept + rate * elapsed
                self._tokens[limit] = min(tokens, 1 + rate * BURST)
        fading = math.exp(-elapsed / AHEAD)
        self._taken = {
            queue: memory.taken.get(queue, 0) * fading + max(0, memory.ahead.get(queue, 0) - left)
            for queue, left in self._ahead.items()
        }
        self._left = Counter(self._ahead)
        names = {name for stream in streams for name in (stream.campaign, stream.name)}
        self._turns = {name: turn for turn, name in enumerate(memory.turns) if name in names}
        self._last_turn = len(memory.turns)

    @property
    def memory(self) -> Memory:
        turns = sorted(self._turns, key=self._turn)
        # If a third of what was released is still unclaimed, the workers will not run out soon.
        stocked = [3 * self._left[queue] >= ahead for queue, ahead in self._ahead.items() if ahead]
        pause = LONG_STEP if stocked and all(stocked) else STEP
        return Memory(self._now, self._tokens, self._taken, dict(self._ahead), turns, pause)

    def room(self, stream: Stream) -> int:
        window = min(max(self._taken[stream.queue], LEAST_AHEAD), MOST_AHEAD)
        bounds = [window - self._ahead[stream.queue]]
        for limit, rate in stream.rates.items():
            waiting = self._ahead_of_limit[limit, stream.queue]
            bounds += [self._tokens[limit], math.ceil(rate * AHEAD) - waiting]
        return max(0, int(min(bounds)))

    def share(self, due: Mapping[Stream, int]) -> Counter[Stream]:
        """Grant equal portions in rounds, starting with the campaign that has waited longest.

        What one campaign cannot use is left to the others.
        """
        granted: Counter[Stream] = Counter()
        while rooms := {s: n for s in due if (n := min(self.room(s), due[s] - granted[s]))}:
            portion = max(1, min(rooms.values()) // len(rooms))
            by_campaign = defaultdict(list)
            for stream in rooms:
                by_campaign[stream.campaign].append(stream)
            for campaign in sorted(by_campaign, key=self._turn):
                stream = min(by_campaign[campaign], key=lambda one: self._turn(one.name))
                if amount := min(portion, self.room(stream)):
                    granted[stream] += amount
                    self._spend(stream, amount)
        return granted

    def correct(self, stream: Stream, amount: int) -> None:
        """Charge more than was granted, or less: a person's deliveries are released together."""
        self._note_ahead(stream, amount)
        for limit in stream.rates:
            self._tokens[limit] -= amount

    def _turn(self, name: str) -> int:
        return self._turns.get(name, -1)

    def _spend(self, stream: Stream, amount: int) -> None:
        self.correct(stream, amount)
        self._last_turn += 1
        self._turns[stream.campaign] = self._turns[stream.name] = self._last_turn

    def _note_ahead(self, stream: Stream, amount: int) -> None:
        self._ahead[stream.queue] += amount
        for limit in stream.rates:
            self._ahead_of_limit[limit, stream.queue] += amount
