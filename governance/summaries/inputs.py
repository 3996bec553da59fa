"""The summary of what went into a model and the scores that came out. It is counted batch by batch."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from governance.config import Model
from governance.events import Kind, numbers
from governance.summaries.histogram import Grid, Histogram
from governance.summaries.levels import Levels, Vocabulary
from governance.threads import by_column


@dataclass(frozen=True)
class Inputs:
    rows: int
    numeric: dict[str, Histogram]  # the score is one of them; a column that the source lacks is not
    categorical: dict[str, Levels]
    above_threshold: int  # events scored at or above it

    def column(self, name: str) -> Histogram | Levels | None:
        return self.numeric.get(name) or self.categorical.get(name)


@dataclass(frozen=True)
class Grids:
    """Everything that is frozen on a reference so that windows can be counted alike."""

    numeric: dict[str, Grid]
    categorical: dict[str, Vocabulary]

    @classmethod
    def blank(cls, model: Model) -> "Grids":
        """Grids that know no values, for events that have no reference."""
        kinds = model.layout().kinds
        columns = (*model.columns.outputs, *model.columns.features)
        return cls(
            {name: Grid(np.empty(0), np.empty(0)) for name in columns if kinds[name] is Kind.NUMBER},
            {name: Vocabulary(np.empty(0, np.uint64), {}) for name in columns if kinds[name] is Kind.LEVEL},
        )

    def count(self, batch: pa.RecordBatch | pa.Table, model: Model) -> Inputs:
        present = set(batch.schema.names)
        above = 0
        if model.threshold is not None and model.columns.score and model.columns.score in present:
            scores = numbers(batch, model.columns.score)
            above = int(np.count_nonzero((scores >= model.threshold) & np.isfinite(scores)))
        numeric = [name for name in self.numeric if name in present]
        return Inputs(
            batch.num_rows,
            by_column(lambda name: self.numeric[name].count(numbers(batch, name)), numeric, batch.num_rows),
            {name: levels.count(batch[name]) for name, levels in self.categorical.items() if name in present},
            above,
        )
