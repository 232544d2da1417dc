"""The results of `study` and `rate`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from ._arrays import Array
from ._catalogue import suggestion
from ._extras import needs_extra
from ._layout import shown_rows, table_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def numbers_if_all_are(texts: Array) -> Array:
    for kind in (np.int64, np.float64):
        try:
            return texts.astype(kind)
        except (ValueError, OverflowError):
            pass
    return texts


def unpack_table(names: list[str], rows: int, texts: list[str], numbers: bytes) -> dict[str, Array]:
    text_columns = np.array(texts, str).reshape(rows, len(texts) // max(rows, 1)).T
    number_columns = np.frombuffer(numbers).reshape(rows, len(names) - len(text_columns)).T.copy()
    return dict(zip(names, [*text_columns, *number_columns], strict=True))


@dataclass(repr=False, eq=False)
class Table(Mapping[str, Array]):
    """Named columns of one length."""

    columns: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        if name not in self.columns:
            raise KeyError(f"there is no column {name!r}{suggestion(name, list(self.columns))}")
        return self.columns[name]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def to_frame(self) -> "pd.DataFrame":
        with needs_extra("pandas"):
            import pandas as pd

        return pd.DataFrame(self.columns)

    def __repr__(self) -> str:
        rows = len(next(iter(self.columns.values())))
        cells = {name: array[shown_rows(rows)].tolist() for name, array in self.columns.items()}
        title = f"{type(self).__name__} of {rows:,} row{'s' * (rows != 1)}"
        return f"{title}\n{table_text(cells, rows)}"


@dataclass(repr=False, eq=False)
class Study(Table):
    """A row for each point of the sweep. docs/studies.md explains the columns."""

    replicates: Table | None = None  # a row for each at each point, if they were kept

    @property
    def swept(self) -> list[str]:
        """The columns of the swept options."""
        names = list(self.columns)
        return [name for name in names[: names.index("replicates")] if name != "best_noise"]

    def plot(
        self, y: str | None = None, x: str | None = None, ax: "Axes | None" = None
    ) -> "Figure":
        """Draws a curve for each setting of the other swept options.

        Args:
            y: A column, or "iterations", "reach", "saving" or "reach_saving" with its 95% band. An
                RMSE has its Cramér-Rao bound beside it, if the study has one.
            x: A swept option. By default the numeric one with the most values.
            ax: Where to draw. By default a new figure.
        """
        with needs_extra("plot"):
            from .plots import plot_study

        return plot_study(self, y, x, ax)


@dataclass(repr=False, eq=False)
class Rates(Table):
    """A row for each algorithm. docs/rates.md explains the columns."""

    outputs: dict[str, Array] = field(default_factory=dict)  # those that were asked for

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draws each algorithm's rate against the angle, or as a bar if there is only one."""
        with needs_extra("plot"):
            from .plots import plot_rates

        return plot_rates(self, ax)
