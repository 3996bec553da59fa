"""The jobs of night.py that run in Python, each in a process of its own. Each prints the seconds that count."""

import sys
import time
import warnings
from pathlib import Path

import pandas as pd

NIGHT = "2026-02-01"


def features(events: pd.DataFrame) -> list[str]:
    return [name for name in events if name[0] in "nc" and name[1:].isdigit()]


def fitted_nannyml(reference: pd.DataFrame):
    import nannyml

    methods = {"continuous_methods": ["jensen_shannon"], "categorical_methods": ["jensen_shannon"]}
    calculator = nannyml.UnivariateDriftCalculator(
        [*features(reference), "score"], timestamp_column_name="scored_at", chunk_period="D", **methods
    )
    return calculator.fit(reference)


def nannyml_night(url: str) -> float:
    url = url.replace("postgresql://", "postgresql+psycopg2://")
    calculator = fitted_nannyml(pd.read_sql(f"SELECT * FROM events WHERE scored_at < '{NIGHT}'", url))
    started = time.perf_counter()
    calculator.calculate(pd.read_sql(f"SELECT * FROM events WHERE scored_at >= '{NIGHT}'", url))
    return time.perf_counter() - started


def both_frames(folder: str) -> list[pd.DataFrame]:
    return [pd.read_parquet(Path(folder, f"{name}.parquet")) for name in ("reference", "current")]


def nannyml_frames(folder: str) -> float:
    reference, current = both_frames(folder)
    fitted_nannyml(reference.iloc[::50]).calculate(current.iloc[::500])  # so that no import is timed
    started = time.perf_counter()
    fitted_nannyml(reference).calculate(current)
    return time.perf_counter() - started


def frames(folder: str) -> float:
    import governance

    reference, current = (frame[[*features(frame), "score"]] for frame in both_frames(folder))
    governance.check(current.iloc[::500], reference.iloc[::50], score="score")  # likewise
    started = time.perf_counter()
    assert len(governance.check(current, reference, score="score").findings)
    return time.perf_counter() - started


JOBS = {"nannyml-night": nannyml_night, "nannyml-frames": nannyml_frames, "frames": frames}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The resulting number of chunks")  # one night is one chunk
    print(JOBS[sys.argv[1]](sys.argv[2]))
