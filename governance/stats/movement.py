"""How far a statistic moves between windows when nothing is wrong, and the limits that follow.

A window's value is its expected value, plus a calendar effect, plus an autocorrelated window effect, plus
sampling noise. The reference tells the size of the first three; the window's own size tells the last.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import chdtri, nbdtrik, ndtri

from governance.stats.base import Counts, Floats
from governance.stats.spells import spell, twice_seen

FEWEST_WINDOWS = 8
SPANS = (1, 3, 7)  # the numbers of windows that a signal is usually pooled over
_MARGIN = 1.5  # times what the reference did twice
_LEAST_PERSISTENCE = 0.5  # a few dozen windows cannot show that window effects are independent, and few real ones are


@dataclass(frozen=True)
class Signal:
    """A mean over a window's events, beside what it should be."""

    value: float
    expected: float
    n: float
    variance: float | None = None  # of one event's contribution; None for a plain share, where it is p (1 - p)
    reference_n: float = math.inf  # how many events `expected` was estimated from
    share: bool = False  # a count over n, whose tail is not normal when the count is small
    strain: float = 0.0  # once judged: how far out it is, as a multiple of its limit
    age: int = 0  # once it has breached: how many windows the change has lasted, this one included

    @property
    def deviation(self) -> float:
        return self.value - self.expected

    @property
    def rate(self) -> float:
        """An expected share, moved off 0 and 1 by Jeffreys's half event."""
        half = 0.5 / min(self.reference_n, 1e9)
        return (min(max(self.expected, 0), 1) + half) / (1 + 2 * half)

    @property
    def unit_variance(self) -> float:
        return (rate := self.rate) * (1 - rate) if self.variance is None else self.variance


@dataclass(frozen=True)
class Movement:
    variance: float  # of the window effect
    persistence: float = _LEAST_PERSISTENCE  # its correlation from one window to the next
    windows: int = 0  # that this was learned from
    offset: float = 0.0  # the usual deviation
    cycle: str | None = None
    offsets: dict[int, float] = field(default_factory=dict)  # the usual deviation at each place in the cycle
    lowest: float = 0.0  # the least deviation of an ordinary window
    records: dict[int, tuple[float, float]] = field(default_factory=dict)  # by span: how far down and up it went twice
    clumping: float = 0.0  # for a share whose events come in spells, the correlation of two events in one window

    @classmethod
    def assumed(cls, least: float) -> "Movement":
        """For want of a long enough reference: movement that seldom reaches the least effect that matters."""
        return cls((least / 4) ** 2)

    def usual(self, seasons: Mapping[str, int]) -> float:
        return self.offsets.get(seasons.get(self.cycle or "", -1), self.offset)

    def over(self, span: int) -> float:
        """The variance of the mean window effect over a span, and of the reference's estimate of its centre."""
        return self.variance * self._left(span)

    def reach(self, signal: Signal, span: int, alpha: float, side: int) -> float:
        """How far a signal that is pooled over a span strays to one side with probability `alpha`."""
        reaches = [reach(signal, self.over(span), alpha, side)]
        if known := max((each for each in self.records if each <= span), default=0):
            reaches.append(_MARGIN * self.records[known][side > 0] * math.sqrt(known / span))
        if side > 0 and self.clumping:
            reaches.append(spell(signal.rate, self.clumping * self._left(span), span, alpha))
        return max(reaches)

    def _left(self, span: int) -> float:
        own = _variance_of_mean(span, self.persistence)
        if not self.windows:
            return own
        seasonal = max(len(self.offsets) - 1, 0) / self.windows / span
        return own + _variance_of_mean(self.windows, self.persistence) + seasonal


def learn(signals: Sequence[Signal], cycles: Mapping[str, Counts], least: float) -> Movement | None:
    """Learn from a reference's windows, in order. `cycles` gives each window's place in each calendar cycle.

    The variance is a 95% upper bound on the moment estimate of random-effects meta-analysis. The part of that
    bound which only reflects sampling noise is capped by `least`, or a short reference would blind the check.
    """
    if len(signals) < FEWEST_WINDOWS:
        return None
    deviations = np.array([signal.deviation for signal in signals])
    noise = np.array([signal.unit_variance / signal.n for signal in signals]) + (least / 1_000) ** 2
    kept = _ordinary(deviations, noise)
    deviations, noise = deviations[kept], noise[kept]
    weights = 1 / (noise + max(float(deviations.var() - noise.mean()), 0.0))
    weights /= float(weights.sum())

    fits = [_Fit.of(deviations, weights, None, np.zeros(deviations.size, np.int64))]
    fits += [_Fit.of(deviations, weights, name, places[kept]) for name, places in cycles.items()]
    fit = min(fits, key=lambda fit: fit.bic(floor=float(weights @ noise) / 2))
    spare = deviations.size - len(fit.means)
    spread, sampling = fit.spread * deviations.size / spare, float(weights @ noise)
    estimate = max(spread - sampling, 0)

    lagged = float(fit.residuals[1:] @ fit.residuals[:-1] / max(float(fit.residuals @ fit.residuals), 1e-300))
    lagged = min(max(lagged + (1 + 3 * lagged) / spare, 0), 0.95)  # Kendall's correction of its bias
    persistence = min(max(lagged * spread / max(estimate, spread / 2, 1e-300), _LEAST_PERSISTENCE), 0.95)
    freedom = max(spare * (1 - lagged**2) / (1 + lagged**2), 4)
    bound = freedom / float(chdtri(freedom, 0.95)) / (1 - _variance_of_mean(deviations.size, lagged) / 2)
    variance = min(max(spread * bound - sampling, 0), estimate * bound + (least / 3) ** 2)
    offsets = fit.means if fit.cycle else {}
    usual, lowest = float(weights @ deviations), float(deviations.min())
    movement = Movement(variance, persistence, deviations.size, usual, fit.cycle, offsets, lowest)
    return replace(movement, records=_records(signals, cycles, movement))


