from dataclasses import dataclass

import pyarrow as pa

from governance.config import Model


@dataclass(frozen=True)
class Widths:
    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Widths | None":
        return None


@dataclass(frozen=True)
class Coverage:
    @classmethod
    def of(cls, events: pa.Table, model: Model) -> "Coverage | None":
        return None
