"""How much work to give compiled code, which has no clock, so that it is back on time."""

import time

LONGEST_SECONDS, SHORTEST_SECONDS = 0.1, 0.003
SHARE = 0.8  # of the time that is left
SLOWEST, FASTEST = 2.0, 1e8  # a second
MOST_GROWTH = 8  # at a time, since one quick stretch may be a fluke


class Pace:
    """It decides only where a chain pauses, which does not affect the samples."""

    def __init__(self) -> None:
        self.per_second = 20.0

    def work_before(self, deadline: float) -> int:
        """Stretches shorten as the deadline nears, so that threads which share one wait little for each other."""
        seconds = min(LONGEST_SECONDS, max(SHORTEST_SECONDS, SHARE * (deadline - time.monotonic())))
        return max(1, int(self.per_second * seconds))

    def learn(self, work: int, began: float) -> None:
        seen = work / max(time.monotonic() - began, 1e-9)
        self.per_second = max(SLOWEST, min(seen, MOST_GROWTH * self.per_second, FASTEST))
