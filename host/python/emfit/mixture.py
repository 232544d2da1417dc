"""scikit-learn's GaussianMixture, fitted and evaluated by emfit."""

import warnings
from functools import lru_cache
from math import isfinite
from numbers import Integral
from typing import Any, NoReturn, Self

import numpy as np

from . import _native
from ._arrays import Array, bind_input, bind_outputs, host_array, is_on_gpu, readable, to_host
from ._catalogue import Option, keywords_of
from ._extras import needs_extra
from ._mixture_runs import MATRIX_FORMS, Run, inverse_factors, squared
from ._outcomes import STATUS_NAMES
from ._progress import Progress

with needs_extra("sklearn"):
    from sklearn import mixture
    from sklearn.cluster import kmeans_plusplus
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.utils import assert_all_finite, check_array, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data

Blocks = dict[str, Array]

SCOPES = {name: each.scope for name, each in keywords_of("gmm").items() if isinstance(each, Option)}
OUTCOMES = ("status", "reason", "reason_feature", "loglik", "missing")
MOST_TRACED_UPDATES = 100_000
CHECKED_SETTINGS = (
    *("n_components", "covariance_type", "tol", "reg_covar", "max_iter"),
    *("n_init", "init_params", "warm_start"),
)


@lru_cache(typed=True)
def check_settings(**settings: Any) -> None:
    """Remembers those that passed, as scikit-learn's check takes longer than a small fit."""
    mixture.GaussianMixture(**settings)._validate_params()


def is_plain(X: Any) -> bool:
    """Whether scikit-learn's checks could only find values that the library reports anyway."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.char in "df" and X.size > X.shape[1]


def reason_of(plan: _native.Plan, outputs: dict[str, Array]) -> str:
    return plan.reason(outputs["reason"][0], outputs["reason_feature"][0])


def refuse(X: Any, message: str) -> NoReturn:
    if not is_on_gpu(X):
        assert_all_finite(X, input_name="X")  # scripts may expect its words
    raise ValueError(message)


def refuse_missing(X: Any, outputs: dict[str, Array]) -> None:
    """The library would marginalise them, but scripts count on scikit-learn's error."""
    if outputs["missing"][0]:
        refuse(X, "X contains NaN")


