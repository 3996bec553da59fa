from governance.checks.check import Measure

MEASURES: tuple[Measure, ...] = ()
