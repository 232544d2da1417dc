"""emfit.GaussianMixture beside scikit-learn's."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import mixture
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning, SkipTestWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from emfit import GaussianMixture

FORMS = ["full", "tied", "diag", "spherical"]
ATTRIBUTES = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"]
X, TRUE_LABELS = make_blobs(300, 3, centers=[[0, 0, 0], [6, 1, 0], [0, 7, 2]], random_state=0)


def whole_start(form):
    precision = np.array([[1, 0.2, 0], [0.2, 2, 0], [0, 0, 0.5]])
    precisions = {
        "full": [precision, 2 * precision, precision / 2],
        "tied": precision,
        "diag": [[1, 2, 3], [2, 1, 1], [1, 1, 0.5]],
        "spherical": [1, 2, 0.5],
    }
    return {
        "n_components": 3,
        "covariance_type": form,
        "weights_init": [0.2, 0.3, 0.5],
        "means_init": [[4, 2, 0], [1, 1, 1], [1, 5, 1]],
        "precisions_init": precisions[form],
        "random_state": 0,
    }


@pytest.mark.parametrize("estimator", [GaussianMixture(), GaussianMixture(2, init_params="random")])
def test_check_estimator(estimator):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", (ConvergenceWarning, SkipTestWarning))
        results = check_estimator(estimator)
    assert sum(result["status"] == "passed" for result in results) >= 35


def test_it_takes_every_parameter_with_the_same_default():
    ours = inspect.signature(GaussianMixture).parameters
    for name, theirs in inspect.signature(mixture.GaussianMixture).parameters.items():
        assert (ours[name].default, ours[name].kind) == (theirs.default, theirs.kind)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("form", FORMS)
def test_em_from_one_start_gives_the_same_attributes_and_answers(form):
    settings = whole_start(form) | {"tol": 0, "max_iter": 4, "reg_covar": 0.01}
    ours = GaussianMixture(**settings, algorithm="em").fit(X)
    theirs = mixture.GaussianMixture(**settings).fit(X)
    assert vars(theirs).keys() <= vars(ours).keys()
    for name in ATTRIBUTES:
        assert getattr(ours, name).shape == getattr(theirs, name).shape
        assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-9, 1e-12, err_msg=name)
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, theirs.converged_)
    # scikit-learn's are from before each update, and emfit's from after it.
    assert_allclose(ours.lower_bounds_[:-1], theirs.lower_bounds_[1:])
    assert_allclose([ours.lower_bound_, ours.lower_bounds_[-1]], theirs.score(X))
    for new in (X[::3] + 0.5, X[:1], np.full((4, 3), 40), X[:9].astype(np.float32)):
        for method in ("predict", "predict_proba", "score_samples", "score", "aic", "bic"):
            expected = getattr(theirs, method)(new.astype(float))
            assert_allclose(getattr(ours, method)(new), expected, 1e-8, 1e-12, err_msg=method)
    for drawn, expected in zip(ours.sample(50), theirs.sample(50), strict=True):
        assert_allclose(drawn, expected, atol=1e-7)


@pytest.mark.parametrize("init_params", ["kmeans", "k-means++", "random", "random_from_data"])
@pytest.mark.parametrize("form", ["full", "diag"])
def test_every_kind_of_start_finds_the_clusters(init_params, form):
    settings = {"covariance_type": form, "n_init": 5, "random_state": 1}
    ours = GaussianMixture(3, init_params=init_params, **settings)
    assert adjusted_rand_score(ours.fit_predict(X), TRUE_LABELS) > 0.97
    assert ours.score(X) > mixture.GaussianMixture(3, **settings).fit(X).score(X) - 1e-3


@pytest.mark.parametrize("seed", range(10))
def test_the_default_fit_is_as_good_as_scikit_learns(seed):
    x = make_blobs(400, 1 + seed % 4, centers=2 + seed % 3, random_state=seed)[0]
    ours, theirs = (
        kind(2 + seed % 3, random_state=seed).fit(x)
        for kind in (GaussianMixture, mixture.GaussianMixture)
    )
    assert ours.converged_
    assert ours.score(x) > theirs.score(x) - 2e-3


@pytest.mark.parametrize("name", ["weights_init", "means_init", "precisions_init"])
def test_a_part_of_a_start_is_used(name):
    given = whole_start("diag")[name]
    start = GaussianMixture(3, covariance_type="diag", max_iter=0, **{name: given}).fit(X)
    assert_allclose(getattr(start, name.removesuffix("init")), given)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("form", FORMS)
def test_a_warm_start_continues(form):
    ours = GaussianMixture(**whole_start(form), max_iter=1, warm_start=True)
    for _ in range(3):
        ours.fit(X)
    theirs = mixture.GaussianMixture(**whole_start(form), max_iter=3, tol=0).fit(X)
    assert_allclose(ours.means_, theirs.means_, 1e-9)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_loop_of_single_warm_steps_ends():
    ours = GaussianMixture(**whole_start("full"), max_iter=1, warm_start=True)
    steps = [ours.fit(X).converged_ for _ in range(30)].index(True) + 1
    assert steps == mixture.GaussianMixture(**whole_start("full")).fit(X).n_iter_ - 1


def test_random_state_repeats_a_fit():
    for state in (lambda: 3, lambda: np.random.RandomState(3)):
        first, second = (GaussianMixture(5, random_state=state()).fit(X) for _ in range(2))
        assert_array_equal(first.means_, second.means_)


def test_attributes_set_by_hand_predict():
    theirs, ours = mixture.GaussianMixture(3, random_state=0).fit(X), GaussianMixture(3)
    for name in ATTRIBUTES:
        setattr(ours, name, getattr(theirs, name))
    assert_allclose(ours.score_samples(X), theirs.score_samples(X))


def test_it_serves_in_a_pipeline_and_a_search():
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    pipeline = make_pipeline(StandardScaler(), GaussianMixture(random_state=0))
    search = GridSearchCV(
        pipeline.set_output(transform="pandas"), {"gaussianmixture__n_components": [1, 2, 3]}
    )
    best = search.fit(frame).best_estimator_[-1]
    assert best.n_components == 3
    assert best.feature_names_in_.tolist() == ["a", "b", "c"]
    with pytest.raises(ValueError, match="feature names"):
        best.predict(frame[["c", "b", "a"]])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("init_params", ["kmeans", "k-means++", "random", "random_from_data"])
@pytest.mark.parametrize(
    "x",
    [
        np.ones((20, 2)),
        np.column_stack([X[:, 0], np.zeros(300)]),
        np.repeat([[0.0, 0], [1, 1]], 10, axis=0),
        np.vstack([X, [[1e4, 0, 0]]]),
        X[:3],
        np.random.default_rng(0).normal(size=(10, 30)),
    ],
    ids=["constant", "constant column", "two values", "outlier", "three rows", "wide"],
)
def test_data_that_scikit_learn_fits_get_a_usable_fit(x, init_params):
    ours = GaussianMixture(3, init_params=init_params, random_state=0).fit(x)
    assert np.isfinite(ours.score_samples(x)).all()
    assert_allclose(ours.predict_proba(x).sum(axis=1), 1)


def test_an_unsound_or_unfinished_fit_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not GaussianMixture(4, max_iter=1).fit(X).converged_
    with pytest.warns(ConvergenceWarning, match="degenerate"):
        GaussianMixture(2).fit(X[:3])


@pytest.mark.parametrize(
    "settings",
    [
        {"n_components": 0},
        {"n_components": 301},
        {"n_init": 0},
        {"tol": "small"},
        {"init_params": "best"},
        {"covariance_type": "round"},
        {"random_state": -1},
        {"weights_init": [0.5, 0.6]},
        {"means_init": [[0, 0], [1, 1]]},
        {"precisions_init": [-np.eye(3)] * 2},
        {"device": "abacus"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        GaussianMixture(**{"n_components": 2} | settings).fit(X)
