"""How often a sender takes a step. On a busy host it takes fewer, and so its batches grow."""

QUICKEST = {"high": 0.025, "bulk": 0.05}  # seconds for which finished or new work goes unnoticed
SLOWEST = 5  # times that
GROWTH = 1.2  # each step, at most: one slow step is no shortage of CPU
STEP_COST = 25  # a step's round trips cost about as much as this many messages


class PollInterval:
    """In seconds between steps."""

    def __init__(self, priority: str) -> None:
        self.quickest = self.now = QUICKEST[priority]
        self.slowest = SLOWEST * self.quickest

    def hurry(self) -> None:
        self.now = self.quickest

    def adapt(self, seconds: float, messages: int) -> None:
        """To a step that took so long, so that its fixed cost gets a quarter of the time."""
        fixed_cost = seconds * STEP_COST / (STEP_COST + messages)
        self.now = max(self.quickest, min(4 * fixed_cost, self.now * GROWTH, self.slowest))
