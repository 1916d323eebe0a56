"""Figures of results. Each function draws on ``ax``, or on new axes, and returns them."""

from emtscope.plot.emt import agreement, predictor_plane, spectrum
from emtscope.plot.groups import by_group
from emtscope.plot.survival import forest, roc_curves, survival_curves

__all__ = ["agreement", "by_group", "forest", "predictor_plane", "roc_curves", "spectrum", "survival_curves"]
