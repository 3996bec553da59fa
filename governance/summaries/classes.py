from dataclasses import dataclass

import pyarrow as pa

from governance.config import Model


@dataclass(frozen=True)
class Classes:
    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Classes | None":
        return None
