from dataclasses import dataclass

import pyarrow as pa

from governance.config import Model
from governance.summaries.inputs import Grids


@dataclass(frozen=True)
class Dependence:
    @classmethod
    def of(cls, events: pa.Table, model: Model, grids: Grids) -> "Dependence | None":
        return None
