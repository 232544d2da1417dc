"""What the results' `plot` methods draw, with matplotlib."""

from ._analyses import plot_criteria
from ._fits import check_count, plot_fits, plot_traces
from ._tables import plot_rates, plot_study

__all__ = ["check_count", "plot_criteria", "plot_fits", "plot_rates", "plot_study", "plot_traces"]
