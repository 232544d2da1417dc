"""The result of `fit`."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array
from ._batch import Batch
from ._extras import needs_extra
from ._layout import MOST_CHARACTERS, shown_rows, table_text
from ._outcomes import COMPANIONS, STATUS_NAMES, count_statuses, list_counts

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ._prediction import Prediction

Floats = NDArray[np.float64]
Column = tuple[str, str, int, int, bool]  # as emfit_column: name, block, offset, mirror, derived


def key_of(key: Any) -> Any:
    """A missing key equals itself here."""
    if isinstance(key, tuple):
        return tuple(map(key_of, key))
    return None if isinstance(key, float) and np.isnan(key) else key


def id_text(key: Any) -> str:
    """As the command writes it."""
    if not isinstance(key, tuple):
        return str(key)
    return "/".join(str(part).replace("\\", "\\\\").replace("/", "\\/") for part in key)


def saved_key(key: Any) -> Any:
    """As pandas writes it to a file: a missing key is empty, and a day has no time."""
    if isinstance(key, tuple):
        return tuple(map(saved_key, key))
    text = str(key)
    is_missing = not isinstance(key, str) and text in ("None", "nan", "NaT", "<NA>")
    return "" if is_missing else text.removesuffix(" 00:00:00")


def form_of(description: str) -> dict[str, str]:
    """Its options."""
    return dict(item.split("=", 1) for item in description.split()[1:])


def rows_of(arrays: dict[str, Array], rows: Any) -> dict[str, Array]:
    return {name: array[rows] for name, array in arrays.items()}


@dataclass(repr=False, eq=False)
class Fits:
    """A batch of fits. The first axis of every array is the problem, even if there is only one.

    Index it with a position, a slice or a mask to get some of the fits.
    """

    model: str
    description: str  # with the options that shape the parameters: "gmm k=2 covariance=full"
    options: dict[str, str]  # those that were given
    device: str
    features: tuple[str, ...]  # the names of a frame's columns
    n: Floats
    iterations: NDArray[np.int32]
    loglik: Floats
    bic: Floats
    reason: NDArray[np.object_]  # why a problem did not converge, or ""
    missing: Floats  # the values that were marginalised
    params: dict[str, Floats]  # after a choice of k, components that a fit lacks are NaN
    se: dict[str, Floats]  # shaped as `params`; empty without `se=True`
    lo: dict[str, Floats]  # the ends of the intervals; empty without `intervals`
    hi: dict[str, Floats]
    reports: dict[str, Array]  # what the options called for, such as "aic" or "test_replicates"
    outputs: dict[str, Array]  # those that the argument `outputs` named
    trace: dict[str, Floats]  # loglik and each block, by problem and iteration; NaN past the end

    _codes: NDArray[np.int32]
    _columns: list[Column]
    _feature_count: int
    _shared: dict[str, Any]
    _lacking: Sequence[str] = ()  # arrays that the model had, and that are not in `_shared`
    _ids: Array | None = None
    _by: tuple[Hashable, ...] = ()
    _is_keyed: bool = False  # the ids are the user's, not positions
    _frame_arguments: dict[str, Any] = field(default_factory=dict)  # how a frame was cut
    _batch: Batch | None = None  # for plots; never pickled
    _problems: Array | None = None  # each fit's place in `_batch`, if that is not its own
    _descriptions: Array | None = None  # after a choice
    _candidates: dict[str, Array] | None = None  # each column as problems × candidates

    @cached_property
    def status(self) -> NDArray[np.str_]:
        """ "converged", "max_iter", "degenerate", "bad_input" or "failed"."""
        return STATUS_NAMES[self._codes]

    @property
    def converged(self) -> NDArray[np.bool_]:
        return np.logical_not(self._codes)

    @cached_property
    def ids(self) -> Array:
        """The keys of a frame's groups or of a mapping; otherwise positions in the batch."""
        return np.arange(len(self)) if self._ids is None else self._ids

    @property
    def descriptions(self) -> NDArray[np.object_]:
        """Each fit's own model, which after a choice is the candidate that won."""
        own = self._descriptions
        return np.full(len(self), self.description, object) if own is None else own

    def _report(self, name: str, need: str) -> Array:
        if name not in self.reports:
            raise AttributeError(f"these fits have no {name}; it needs {need}")
        return self.reports[name]

    @property
    def k(self) -> NDArray[np.int32]:
        """The number of components. It is 0 where a choice found no sound fit."""
        if "k" not in self.reports and "k" in self._form:
            return np.full(len(self), int(self._form["k"]), np.int32)
        return self._report("k", "a model with components")

    @property
    def se_status(self) -> NDArray[np.str_]:
        """ "ok", or why errors are NaN: "boundary", "singular", "indefinite" or "no_fit"."""
        return self._report("se_status", "se=True")

    @property
    def statistic(self) -> Floats:
        """Twice the gain in log-likelihood from k to k + 1."""
        return self._report("statistic", 'test="bootstrap"')

    @property
    def p_value(self) -> Floats:
        return self._report("p_value", 'test="bootstrap"')

    @property
    def q_value(self) -> Floats:
        """Benjamini and Hochberg's, across the batch that was fitted."""
        return self._report("q_value", 'test="bootstrap"')

    @property
    def candidates(self) -> "pd.DataFrame":
        """A row for each candidate of each problem, indexed by the problem's id."""
        if self._candidates is None:
            raise AttributeError("these fits have no candidates; it needs candidates=True")
        index = self._index().repeat(self._candidates["k"].shape[1])
        import pandas as pd

        return pd.DataFrame({name: each.ravel() for name, each in self._candidates.items()}, index)

    @property
    def _form(self) -> dict[str, str]:
        return form_of(self.description)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {key_of(key): position for position, key in enumerate(self.ids.tolist())}

    def _position(self, argument: str, key: Any) -> int:
        if len(self._positions) < len(self):
            raise ValueError(f"{argument}: the fits cannot be found by id, as some share one")
        for form in (key_of(key), id_text(key), id_text(saved_key(key))):
            if form in self._positions:
                return self._positions[form]
        raise ValueError(f"{argument}: there is no fit with the id {key!r}")

    def __len__(self) -> int:
        return len(self._codes)

    def __iter__(self) -> Iterator["Fits"]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, which: Any) -> "Fits":
        if isinstance(which, str | tuple):
            which = self._position("index", which)
        if isinstance(which, int | np.integer):
            which = [which]
        rows = np.arange(*which.indices(len(self))) if isinstance(which, slice) else which
        return replace(
            self,
            n=self.n[rows],
            iterations=self.iterations[rows],
            loglik=self.loglik[rows],
            bic=self.bic[rows],
            reason=self.reason[rows],
            missing=self.missing[rows],
            params=rows_of(self.params, rows),
            se=rows_of(self.se, rows),
            lo=rows_of(self.lo, rows),
            hi=rows_of(self.hi, rows),
            reports=rows_of(self.reports, rows),
            outputs=rows_of(self.outputs, rows),
            trace=rows_of(self.trace, rows),
            _descriptions=None if self._descriptions is None else self._descriptions[rows],
            _candidates=self._candidates and rows_of(self._candidates, rows),
            _codes=self._codes[rows],
            _ids=self.ids[rows],
            _problems=self._places[rows],
        )

    @cached_property
    def _places(self) -> Array:
        return np.arange(len(self)) if self._problems is None else self._problems

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__} | {"_batch": None}

    def _estimates(self, columns: list[Column]) -> dict[str, Array]:
        """Each parameter's column, then those of its error and its interval."""
        sources = {"": self.params} | {f"_{kind}": getattr(self, kind) for kind in COMPANIONS}
        flat = {
            (ending, name): array.reshape(len(self), np.prod(array.shape[1:], dtype=int))
            for ending, blocks in sources.items()
            for name, array in blocks.items()
        }
        table = {}
        for name, block, offset, _, _ in columns:
            for ending in (ending for ending in sources if (ending, block) in flat):
                if name + ending in table:
                    raise ValueError(f"two columns would be {name + ending!r}; rename the feature")
                table[name + ending] = flat[ending, block][:, offset]
        return table

    def _table(self) -> dict[str, Array]:
        table: dict[str, Array] = {"status": self.status, "n": self.n}
        table |= {"iterations": self.iterations, "loglik": self.loglik, "bic": self.bic}
        return table | self.reports

    def _index(self) -> "pd.Index[Any]":
        with needs_extra("pandas"):
            import pandas as pd

        if len(self._by) > 1:
            return pd.MultiIndex.from_tuples(self.ids.tolist(), names=self._by)
        return pd.Index(self.ids.tolist(), name=(*self._by, None)[0] or "id", tupleize_cols=False)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each problem, indexed by its id, with the columns that the command writes."""
        index = self._index()
        import pandas as pd

        from ._model_cell import model_cells

        table: dict[str, Any] = self._table() | self._estimates(self._columns)
        table |= {
            name: array
            for name, array in self.outputs.items()
            if array.ndim == 1 and name not in self.reports
        }
        if self.missing[self.status != "bad_input"].any():
            table["missing"] = self.missing
        return pd.DataFrame(table | {"model": model_cells(self), "reason": self.reason}, index)

    def __repr__(self) -> str:
        shown, columns = self[shown_rows(len(self))], self._columns[: MOST_CHARACTERS // 2]
        table = {"id": shown.ids} | shown._table()
        table |= replace(shown, se={}, lo={}, hi={})._estimates(columns)
        cells = {name: array.tolist() for name, array in table.items()}
        counts = list_counts(count_statuses(self._codes)) or "no problems"
        body = table_text(cells, len(self), len(self._columns) - len(columns))
        return f"Fits of {self.description} on {self.device}: {counts}\n{body}"

    def predict(self, values: Any, **keywords: Any) -> "Prediction":
        """As `emfit.predict(self, values, ...)`."""
        from ._predicting import predict

        return predict(self, values, **keywords)

    def plot(
        self,
        problem: Any = None,
        *,
        kind: Literal["fit", "worst", "trace", "noise", "criterion", "estimates"] | None = None,
        parameter: str | None = None,
        values: Any = None,
        features: tuple[int | str, ...] = (),
        count: int = 12,
        points: Any = None,
        ax: "Axes | None" = None,
    ) -> "Figure":
        """Draws one fit over its data, or for a batch with no `problem`, a grid of the worst.

        Args:
            problem: A position, or an id that is a text or a tuple.
            kind: "trace" draws convergence, from `fit(..., trace=True)`. "noise" draws where Noisy
                EM may move some `points` of a Gaussian mixture with two features. "criterion" draws
                each candidate's against k, from `fit(..., candidates=True)`. "estimates" draws a
                `parameter` of every fit, with its intervals or standard errors.
            parameter: A block such as "mean", or one of its columns. By default the location.
            values: One problem's data, in place of those fitted, which a pickle leaves out.
            features: The one or two to show, by position or name. By default the first.
            count: The most fits in a grid, or traces in a plot.
            ax: Where to draw, for any kind but a grid. By default a new figure.
        """
        with needs_extra("plot"):
            from .plots import plot_fits

        chosen = self if problem is None else self[problem]
        return plot_fits(chosen, kind, values, features, count, points, ax, parameter=parameter)
