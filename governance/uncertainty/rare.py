"""What balancing the classes does to a fit. Copies of a row add no information, but intervals take them as new."""

import numpy as np
from numpy.typing import ArrayLike

from governance.stats import calibration
from governance.stats.intervals import LEVEL
from governance.stats.tally import Tally
from governance.summaries.region import Resampled
from governance.uncertainty.logistic import Wald
from governance.uncertainty.method import examples


def compare_resampling(x: ArrayLike, y: ArrayLike, level: float = LEVEL, seed: int = 0) -> dict[str, Resampled]:
    """Fit the data as it is, with the rarer outcome drawn up to the other's count, and with the other cut down."""
    x, y = examples(x, y, level, binary=True)
    rng, design = np.random.default_rng(seed), np.column_stack([np.ones(y.size), x])
    rare, common = sorted((np.flatnonzero(y == 1), np.flatnonzero(y == 0)), key=len)

    def tried(rows: np.ndarray) -> Resampled:
        fit = Wald(x[rows], y[rows], level)
        intervals = fit.intervals(x)
        tally, variances = Tally.of(y, intervals.point), ((design @ fit.covariance) * design).sum(axis=1)
        return Resampled(
            rows=rows.size,
            positives=int(y[rows].sum()),
            errors=np.sqrt(fit.covariance.diagonal()),
            log_odds_error=float(np.sqrt(np.median(variances))),
            width_median=float(np.median(intervals.width)),
            mean_score=float(intervals.point.mean()),
            observed_expected=calibration.observed_expected(tally),
            brier=calibration.brier(tally).value,
        )

    return {
        "as it is": tried(np.arange(y.size)),
        "oversampled": tried(np.concatenate([common, rare, rng.choice(rare, common.size - rare.size)])),
        "undersampled": tried(np.concatenate([rare, rng.choice(common, rare.size, replace=False)])),
    }
