from dataclasses import dataclass


@dataclass(frozen=True)
class Region:
    pass
