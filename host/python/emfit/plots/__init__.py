"""What the results' `plot` methods draw, with matplotlib."""

from ._fits import plot_fits, plot_traces
from ._tables import plot_rates, plot_study

__all__ = ["plot_fits", "plot_rates", "plot_study", "plot_traces"]
