"""Do the most extreme scores turn out the wrong way more often than milder ones?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, ndtri_exp

from governance.checks.check import Evidence, Probe
from governance.checks.tallies import Span, outcome_name, spans
from governance.config import Model
from governance.findings import Finding
from governance.stats import ranking, reversal
from governance.stats.movement import Signal
from governance.stats.reversal import Band
from governance.stats.tally import Tally
from governance.summaries.outcomes import as_logged, threshold_of
from governance.words import number, percent

_LEAST_ODDS = 1.5
_ENOUGH = 10  # of the rarer outcome
_WORTH_TELLING = math.log(0.01)


@dataclass(frozen=True)
class Direction:
    """Which way a score runs. Only a raw one may fall toward the positives; a probability that does is at fault."""

    model: Model
    sign: int

    @classmethod
    def of(cls, tally: Tally, model: Model) -> "Direction":
        return cls(model, -1 if model.score_kind == "raw" and ranking.auc(tally).value < 0.5 else 1)

    def rising(self, tally: Tally) -> Tally:
        return tally if self.sign > 0 else Tally(-tally.scores[::-1], tally.positives[::-1], tally.negatives[::-1])

    def logged(self, score: float) -> float:
        return as_logged(self.sign * score, self.model)

    def between(self, scores: tuple[float, float]) -> str:
        low, high = sorted(map(self.logged, scores))
        return f"from {number(low)} to {number(high)}"

    def beyond(self, band: Band) -> str:
        return f"{number(self.logged(band.edge))} and {'above' if band.high == (self.sign > 0) else 'below'}"

    @property
    def threshold(self) -> float | None:
        threshold = threshold_of(self.model)
        return None if threshold is None else self.sign * threshold


@dataclass(frozen=True)
class _Found:
    span: Span
    band: Band
    log_p: float  # corrected for every band and span that was tried


def probe(tally: Tally, evidence: Evidence) -> Probe:
    """The scan pools windows and corrects for itself, so the signal is its p-value as a normal score."""
    recent = list(spans(tally, evidence))
    direction = Direction.of(recent[-1].tally, evidence.model)
    recent = [replace(span, tally=direction.rising(span.tally)) for span in recent]
    tried = [(span, band) for span in recent for band in reversal.bands(span.tally)]
    found, longest = _strongest(tried, recent[0].tally), recent[-1]
    z = max(-float(ndtri_exp(found.log_p)), 0.0) if found else 0.0
    if found and found.log_p < _WORTH_TELLING:
        reason, n = " ".join(_told(found, direction)), found.span.tally.n
    else:
        reason, n = longest.told("neither end of the scores shows a reversal"), longest.tally.n
    enough = bool(tried) and min(longest.tally.n_positive, longest.tally.n_negative) >= _ENOUGH
    return Probe(
        Finding("variance", "rank_reversal", z, reason, n=n),
        Signal(z, 0.0, 1, 1.0),
        least=0.5,
        sides=(1,),
        enough=1 if enough else math.inf,
        anchored=True,
        spans=(1,),
        moves_like="rank_reversal",  # single windows of the reference cannot tell whether a pooled reversal is new
    )


def _strongest(tried: Sequence[tuple[Span, Band]], latest: Tally) -> _Found | None:
    large = [_Found(span, band, band.log_p()) for span, band in tried if _matters(band)]
    ends: dict[tuple[int, bool], _Found] = {}  # only the strongest band is wide enough to show a recovery
    for found in sorted(large, key=lambda found: found.log_p):
        ends.setdefault((found.span.windows, found.band.high), found)
    best = next((found for found in ends.values() if not _over(found.band, latest)), None)
    return replace(best, log_p=min(best.log_p + math.log(len(tried)), 0.0)) if best else None


def _matters(band: Band) -> bool:
    return band.rate * (1 - band.rest_rate) > _LEAST_ODDS * band.rest_rate * (1 - band.rate)


def _over(band: Band, latest: Tally) -> bool:
    """Whether the latest window is clearly back to normal, so that one bad window does not breach for a week."""
    part = latest.where(band.holds(latest.scores))
    surprises = part.n_negative if band.high else part.n_positive
    return surprises < part.n * (band.rate + band.rest_rate) / 2 and bool(bdtr(surprises, part.n, band.rate) < 0.001)


def _told(found: _Found, direction: Direction) -> Iterator[str]:
    band, model = found.band, direction.model
    outcome = outcome_name(model, positive=not band.high)
    chance = f"p = {number(math.exp(found.log_p), 1)}" if found.log_p > math.log(1e-9) else "p under 1e-09"
    yield found.span.told(
        f"the ranking reverses at scores of {direction.beyond(band)}, "
        f"which is {percent(band.n / found.span.tally.n)} of traffic"
    )
    yield (
        f"These should be the least likely to turn out {outcome}, yet {band.surprises:,} of {band.n:,} did "
        f"({percent(band.rate)}), against {percent(band.rest_rate)} in the rest of that half ({chance})."
    )
    if direction.threshold is not None:
        yield f"The threshold lies {'inside' if band.holds(np.array(direction.threshold)) else 'outside'} that range."
    yield f"The model understands least the events that turn out {outcome}: look for features that describe them."
