"""The operating region over two features, for a report to draw."""

import numpy as np
from scipy.spatial import KDTree
from scipy.special import logit

from governance.stats.base import Floats
from governance.stats.intervals import Mask
from governance.summaries.region import Map
from governance.uncertainty.configured import Fitted
from governance.uncertainty.method import Scaler
from governance.uncertainty.region import Support, narrow

_CELLS = 49
_MARGIN = 0.25  # of the span that is shown, beyond each end, so that the edge of the support is in view


def draw(fitted: Fitted) -> Map | None:
    """Map the features that the configuration names, or else the first two numeric ones that vary."""
    design = fitted.design
    values = dict(zip(design.numeric, design.numbers(fitted.sample).T, strict=True))
    names = fitted.spec.map or [name for name, each in values.items() if np.ptp(each)][:2]
    if len(names) < 2 or fitted.about.of == "class":
        return None
    x, y = (_axis(values[name]) for name in names)
    cells = np.column_stack([each.ravel() for each in np.meshgrid(x, y)])
    if fitted.about.stand_in:
        events = design.typical(dict(zip(names, cells.T, strict=True)))
        assert fitted.method is not None
        intervals = fitted.method.intervals(fitted.inputs(events))
        point, sure, supported = intervals.point, narrow(intervals, fitted.about.max_width), fitted.supported(events)
        others = len(fitted.spec.inputs(fitted.model.columns)) > 2
        note = "The other features are held at their medians and commonest levels." * others
    else:
        rows = np.column_stack([values[name] for name in names])
        if (nearby := _nearby(fitted, rows, cells)) is None:
            return None
        (point, sure), supported = nearby, Support(rows).holds(cells)
        note = "Each place shows the reference's events that are nearest to it in these two features."
    past = _past(point, fitted)
    if past is not None and not fitted.about.stand_in:
        past = np.where(supported, past, np.nan)  # no event says where the boundary runs out there
    shape = (_CELLS, _CELLS)
    heights = None if past is None else past.astype(np.float16).reshape(shape)
    return Map((names[0], names[1]), x, y, heights, sure.reshape(shape), supported.reshape(shape), note)


def _axis(values: Floats) -> Floats:
    low, high = np.quantile(values, [0.002, 0.998])
    margin = _MARGIN * (high - low or abs(high) or 1.0)
    return np.linspace(low - margin, high + margin, _CELLS)


def _nearby(fitted: Fitted, rows: Floats, cells: Floats) -> tuple[Floats, Mask] | None:
    """Intervals that are no function of the features are known only where events were."""
    intervals = fitted.intervals(fitted.sample)
    if intervals is None or (known := np.flatnonzero(np.isfinite(intervals.point))).size < 30:
        return None
    scaled = Scaler.of(rows)
    _, nearest = KDTree(scaled(rows[known])).query(scaled(cells), k=max(int(np.sqrt(known.size)), 10))
    sure = narrow(intervals, fitted.about.max_width)
    return intervals.point[known[nearest]].mean(axis=1), sure[known[nearest]].mean(axis=1) >= 0.5


def _past(point: Floats, fitted: Fitted) -> Floats | None:
    """Log-odds are nearer to linear than probabilities, so a boundary between cells is placed better on them."""
    threshold = fitted.about.threshold
    if fitted.about.of == "probability":
        return np.asarray(logit(point).clip(-40, 40) - np.clip(logit(0.5 if threshold is None else threshold), -40, 40))
    return None if threshold is None else (point - threshold) / (np.abs(point - threshold).max() or 1.0)
