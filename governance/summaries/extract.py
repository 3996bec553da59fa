"""What a baseline audit holds of a set of events: each row's fingerprints, and a sample of whole rows."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from governance.config import Model
from governance.summaries import hashing, rows
from governance.summaries.hashing import Hashes

_SAMPLE_ROWS = 50_000
_SAMPLE_CELLS = 2_500_000


@dataclass(frozen=True)
class Extract:
    ids: Hashes  # 0 for a row that has none
    features: Hashes
    times: NDArray[np.datetime64]  # those that are known
    sample: pa.Table

    @classmethod
    def of(cls, batches: Iterable[pa.RecordBatch], model: Model) -> "Extract":
        """There must be at least one row."""
        columns, ids, features, times = model.columns, [], [], [np.empty(0, "datetime64[us]")]
        sample = rows.Sample(min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(len(columns.features), 1)))
        for batch in batches:
            hashed = rows.hashed(batch, model)
            sample.add(hashed)
            ids.append(rows.hashes(hashed, rows.KEY))
            features.append(hashing.of_rows((batch[name] for name in columns.features), np.zeros_like(ids[-1])))
            if columns.time in batch.schema.names:
                times.append(np.asarray(batch[columns.time].drop_null()))
        return cls(
            np.concatenate(ids), np.concatenate(features), np.concatenate(times), pa.Table.from_batches([sample.rows()])
        )

    @property
    def rows(self) -> int:
        return self.ids.size
