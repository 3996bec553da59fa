"""A small table of applicants, and Shapley values straight from their definition."""

import hashlib
import pickle
from math import factorial

import numpy as np
import pandas as pd
import pyarrow as pa

from governance.config.explain import ExplainSpec
from governance.config.model import Model
from governance.explain.engine import Engine
from governance.explain.predictor import recipe

NUMERIC = ["income", "debt", "age"]
REGIONS = [f"r{i:02}" for i in range(40)]


def applicants(task="binary", *, gaps=True, region=None, rows=600):
    """Return inputs and outcomes. `region` is the type of a 40-level column: "category", "text" or "code"."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=NUMERIC)
    table["debt"] = table["debt"].round(1)  # many zeros, and values that lie on a threshold
    table["age"] = rng.integers(0, 9, rows).astype(float)
    signal = table["income"] * (1 + (table["debt"] > 0)) - table["debt"] + table["age"] / 4 - 1
    if gaps:
        lacking = rng.random((rows, 3)) < 0.15
        table, signal = table.mask(lacking), signal + 2 * lacking[:, 0] - 2 * lacking[:, 1]
    if region:
        codes = np.r_[0, 0, 39, rng.integers(0, 40, rows - 3)]
        signal += np.where(codes % 3 == 0, 3, -1.5)
        levels = pd.Series(codes.astype(float) if region == "code" else np.array(REGIONS, object)[codes])
        levels = levels.mask(gaps & (np.arange(rows) % 11 == 3))
        table["region"] = levels.astype("category") if region == "category" else levels
    signal = signal.to_numpy() + rng.normal(size=rows) / 2
    outcomes = {"binary": (signal > 0) * 1, "multiclass": np.digitize(signal, [-1, 1]), "regression": np.abs(signal)}
    return table, outcomes[task]


def events(table):
    """Return a data frame as a source would read it."""

    def column(name):
        if name != "region":
            return pa.array(table[name].to_numpy(float))
        cells = [None if pd.isna(cell) else cell if isinstance(cell, str) else f"{cell:g}" for cell in table[name]]
        return pa.array(cells, pa.string()).dictionary_encode()

    return pa.table({name: column(name) for name in table})


def described(table, task="binary", **keys):
    columns = {"numeric": [name for name in table if name != "region"], "categorical": list({"region"} & set(table))}
    scores = {"scores": {label: f"p{label}" for label in "012"}} if task == "multiclass" else {}
    return Model(task=task, columns=columns | scores, **keys)


def pinned(content, **keys):
    return ExplainSpec(allow_pickle=True, sha256=hashlib.sha256(content).hexdigest(), **keys)


def engine(model, table, task="binary", spec=None, **keys):
    """Load a model or its bytes in this process, which spares starting one for each test."""
    content = model if isinstance(model, bytes) else pickle.dumps(model)
    return Engine(recipe(content, pinned(content, **spec or {}), described(table, task, **keys)))


def brute_force(output, rows, background):
    """Return [rows, features, outputs], by calling `output` on every mix of each row with each background row."""
    count, width = rows.shape
    both = pd.concat([rows, background], ignore_index=True)
    sets, ours, theirs = np.indices((2**width, count, len(background))).reshape(3, -1)
    mixed = {name: both[name].take(np.where(sets >> i & 1, ours, count + theirs)) for i, name in enumerate(both)}
    outputs = np.asarray(output(pd.DataFrame({name: cells.reset_index(drop=True) for name, cells in mixed.items()})))
    worth = outputs.astype(float).reshape(2**width, count, len(background), -1).mean(axis=2)
    values = np.zeros((count, width, worth.shape[2]))
    for players in range(2**width - 1):
        size = players.bit_count()
        weight = factorial(size) * factorial(width - size - 1) / factorial(width)
        for i in range(width):
            values[:, i] += weight * (worth[players | 1 << i] - worth[players])
    return values


def assert_exact(loaded, output, table, method="trees"):
    rows, background = table[:8], table[8:78]
    found = loaded.explain(events(rows), events(background))
    expected = brute_force(output, rows, background)
    assert found.method == method
    assert found.verified.all()
    assert np.abs(expected).max() > 0.01
    np.testing.assert_allclose(found.values, expected, atol=1e-5, rtol=0)
    np.testing.assert_allclose(found.base_value, np.mean(output(background), axis=0), atol=1e-5, rtol=0)
    return found
