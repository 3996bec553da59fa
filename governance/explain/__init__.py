"""SHAP values of a production model, checked against that model's own output."""

from governance.explain.predictor import Predictor, explain, load
from governance.explain.records import Explanation

__all__ = ["Explanation", "Predictor", "explain", "load"]
