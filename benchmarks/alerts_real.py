#!/usr/bin/env python3
"""The incidents that three public series raise under the default configuration, for a person to read.

alerts_real.py FOLDER    # holds bike_hour.csv.gz, elec2.csv.gz and fte_nba_games.csv.gz
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from governance.config.file import parse
from governance.config.model import Monitored
from governance.pipeline.studies.backtest import backtest


@dataclass(frozen=True)
class Series:
    name: str
    events: pd.DataFrame  # with the columns time, score and label
    window: str
    reference_end: str
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    task: str = "binary"


def bike(folder: Path) -> Iterator[Series]:
    """Hourly rentals, predicted by a model of 2011. Demand grew by about two thirds in 2012."""
    events = pd.read_csv(folder / "bike_hour.csv.gz")
    events = events.assign(time=pd.to_datetime(events.dteday) + pd.to_timedelta(events.hr, unit="h"), label=events.cnt)
    weather = ("temp", "hum", "windspeed")
    inputs, past = events[[*weather, "hr", "workingday", "weathersit"]], events.time < "2012-01-01"
    model, days = HistGradientBoostingRegressor(max_iter=60, random_state=0), events.dteday[past]
    events["score"] = model.fit(inputs[past], events.label[past]).predict(inputs)
    events.loc[past, "score"] = cross_val_predict(model, inputs[past], events.label[past], groups=days, cv=GroupKFold())
    for window, end in (("1d", "2012-01-01"), ("1w", "2012-01-01"), ("1d", "2011-03-01")):
        yield Series("bike", events, window, end, weather, ("weathersit",), "regression")


def elec2(folder: Path) -> Iterator[Series]:
    """Half-hourly prices from 7 May 1996. Victoria's three columns are constant for the first 363 days."""
    events = pd.read_csv(folder / "elec2.csv.gz")
    events = events.assign(time=pd.Timestamp("1996-05-07") + events.row * pd.Timedelta("30min"), label=events["class"])
    features, past = ("nswprice", "nswdemand", "vicprice", "vicdemand", "transfer"), events.time < "1996-11-04"
    inputs, model = events[["period", *features[:2]]], make_pipeline(StandardScaler(), LogisticRegression())
    events["score"] = model.fit(inputs[past], events.label[past]).predict_proba(inputs)[:, 1]
    for window in ("1d", "1w"):
        yield Series("elec2", events, window, "1996-11-04", features)


def nba(folder: Path) -> Iterator[Series]:
    """FiveThirtyEight's published chances of a home win. No games are played in summer."""
    events = pd.read_csv(folder / "fte_nba_games.csv.gz")
    events = events.assign(time=pd.to_datetime(events.date), score=events.prob1, label=events.prob1_outcome)
    for window in ("1d", "1w", "1mo"):
        yield Series("nba", events, window, "2017-11-01")


def report(series: Series, folder: Path) -> None:
    events, roles = series.events, {role: role for role in ("time", "score", "label")}
    events.to_parquet(folder / "events.parquet")
    settings = {
        "name": series.name,
        "task": series.task,
        "window": series.window,
        "source": {"path": "events.parquet"},
        "reference": {"start": events.time.min().date(), "end": pd.Timestamp(series.reference_end).date()},
        "columns": roles | {"numeric": series.numeric, "categorical": series.categorical},
    }
    result = backtest(parse(Monitored, settings, origin=series.name, folder=folder), events.time.max().to_pydatetime())
    print(
        f"\n{series.name}, windows of {series.window}, reference to {series.reference_end}: "
        f"{len(result.windows)} windows, {len(result.incidents)} incidents, {result.messages} messages"
    )
    for step in (step for step in result.steps if step.deserves_message):
        incident = step.incident
        day, text = (
            (incident.open_through, step.why) if incident.open_through else (incident.last_window, incident.summary)
        )
        print(f"  {day:%Y-%m-%d} #{incident.id} {step.kind}, {incident.severity}: {text}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    sources = {source.__name__: source for source in (bike, elec2, nba)}
    parser.add_argument("--series", nargs="*", choices=sources, default=list(sources))
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in args.series:
            for each in sources[name](args.folder):
                report(each, Path(scratch))
