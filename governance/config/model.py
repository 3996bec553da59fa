"""One monitored model: where its events are, and what their columns mean."""

from datetime import timedelta
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from governance.config.base import Duration, Section, Text
from governance.config.columns import Columns
from governance.config.explain import ExplainSpec
from governance.config.inventory import InventorySpec
from governance.config.labels import LabelsSpec
from governance.config.limits import Limit
from governance.config.serve import Schedule
from governance.config.source import ReferenceSpec, SourceSpec
from governance.config.uncertainty import UncertaintySpec
from governance.events import Kind, Layout
from governance.windows import Calendar, Length

_WITHOUT_EFFECT = {"name", "revisit", "training", "schedule", "settle", "inventory"}
_SCORE_RANGES = {"probability": (0.0, 1.0), "percent": (0.0, 100.0)}
_LABEL_KINDS = {"binary": Kind.LABEL, "multiclass": Kind.LEVEL, "regression": Kind.NUMBER}
_OTHER_TASKS_KEYS = {
    "binary": (),
    "multiclass": ("positive", "negative", "threshold", "adverse"),
    "regression": ("positive", "negative"),
}


class Version(Section):
    reference: ReferenceSpec


class Model(Section):
    """What a check needs to know about a model. A one-off check has no more than this."""

    name: str = ""
    task: Literal["binary", "multiclass", "regression"] = "binary"
    columns: Columns
    positive: Text | None = None
    negative: Text | None = None
    score_kind: Literal["probability", "percent", "logit", "raw"] = "probability"
    threshold: float | None = None
    adverse: Literal["high", "low"] | None = None  # the side of the threshold that harms the person
    interval_level: Annotated[float, Field(gt=0, lt=1)] | None = None
    limits: tuple[Limit, ...] = ()
    explain: ExplainSpec | None = None
    uncertainty: UncertaintySpec | None = None
    sample: Annotated[int, Field(ge=100, le=200_000)] = 5_000  # whole rows kept from each window
    timezone: ZoneInfo = ZoneInfo("UTC")

    @model_validator(mode="after")
    def _threshold_is_a_score(self) -> Self:
        low, high = self.score_range or (-float("inf"), float("inf"))
        if self.threshold is not None and not low <= self.threshold <= high:
            raise ValueError(f"threshold must lie from {low:g} to {high:g} when score_kind is {self.score_kind!r}")
        return self

    @model_validator(mode="after")
    def _suits_the_task(self) -> Self:
        columns = self.columns
        if self.task == "multiclass" and (columns.score or len(columns.scores) < 2):
            raise ValueError(
                "a multiclass model needs a score column for each class: name them in columns.scores, as "
                '{ cat = "p_cat", dog = "p_dog" }, or repeat --score'
            )
        if self.task != "multiclass" and columns.scores:
            raise ValueError('columns.scores is for task = "multiclass"; set that, or name one column as columns.score')
        if self.task != "binary" and columns.grade:
            raise ValueError("columns.grade is for a binary model's rating grades; list it in columns.segments instead")
        for key in _OTHER_TASKS_KEYS[self.task]:
            if getattr(self, key) != Model.model_fields[key].default:
                raise ValueError(f"{key} has no meaning when task is {self.task!r}; remove it")
        (self.uncertainty or UncertaintySpec()).suit(self.task, columns)
        return self

    @property
    def score_range(self) -> tuple[float, float] | None:
        """The least and the greatest valid score. A regressor's prediction may be any number."""
        return None if self.task == "regression" else _SCORE_RANGES.get(self.score_kind)

    def layout(self, *, features: bool = True) -> Layout:
        """Say how to read this model's events, with their features or only the narrow columns."""
        columns = self.columns
        kinds: dict[str | None, Kind] = {
            columns.id: Kind.ID,
            columns.time: Kind.TIME,
            columns.version: Kind.LEVEL,
            columns.label: _LABEL_KINDS[self.task],
        }
        kinds.update((name, Kind.NUMBER) for name in (*columns.outputs, *columns.spreads))
        kinds.update((name, Kind.LEVEL) for name in columns.groupings)
        if features:
            kinds.update((name, Kind.NUMBER) for name in (*columns.numeric, *columns.contributions))
            kinds.update((name, Kind.LEVEL) for name in columns.categorical)
        bounds = self.score_range
        return Layout(
            kinds={name: kind for name, kind in kinds.items() if name is not None},
            time=columns.time,
            zone=self.timezone,
            positive=self.positive,
            negative=self.negative,
            ranges=dict.fromkeys(columns.outputs, bounds) if bounds else {},
            open_ended=frozenset(filter(None, (columns.lower, columns.upper))),
        )


class Monitored(Model):
    """A model of the configuration file, watched window by window."""

    source: SourceSpec
    reference: ReferenceSpec
    versions: dict[str, Version] = Field(default_factory=dict)
    window: Duration = Length(1, "d")
    revisit: Duration = Length(35, "d")  # how long a window is watched for events and labels that arrive late
    label_maturity: Duration | None = None
    labels: LabelsSpec | None = None
    training: SourceSpec | None = None
    schedule: Schedule | None = None
    settle: Duration = Length(0, "s")  # how long after a window ends its events may still be loading
    inventory: InventorySpec | None = None
    false_alarms_per_year: Annotated[float, Field(gt=0, le=100)] = 0.5

    @field_validator("window")
    @classmethod
    def _long_enough(cls, window: Length) -> Length:
        if window.nominal < timedelta(hours=1):
            raise ValueError("the shortest window is 1h")
        return window

    @model_validator(mode="after")
    def _can_be_windowed(self) -> Self:
        if missing := [
            role for role, named in (("time", self.columns.time), ("score", self.columns.outputs)) if not named
        ]:
            raise ValueError(f"columns.{missing[0]} is required; name the column that holds each event's {missing[0]}")
        if self.versions and self.columns.version is None:
            raise ValueError("versions needs columns.version, the column that says which version scored an event")
        for spec in (self.reference, *(version.reference for version in self.versions.values())):
            if (period := spec.period(self.timezone)) and period.start >= period.end:
                raise ValueError(f"the reference must end after it starts, but runs from {spec.start} to {spec.end}")
        return self

    @property
    def calendar(self) -> Calendar:
        return Calendar(self.window, self.timezone)

    def settings(self) -> dict[str, Any]:
        """Return the settings that affect results. Defaults are left out, so that a new one changes nothing."""
        return self.model_dump(mode="json", exclude=_WITHOUT_EFFECT, exclude_defaults=True)