def _records(
    signals: Sequence[Signal], cycles: Mapping[str, Counts], usual: Movement
) -> dict[int, tuple[float, float]]:
    """A window that is smaller than most counts for less, since sampling alone takes it further."""
    places = cycles[usual.cycle].tolist() if usual.cycle else [-1] * len(signals)
    residuals = [each.deviation - usual.offsets.get(at, usual.offset) for each, at in zip(signals, places, strict=True)]
    sizes = np.array([signal.n for signal in signals])
    scaled = np.array(residuals) * np.sqrt(np.minimum(sizes / np.median(sizes), 1))
    return {span: twice_seen(scaled, span) for span in SPANS}


def pooled(signals: Sequence[Signal]) -> Signal:
    """Merge the signals of several windows, weighing each by its size."""
    n = value = expected = variance = 0.0
    for signal in signals:
        n += signal.n
        value += signal.n * signal.value
        expected += signal.n * signal.expected
        variance += signal.n * signal.unit_variance
    return Signal(value / n, expected / n, n, variance / n, signals[-1].reference_n, signals[-1].share)


def duration(signals: Sequence[Signal | None], level: float) -> int:
    """Count the windows, from the latest back, since the deviation passed `level` and on balance stayed past it.

    This is the CUSUM estimate of a change point. None stands for a window without events.
    """
    gains = [signal.n * (signal.deviation / level - 1) if signal else 0.0 for signal in signals]
    return int(np.argmax(np.cumsum(gains))) + 1


def reach(signal: Signal, between: float, alpha: float, side: int) -> float:
    """How far the value strays to one side (1 or -1) of its expectation with probability `alpha`.

    `between` is the variance of the window effect. A share's tail is that of a negative binomial count: Poisson
    sampling around a gamma-distributed rate, in units that give it the binomial's variance.
    """
    unit, z = signal.unit_variance, -float(ndtri(alpha))
    normal = z * math.sqrt(unit / signal.n + unit / signal.reference_n + between)
    if not signal.share or unit <= 0:
        return normal
    rate = signal.rate if side > 0 else 1 - signal.rate
    if rate > 0.5:
        return normal + 0.5 / signal.n
    # Past this a gamma rate has so long a tail that a share which is usually nil could never breach.
    skewed = min(between, (rate / 3) ** 2)
    step = unit / rate / signal.n
    mean = rate / step
    shape = 1 / max((skewed + unit / signal.reference_n) / rate**2, 1e-6 / max(mean, 1))
    count = float(nbdtrik(1 - alpha, shape, shape / (shape + mean))) + 1
    counted = math.hypot(count * step - rate, z * math.sqrt(between - skewed))
    return max(normal, counted) + side * (signal.rate - signal.expected)


@dataclass(frozen=True)
class _Fit:
    """The deviations' means at each place of one cycle, and what they leave unexplained."""

    cycle: str | None
    means: dict[int, float]
    residuals: Floats
    spread: float

    @classmethod
    def of(cls, deviations: Floats, weights: Floats, cycle: str | None, places: Counts) -> "_Fit":
        seen = np.bincount(places)
        means = np.bincount(places, weights * deviations) / np.maximum(np.bincount(places, weights), 1e-300)
        residuals = deviations - means[places]
        spread = float(weights @ residuals**2) if 1 not in seen else math.inf
        return cls(cycle, {int(place): float(means[place]) for place in np.flatnonzero(seen)}, residuals, spread)

    def bic(self, floor: float) -> float:
        size = self.residuals.size
        return size * math.log(max(self.spread, floor)) + len(self.means) * math.log(size)


def _ordinary(deviations: Floats, noise: Floats) -> np.ndarray:
    """Mark the windows to learn from: all but the odd one in twenty that is wildly out, like a day of NULLs."""
    distance = np.abs(deviations - np.median(deviations))
    distance /= np.sqrt((1.4826 * float(np.median(distance))) ** 2 + noise)
    spared = np.sort(distance)[-1 - max(deviations.size // 20, 1)]
    return np.asarray(distance <= max(6, 2 * spared))


def _variance_of_mean(size: int, correlation: float) -> float:
    """Of `size` consecutive terms of an AR(1) series with unit variance."""
    r = correlation
    return ((1 + r) / (1 - r) - 2 * r * (1 - r**size) / (size * (1 - r) ** 2)) / size
