"""Measure how often each way of fitting intervals holds the truth, as the configuration sets it up.

python benchmarks/interval_coverage.py [--repeats 50]
"""

import argparse

import numpy as np
import pyarrow as pa
from scipy.special import expit, softmax

from governance.config import Model
from governance.config.uncertainty import METHODS
from governance.uncertainty.configured import Fitted

LEVEL = 0.9
ROWS, SPARSE_ROWS, NEW_ROWS = 500, 5_000, 500
WORLDS = ("linear", "curved")
_CLASSES = ("a", "b", "c")


def simulate(task: str, world: str, n: int, rng: np.random.Generator) -> tuple[pa.Table, dict[str, np.ndarray]]:
    """Return events, and the truth about each. In the curved world, noise grows with the first feature too."""
    x, z = rng.normal(size=(2, n))
    signal = -0.5 + x - 0.7 * z + (np.sin(2 * x) + 0.4 * z**2 if world == "curved" else 0)
    if task == "multiclass":
        chances = softmax([signal, -signal, z], axis=0)
        label = (rng.random(n) > chances.cumsum(axis=0)[:-1]).sum(axis=0)
        scores = dict(zip(_CLASSES, chances, strict=True))
        return pa.table({"x": x, "z": z, "label": np.array(_CLASSES)[label], **scores}), {"class": label}
    if task == "binary":
        score = expit(signal)
        label = (rng.random(n) < score).astype(float)
    else:
        score = signal
        label = signal + rng.normal(size=n) * (0.3 + abs(x) if world == "curved" else 1)
    truths = {"probability": score, "mean": score, "outcome": label}
    return pa.table({"x": x, "z": z, "score": score, "label": label}), truths


def measure(method: str, task: str, world: str, repeats: int, rows: int = ROWS) -> tuple[float, float, float]:
    """Return the coverage over fresh fits and fresh events, its standard error, and the median width."""
    outputs = {"scores": {name: name for name in _CLASSES}} if task == "multiclass" else {"score": "score"}
    columns = {"label": "label", "numeric": ["x", "z"], **outputs}
    model = Model(task=task, columns=columns, interval_level=LEVEL, uncertainty={"method": method})
    rng, covered, widths = np.random.default_rng(0), [], []
    for _ in range(repeats):
        fitted = Fitted(model, simulate(task, world, rows, rng)[0])
        events, truths = simulate(task, world, NEW_ROWS, rng)
        intervals = fitted.intervals(events)
        truth = truths[intervals.of]
        if intervals.of == "class":
            covered.append(fitted.method.sets(fitted.inputs(events))[np.arange(NEW_ROWS), truth].mean())
        else:
            covered.append(np.mean((intervals.lower <= truth) & (truth <= intervals.upper)))
        widths.append(np.median(intervals.width))
    return float(np.mean(covered)), float(np.std(covered) / np.sqrt(max(repeats - 1, 1))), float(np.mean(widths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=50)
    repeats = parser.parse_args().repeats
    print("| Method | Interval for | Rows | Linear: coverage | Width | Curved: coverage | Width |")
    for method, way in METHODS.items():
        for task, target in way.targets.items():
            for rows in (ROWS, SPARSE_ROWS) if method == "gaussian_process" else (ROWS,):
                found = (measure(method, task, world, repeats, rows) for world in WORLDS)
                cells = " | ".join(f"{100 * c:.1f} ± {100 * error:.1f} | {width:.2f}" for c, error, width in found)
                print(f"| `{method}` | {target} | {rows:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
