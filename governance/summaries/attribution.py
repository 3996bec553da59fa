from dataclasses import dataclass


@dataclass(frozen=True)
class Attribution:
    pass
