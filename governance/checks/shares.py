"""Probes for the commonest question: is this share of events what it was in the reference?"""

from typing import NamedTuple

from governance.checks.check import estimated
from governance.findings import Finding
from governance.stats.movement import Signal
from governance.stats.proportions import share
from governance.words import percent


class Part(NamedTuple):
    """So many events, of so many."""

    hits: float
    n: float

    @property
    def share(self) -> float:
        return self.hits / self.n


def described(check: str, metric: str, column: str | None, now: Part, then: Part | None, what: str) -> Finding:
    """Make a finding that reads "12% of events `what`, against 3% in the reference"."""
    against = f", against {percent(then.share)} in the reference" if then else ""
    some = f"{percent(now.share).capitalize()} of events" if now.hits else "No events"
    reason = f"{some} {what}{against}."
    return estimated(check, metric, share(int(now.hits), int(now.n)), reason, column)


def compared(now: Part, then: Part | None) -> Signal:
    """Without a reference the share should be nil."""
    if then is None:
        return Signal(now.share, 0.0, now.n, share=True)
    return Signal(now.share, then.share, now.n, reference_n=then.n, share=True)


def least_change(then: Part | None, floor: float, ceiling: float = 0.1) -> float:
    """The change in a share that moves its odds by about half, within bounds."""
    return min(max(0.4 * then.share * (1 - then.share) if then else 0, floor), ceiling)
