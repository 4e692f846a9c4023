"""How often a sender polls. On a busy host it polls less often, so its batches grow."""

QUICKEST = {"high": 0.025, "bulk": 0.05}  # seconds before finished or new work is noticed
SLOWEST = 5  # as a multiple of the quickest interval
GROWTH = 1.2  # the most it grows in a step, since one slow step does not prove that CPU is short
STEP_COST = 25  # a step's round trips cost about as much as this many messages


class PollInterval:
    """The seconds between steps of the send loop."""

    def __init__(self, priority: str) -> None:
        self.quickest = self.now = QUICKEST[priority]
        self.slowest = SLOWEST * self.quickest

    def hurry(self) -> None:
        self.now = self.quickest

    def adapt(self, seconds: float, messages: int) -> None:
        """Given a step's duration, set the interval to four times the step's fixed cost."""
        fixed_cost = seconds * STEP_COST / (STEP_COST + messages)
        self.now = max(self.quickest, min(4 * fixed_cost, self.now * GROWTH, self.slowest))
