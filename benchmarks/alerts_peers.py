"""Run by alerts.py in a peer's own environment: each stream in a folder, judged with that peer's default limits.

It writes alarms.json, which holds each stream's alarms as pairs of a day and a column or measure.
"""

import json
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from scenarios import CATEGORICAL, NUMERIC

Judge = Callable[[pd.DataFrame], Iterator[tuple[int, str]]]


def nannyml(reference: pd.DataFrame) -> Judge:
    """Univariate and multivariate drift, missing and unseen values, and realised AUC, in daily chunks."""
    import nannyml as nml

    daily, features = {"timestamp_column_name": "scored_at", "chunk_period": "D"}, NUMERIC + CATEGORICAL
    by_column = [
        nml.UnivariateDriftCalculator([*features, "score"], treat_as_categorical=CATEGORICAL, **daily),
        nml.MissingValuesCalculator(features, **daily),
        nml.UnseenValuesCalculator(CATEGORICAL, **daily),
    ]
    whole = [
        nml.DataReconstructionDriftCalculator(features, **daily),
        nml.PerformanceCalculator(["roc_auc"], "label", "classification_binary", y_pred_proba="score", **daily),
    ]
    fitted = [calculator.fit(reference.copy()) for calculator in by_column + whole]

    def judge(events: pd.DataFrame) -> Iterator[tuple[int, str]]:
        days = sorted(events.day.unique())
        for calculator in fitted:
            table = calculator.calculate(events.copy()).filter(period="analysis").to_df().tail(len(days))
            for head in (head for head in table.columns if head[-1] == "alert"):
                yield from ((int(day), head[0]) for day, alert in zip(days, table[head], strict=True) if alert)

    return judge


def evidently(reference: pd.DataFrame) -> Judge:
    """The test and threshold that DataDriftPreset picks for each column, without drawing its report."""
    from evidently.legacy.calculations.stattests import get_stattest
    from evidently.legacy.core import ColumnType

    kinds = dict.fromkeys([*NUMERIC, "score"], ColumnType.Numerical)
    kinds |= dict.fromkeys([*CATEGORICAL, "label"], ColumnType.Categorical)
    known: dict[tuple[str, int], bool] = {}  # a fault leaves most columns as they are in the healthy stream

    def judge(events: pd.DataFrame) -> Iterator[tuple[int, str]]:
        for day, window in events.groupby("day"):
            for name, kind in kinds.items():
                before, now = reference[name], window[name].dropna()
                key = name, int(pd.util.hash_pandas_object(now, index=False).sum())
                if key not in known:
                    known[key] = get_stattest(before, now, kind, None)(before, now, kind, None).drifted
                if known[key]:
                    yield int(day), name

    return judge


def _read(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path).astype(dict.fromkeys(CATEGORICAL, object)).reset_index(drop=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder = Path(sys.argv[2])
    judge = {"nannyml": nannyml, "evidently": evidently}[sys.argv[1]](_read(folder / "reference.parquet"))
    alarms = {path.stem: list(judge(_read(path))) for path in folder.glob("*.parquet") if path.stem != "reference"}
    (folder / "alarms.json").write_text(json.dumps(alarms))
