"""Charts as typed records. `draw` turns one into paths and labels, and one macro writes those as inline SVG."""

from governance.reports.charts.axes import Axis
from governance.reports.charts.chart import Chart, draw
from governance.reports.charts.marks import Band, Boxes, Line, Mark, Points, Rule, Tone, bars

__all__ = ["Axis", "Band", "Boxes", "Chart", "Line", "Mark", "Points", "Rule", "Tone", "bars", "draw"]