class GaussianMixture(mixture.GaussianMixture):  # type: ignore[misc]
    """Has the parameters, attributes and methods of `sklearn.mixture.GaussianMixture`.

    docs/python.md lists the differences. It has three more parameters, which are emfit's options
    `algorithm`, `device` and `threads`.
    """

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: Any = None,
        means_init: Any = None,
        precisions_init: Any = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        algorithm: str = "auto",
        device: str = "auto",
        threads: int | str = "auto",
    ) -> None:
        self.n_components, self.covariance_type = n_components, covariance_type
        self.tol, self.reg_covar, self.max_iter = tol, reg_covar, max_iter
        self.n_init, self.init_params, self.random_state = n_init, init_params, random_state
        self.weights_init, self.means_init = weights_init, means_init
        self.precisions_init, self.warm_start = precisions_init, warm_start
        self.verbose, self.verbose_interval = verbose, verbose_interval
        self.algorithm, self.device, self.threads = algorithm, device, threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        if is_plain(X) and not hasattr(self, "feature_names_in_"):
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == getattr(self, "n_features_in_", None):
                return X
        if not is_on_gpu(X):
            types = [np.float64, np.float32]
            return validate_data(self, X, reset=reset, dtype=types, ensure_min_samples=1 + reset)
        if X.ndim != 2:
            raise ValueError(f"X: it has {X.ndim} axes, and needs samples × features")
        return validate_data(self, X, reset=reset, skip_check_array=True)

    def _plan(self, X: Any, blocks: Blocks, **options: Any) -> _native.Plan:
        plan = _native.Plan("gmm")
        for name, value in options.items():
            plan.set(SCOPES[name], name, str(value))
        plan.set(SCOPES["k"], "k", str(self.n_components))
        plan.set(SCOPES["covariance"], "covariance", self.covariance_type)
        plan.set(SCOPES["device"], "device", self.device)
        plan.set(SCOPES["threads"], "threads", str(self.threads))
        bind_input(plan, "values", readable("X", X))
        for name, block in blocks.items():
            plan.input(f"start_{name}", host_array(name, block))
        return plan

    @property
    def _spread(self) -> str:
        return "covariance" if self.covariance_type in MATRIX_FORMS else "variance"

    def _blocks(self, weights: Any, means: Any, spreads: Any) -> Blocks:
        """As emfit names and shapes them, without those that are None."""
        if spreads is not None and self.covariance_type == "tied":
            spreads = np.broadcast_to(spreads, (self.n_components, *np.shape(spreads)))
        blocks = {"weight": weights, "mean": means, self._spread: spreads}
        return {name: block for name, block in blocks.items() if block is not None}

    def _given(self, name: str, *shape: int) -> Any:
        if getattr(self, name) is None:
            return None
        array = check_array(getattr(self, name), ensure_2d=False, allow_nd=True, input_name=name)
        if array.shape != shape:
            raise ValueError(f"{name}: the shape is {array.shape}; it must be {shape}")
        return array.astype(float)

    def _given_start(self, features: int) -> Blocks:
        k, form = self.n_components, self.covariance_type
        weights = self._given("weights_init", k)
        if weights is not None and (weights.min() < 0 or abs(weights.sum() - 1) > 1e-6):
            raise ValueError("weights_init: they must lie between 0 and 1, and sum to 1")
        axes = [k] * (form != "tied") + [features] * {"spherical": 0, "diag": 1}.get(form, 2)
        spreads = self._given("precisions_init", *axes)
        if spreads is not None:
            factors = inverse_factors(spreads, form)
            if factors is None or (form in MATRIX_FORMS and not np.allclose(spreads, spreads.mT)):
                raise ValueError("precisions_init: they must be symmetric and positive definite")
            spreads = squared(factors, form)
        return self._blocks(weights, self._given("means_init", k, features), spreads)

    def _drawn_start(self, X: Array, random: Any) -> Blocks:
        k = self.n_components
        if self.init_params == "k-means++":
            return {"mean": kmeans_plusplus(X, k, random_state=random)[0]}
        if self.init_params == "random_from_data":
            return {"mean": X[random.choice(len(X), k, replace=False)]}
        shares = random.uniform(size=(len(X), k))
        shares /= shares.sum(axis=1, keepdims=True)
        return {"mean": shares.T @ X / shares.sum(axis=0)[:, None]}

    def _seed(self) -> int:
        if not isinstance(self.random_state, Integral):
            return int(check_random_state(self.random_state).randint(2**31))
        if int(self.random_state) not in range(2**32):
            raise ValueError("random_state: a seed must be from 0 to 2**32 - 1")
        return int(self.random_state)

    def _fit_from(self, X: Any, start: Blocks, restarts: int) -> Run:
        plan = self._plan(
            X,
            start,
            algorithm=self.algorithm,
            regularize=self.reg_covar,
            tol=self.tol,
            max_iter=self.max_iter,
            restarts=restarts,
            seed=self._seed(),
        )
        outputs = bind_outputs(plan, (*OUTCOMES, "iterations", "weight", "mean", self._spread))
        trace = np.empty(min(self.max_iter, MOST_TRACED_UPDATES) + 1)
        plan.output("trace_loglik", trace)
        with Progress("fit", bool(self.verbose)) as report:
            plan.fit(report, 0)
        refuse_missing(X, outputs)
        status, loglik = STATUS_NAMES[outputs["status"][0]], outputs["loglik"].item()
        return Run(status, reason_of(plan, outputs), loglik, outputs, trace)

    def _best_run(self, X: Any, is_warm: bool) -> Run:
        if is_warm:
            return self._fit_from(X, self._blocks(self.weights_, self.means_, self.covariances_), 1)
        given = self._given_start(X.shape[1])
        if "mean" in given or self.n_components == 1:
            return self._fit_from(X, given, 1)
        if self.init_params != "kmeans":
            on_host, random = check_array(to_host(X)), check_random_state(self.random_state)
            starts = (self._drawn_start(on_host, random) | given for _ in range(self.n_init))
            best = max((self._fit_from(X, start, 1) for start in starts), key=Run.merit)
            if isfinite(best.loglik):  # or else the means that were drawn coincide
                return best
        # emfit's first start is not random. It takes the given blocks, and k-means follows.
        return self._fit_from(X, given, 1 if given else 1 + self.n_init)

    def _keep(self, run: Run, samples: int) -> None:
        form, spreads = self.covariance_type, run.outputs[self._spread][0]
        covariances = spreads[0] if form == "tied" else spreads
        factors = inverse_factors(covariances, form)
        if factors is None:
            raise ValueError(f"X cannot be fitted: {run.reason}. Try a larger reg_covar")
        self.weights_, self.means_ = run.outputs["weight"][0], run.outputs["mean"][0]
        self.covariances_, self.precisions_cholesky_ = covariances, factors
        self.precisions_ = squared(factors, form)
        self.n_iter_ = run.outputs["iterations"].item()
        self.lower_bound_ = run.loglik / samples
        self.lower_bounds_ = (run.trace[1 : self.n_iter_ + 1] / samples).tolist()

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fits the mixture to X, an array of samples × features on the host or a GPU."""
        check_settings(**{name: getattr(self, name) for name in CHECKED_SETTINGS})
        X = self._checked(X, reset=True)
        if X.shape[0] < self.n_components:
            raise ValueError(f"X has {X.shape[0]} samples, for n_components={self.n_components}")
        is_warm = self.warm_start and hasattr(self, "converged_")
        run = self._best_run(X, is_warm)
        if not isfinite(run.loglik):
            refuse(X, f"X cannot be fitted: {run.reason}")
        self._keep(run, X.shape[0])
        self.converged_ = not run.reason or run.has_settled(self.tol * X.shape[0], is_warm)
        if not self.converged_ and self.max_iter > 0:
            message = f"The best start did not converge: {run.status} ({run.reason})."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Array:
        return self.fit(X).predict(X)

    def _evaluate(self, X: Any, output: str) -> Array:
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        blocks = self._blocks(self.weights_, self.means_, self.covariances_)
        plan = self._plan(X, blocks)
        outputs = bind_outputs(plan, (*OUTCOMES, output))
        with Progress("predict", False) as report:
            plan.predict(report)
        refuse_missing(X, outputs)
        if reason := reason_of(plan, outputs):
            refuse(X, f"X cannot be evaluated: {reason}")
        return np.asarray(outputs[output][0])

    def predict(self, X: Any) -> Array:
        """The most probable component of each sample."""
        return self._evaluate(X, "label").astype(np.intp)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each component, for each sample."""
        return self._evaluate(X, "responsibility")

    def score_samples(self, X: Any) -> Array:
        """The log-density of each sample."""
        return self._evaluate(X, "log_density")

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-density of the samples."""
        return float(self.score_samples(X).mean())
