"""Intervals for models that log none, the region in which to trust a model, and decisions that use both.

Every method is fitted by making it, and then asked for `intervals`: `Wald(x, y).intervals(new_x)`.
"""

from governance.stats.decisions import compare_policies, escalate, priority, queue
from governance.stats.intervals import Intervals
from governance.uncertainty.conformal import Conformal, ConformalQuantiles, ConformalSets, Quantiles
from governance.uncertainty.ensembles import Bootstrap, Ensemble
from governance.uncertainty.gaussian import GaussianProcess
from governance.uncertainty.logistic import Bayesian, Wald
from governance.uncertainty.method import Method
from governance.uncertainty.rare import compare_resampling
from governance.uncertainty.region import Support, operating_region
from governance.uncertainty.venn_abers import VennAbers

__all__ = [
    "Bayesian",
    "Bootstrap",
    "Conformal",
    "ConformalQuantiles",
    "ConformalSets",
    "Ensemble",
    "GaussianProcess",
    "Intervals",
    "Method",
    "Quantiles",
    "Support",
    "VennAbers",
    "Wald",
    "compare_policies",
    "compare_resampling",
    "escalate",
    "operating_region",
    "priority",
    "queue",
]
