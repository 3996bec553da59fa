from dataclasses import dataclass

import pyarrow as pa

from governance.config import Model


@dataclass(frozen=True)
class Residuals:
    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Residuals | None":
        return None
