"""What each column of a model's events means."""

import re
from collections import Counter
from typing import Self

from pydantic import Field, field_validator, model_validator

from governance.config.base import Section

MOST_FEATURES = 5_000
MOST_CLASSES = 100
MOST_GROUPINGS = 20


class Columns(Section):
    id: str | None = None
    time: str | None = None
    score: str | None = None
    label: str | None = None
    version: str | None = None
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    scores: dict[str, str] = Field(default_factory=dict)  # each class of a multiclass model, and its column
    segments: tuple[str, ...] = ()
    protected: tuple[str, ...] = ()  # segments whose groups are also compared for fairness
    grade: str | None = None
    lower: str | None = None
    upper: str | None = None
    std: str | None = None
    draws: tuple[str, ...] = ()
    shap: dict[str, str] = Field(default_factory=dict)  # each feature, and the column of its logged SHAP value
    shap_base: str | None = None  # the column of the base value that those start from

    @field_validator("scores")
    @classmethod
    def _spelt_as_levels(cls, scores: dict[str, str]) -> dict[str, str]:
        """A label of 1.0 is read as 1, and True as true, so the classes must be spelt that way too."""
        spelt = {
            name.lower() if name.lower() in ("true", "false") else re.sub(r"^(-?\d+)\.00?$", r"\1", name): column
            for name, column in scores.items()
        }
        if len(spelt) < len(scores):
            raise ValueError("two of the classes are the same value; keep one")
        return spelt

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        for what, named, most, remedy in (
            ("features", self.features, MOST_FEATURES, "keep those that the model relies on most"),
            ("classes", self.scores, MOST_CLASSES, "add the rarest classes' scores into one class"),
            ("segment, protected and grade columns", self.groupings, MOST_GROUPINGS, "keep those that matter most"),
        ):
            if len(named) > most:
                raise ValueError(f"{len(named):,} {what} are more than the limit of {most:,}; {remedy}")
        return self

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        uses = Counter([self.id, self.time, self.label, self.version, *self.outputs, *self.spreads, *self.numeric])
        uses.update([*self.contributions, *self.categorical, *set(self.groupings) - set(self.categorical)])
        if repeated := [name for name, times in uses.items() if name is not None and times > 1]:
            raise ValueError(f"column {repeated[0]!r} is named twice; give it one role")
        return self

    @property
    def features(self) -> tuple[str, ...]:
        return self.numeric + self.categorical

    @property
    def outputs(self) -> tuple[str, ...]:
        """The score, or each class's."""
        return (self.score,) if self.score else tuple(self.scores.values())

    @property
    def spreads(self) -> tuple[str, ...]:
        """The columns in which the model logs its uncertainty."""
        return tuple(filter(None, (self.lower, self.upper, self.std, *self.draws)))

    @property
    def contributions(self) -> tuple[str, ...]:
        """The columns in which the model logs its explanation."""
        return tuple(filter(None, (*self.shap.values(), self.shap_base)))

    @property
    def groupings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (*self.segments, *self.protected, self.grade))))

    @property
    def wide(self) -> tuple[str, ...]:
        """The columns that are only counted and sampled. All other columns are narrow, and held in full."""
        return tuple(name for name in (*self.features, *self.contributions) if name not in self.groupings)
