"""Time the monitoring of logged intervals, and the fitting of Wald's and Venn-Abers intervals.

python benchmarks/uncertainty.py [--rows 1000000]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit

import governance
from governance.uncertainty import VennAbers, Wald

_FITTED, _FEATURES = 20_000, 20


def seconds(work: Callable[[], object]) -> np.ndarray:
    """Return the least wall time and the least processor time of three tries."""
    tries = []
    for _ in range(3):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        tries.append((time.perf_counter() - wall, time.process_time() - processor))
    return np.min(tries, axis=0)


def added(events: pd.DataFrame, spreads: dict[str, str], **settings: object) -> np.ndarray:
    """Time a whole check against a reference a tenth as large, with the intervals and without."""
    plain, logged = events[["score", "label"]], events[["score", "label", *spreads.values()]]
    check = partial(governance.check, score="score", label="label", **settings)
    size = len(events) // 10
    return seconds(lambda: check(logged, logged[:size], **spreads)) - seconds(lambda: check(plain, plain[:size]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    n, rng = parser.parse_args().rows, np.random.default_rng(0)
    x, sd = rng.normal(size=(n, _FEATURES)), rng.gamma(4, 0.1, n)
    signal = x[:, :4].sum(axis=1) / 2 - 1
    score, y = expit(signal), (rng.random(n) < expit(signal)).astype(float)
    binary = pd.DataFrame({"score": score, "label": y, "lower": expit(signal - sd), "upper": expit(signal + sd)})
    outcome = signal + sd * rng.normal(size=n)
    numeric = pd.DataFrame({"score": signal, "label": outcome, "lower": signal - 2 * sd, "upper": signal + 2 * sd})
    bounds, regression = {"lower": "lower", "upper": "upper"}, {"task": "regression", "level": 0.95, "threshold": 0}
    timings = {
        "Logged bounds for a probability add": lambda: added(binary, bounds, threshold=0.5),
        "Logged bounds for an outcome add": lambda: added(numeric, bounds, **regression),
        "Logged SDs for an outcome add": lambda: added(numeric.assign(sd=sd), {"std": "sd"}, **regression),
        f"Wald, {_FEATURES} features": lambda: seconds(lambda: Wald(x[:_FITTED], y[:_FITTED]).intervals(x)),
        "Venn-Abers": lambda: seconds(lambda: VennAbers(score[: 10 * _FITTED], y[: 10 * _FITTED]).intervals(score)),
    }
    for name, timing in timings.items():
        print("{:<40}{:6.2f} s {:6.2f} s of processor time".format(name, *timing()), flush=True)


if __name__ == "__main__":
    main()
