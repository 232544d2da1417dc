"""fit, simulate, study, predict and rate for every model, beside independent references."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import emfit
from samples import CASES, DESIGN, assert_same_fits, blobs, fit_case, wells


def test_every_model_has_a_case():
    assert {case.model for case in CASES.values()} == emfit.models().keys()


@pytest.mark.parametrize("name", CASES)
def test_a_study_is_a_fit_of_simulated_data(name):
    case = CASES[name]
    fits = fit_case(name)[1]
    keywords = case.drawing | case.shared | case.fitting
    study = emfit.study(case.model, case.truth, replicates=3, keep_replicates=True, **keywords)
    assert_allclose(study.replicates["loglik"], fits.loglik, 1e-12)
    assert study["converged"] == 3


@pytest.mark.parametrize("name", CASES)
def test_a_pickled_fit_predicts_its_own_loglik_and_draws_data_like_its_own(name):
    x, fits = fit_case(name)
    fits = pickle.loads(pickle.dumps(fits))
    prediction = fits.predict(x)
    assert_allclose(prediction.loglik, fits.loglik, 1e-9)
    if "log_density" in prediction.outputs:
        assert_allclose(prediction.log_density.sum(axis=1), fits.loglik, 1e-9)
    assert len(prediction.to_frame()) == x.shape[0] * x.shape[1]
    for output, array in prediction.outputs.items():
        assert_array_equal(fits.predict(list(x)).outputs[output], list(array))
        assert_array_equal(fits[1].predict(x[1]).outputs[output], array[1])
    again = emfit.simulate(fits.model, fits[0], samples=x.shape[1], replicates=3)
    assert (again.shape, again.dtype) == (x.shape, x.dtype)


@pytest.mark.parametrize("name", CASES)
def test_a_fit_started_from_a_result_stays_there(name):
    x, fits = fit_case(name)
    again = emfit.fit(fits.model, x, start=fits, **CASES[name].shared, **CASES[name].fitting)
    assert_allclose(again.loglik, fits.loglik, 1e-5)


@pytest.mark.parametrize(
    ("model", "table", "keywords", "loglik"),
    [
        ("gmm", "faithful", {"k": 2}, -1130.26396),
        ("gmm", "iris", {"k": 3}, -180.18548),
        ("gamma", "remission", {"columns": "weeks", "event": "relapsed"}, -41.43942),
        ("poisson", "death_notices", {"sample_weight": "days"}, -1989.94586),
        ("hmm", "earthquakes", {"columns": "count", "emission": "poisson"}, -341.87870),
    ],
)
def test_real_data_reach_their_known_maxima(real_data, model, table, keywords, loglik):
    assert_allclose(emfit.fit(model, real_data(table), **keywords).loglik, loglik, atol=2e-5)


def test_predictions_follow_a_frames_own_rows():
    frame, _ = wells()
    fits = emfit.fit("gmm", frame, by="well", k=2)
    new = frame.sample(50, random_state=1)[["cd8", "well", "cd4"]]
    table = fits.predict(new).to_frame()
    assert table.index.equals(new.index)
    for row in new.itertuples():
        params = zip(*(block[0] for block in fits[row.well].params.values()), strict=True)
        parts = [w * stats.multivariate_normal(m, c).pdf([row.cd4, row.cd8]) for w, m, c in params]
        expected = [np.argmax(parts), *(parts / np.sum(parts)), np.log(np.sum(parts))]
        assert_allclose(table.loc[row.Index], [*expected, row.cd4, row.cd8], 1e-9, 1e-14)
    assert list(table)[-2:] == ["fitted_cd4", "fitted_cd8"]
    one_for_all = fits["A1"].predict(new.drop(columns="well"))
    assert_array_equal(one_for_all.label, fits[0].predict(new[["cd4", "cd8"]].to_numpy()).label)


def test_parameters_may_be_written_out():
    x = np.array([0.5, 2, 9])
    at = emfit.predict("gamma", x, params={"shape": 2, "scale": 3}, event=[1, 1, 0])
    truth = stats.gamma(2, scale=3)
    assert_allclose(at.log_density, [*truth.logpdf(x[:2]), truth.logsf(9)])
    with pytest.raises(AttributeError, match="no label"):
        _ = at.label
    with pytest.raises(ValueError, match="scale"):
        emfit.predict("gamma", x, params="shape=2")


def test_what_cannot_be_predicted_is_marked():
    x = blobs(3)
    fits = emfit.fit("gmm", x, k=2)
    x[1, 0, 0] = np.inf
    with pytest.warns(emfit.ConvergenceWarning, match="1 of 3 problems could not be evaluated"):
        prediction = fits.predict(x)
    assert np.isnan(prediction.log_density).all(axis=1).tolist() == [False, True, False]
    with pytest.raises(ValueError, match="values: they have 1 features, but fits has 2"):
        fits.predict(x[:, :, :1])
    with pytest.raises(ValueError, match="fits: it has 3 fits, for 2 problems"):
        fits.predict(x[:2])


@pytest.mark.parametrize("algorithm", ["auto", "em", "sage"])
def test_a_shared_design_gives_generalised_least_squares(algorithm):
    y = np.random.default_rng(1).normal(size=(5, len(DESIGN)))
    lags = np.arange(len(DESIGN))
    covariance = 0.5 ** abs(lags[:, None] - lags)
    keywords = {"design": DESIGN, "blocks": [1, 2], "noise_covariance": covariance, "tol": 1e-14}
    fits = emfit.fit("linear", y, rows=True, algorithm=algorithm, **keywords)
    weighted = np.linalg.solve(covariance, DESIGN).T
    expected = np.linalg.solve(weighted @ DESIGN, weighted @ y.T).T
    assert_allclose(fits.params["theta"], expected, atol=1e-5)
    assert_allclose(fits.predict(y, rows=True).fitted[:, :, 0], expected @ DESIGN.T, atol=1e-5)


def test_a_design_for_each_problem_in_every_form():
    random = np.random.default_rng(2)
    designs, y = random.normal(size=(3, 20, 2)), random.normal(size=(3, 20, 1))
    fits = emfit.fit("linear", y, design=designs)
    assert_allclose(fits.params["theta"], (np.linalg.pinv(designs) @ y)[:, :, 0], atol=1e-6)
    frame = pd.DataFrame(np.dstack([y, designs]).transpose(1, 0, 2).reshape(-1, 3), None, [*"yab"])
    frame["site"] = [10, 20, 30] * 20
    of_frame = emfit.fit("linear", frame, by="site", design=["a", "b"])
    joined = {"offsets": [0, 20, 40, 60], "design": designs.reshape(1, 60, 2)}
    assert_same_fits(of_frame, fits)
    assert_same_fits(emfit.fit("linear", list(y), design=list(designs)), fits)
    assert_same_fits(emfit.fit("linear", y.ravel(), **joined), fits)
    fitted = fits.predict(y, design=designs).fitted
    assert_array_equal(of_frame.predict(frame).fitted, fitted.transpose(1, 0, 2).reshape(-1, 1))
    with pytest.raises(ValueError, match="design: the fit had one"):
        fits.predict(y)
    with pytest.raises(ValueError, match="design: it is for 3 problems"):
        emfit.fit("linear", y[0], design=designs)


def test_rates_are_the_papers_and_are_observed():
    angles = np.array([5, 30, 60])
    frame = emfit.rate(angle=angles).to_frame().pivot(index="angle", columns="algorithm")["rate"]
    assert_allclose(frame["em"], np.cos(np.radians(angles / 2)) ** 2)
    assert_allclose(frame["sage"], np.cos(np.radians(angles)) ** 2)
    system = {"design": [[1, 1], [0, 1]], "blocks": (1, 1)}
    rates = emfit.rate(**system, outputs=["principal_angles", "fisher_data"])
    assert_allclose(rates.outputs["principal_angles"], 45)
    assert_allclose(rates.outputs["fisher_data"], [[1, 1], [1, 2]])
    for algorithm in ("em", "sage"):
        fits = emfit.fit(
            "linear", [3, 2], algorithm=algorithm, outputs="convergence_rate", **system
        )
        predicted = rates["rate"][rates["algorithm"] == algorithm]
        assert_allclose(fits.outputs["convergence_rate"], predicted, 1e-3)
    assert repr(pickle.loads(pickle.dumps(rates))) == repr(rates)


def test_complex_tones_in_every_form():
    random, time = np.random.default_rng(3), np.arange(64)
    clean = np.exp(2j * np.pi * 0.1 * time) + 0.5j * np.exp(2j * np.pi * 0.2 * time)
    y = clean + 0.01 * (random.normal(size=(2, 64)) + 1j * random.normal(size=(2, 64)))
    fits = emfit.fit("signals", y, rows=True, k=2)
    assert_allclose(fits.params["frequency"], [[0.1, 0.2]] * 2, atol=1e-4)
    assert_allclose(fits.predict(y, rows=True).fitted[:, :, 0], [clean] * 2, atol=0.03)
    frame = pd.DataFrame({"record": np.repeat([1, 2], 64), "y": y.ravel()})
    assert_same_fits(emfit.fit("signals", frame, by="record", k=2), fits)
    assert_same_fits(emfit.fit("signals", list(y), k=2), fits)
    assert_same_fits(emfit.fit("signals", np.asfortranarray(y), rows=True, k=2), fits)
    halves = np.zeros((2, 64, 3))[:, :, :2].view(complex)  # its strides are not whole elements
    halves[:, :, 0] = y
    assert_same_fits(emfit.fit("signals", halves, k=2), fits)
    single = emfit.fit("signals", y.astype(np.complex64), rows=True, k=2)
    assert_allclose(single.params["frequency"], fits.params["frequency"], atol=1e-7)
    with pytest.raises(ValueError, match="values: they are real"):
        fits.predict(y.real, rows=True)


SYSTEM = np.array([[1, 0.5], [0.5, 1], [1, 1]])
FORMATS = ["coo_array", "csr_array", "csc_matrix", "lil_matrix", "dok_array", "dia_array"]


@pytest.mark.parametrize("form", [np.array, *(getattr(scipy.sparse, name) for name in FORMATS)])
def test_a_system_may_be_dense_or_sparse(form):
    keywords = {"background": 1, "penalty": 0.5, "shape": (1, 2), "tol": 1e-14}
    fits = emfit.fit("tomography", [6, 3, 7], system=form(SYSTEM), **keywords)
    assert_allclose(fits.params["intensity"][0], [2.746286, 2.453807], atol=2e-6)
    expected = SYSTEM @ fits.params["intensity"][0] + 1
    assert_allclose(fits.predict([6, 3, 7]).fitted[:, 0], expected)


def test_a_background_for_each_frame():
    counts, backgrounds = np.array([[6, 3, 7], [9, 9, 12]]), np.array([[1, 1, 1], [2, 3, 0.5]])
    fits = emfit.fit("tomography", counts, rows=True, system=SYSTEM, background=backgrounds)
    for fit, frame, background in zip(fits, counts, backgrounds, strict=True):
        alone = emfit.fit("tomography", frame, system=SYSTEM, background=background)
        assert_allclose(fit.params["intensity"], alone.params["intensity"], atol=1e-9)
    with pytest.raises(ValueError, match="background: the fit had one"):
        fits.predict(counts, rows=True)
    with pytest.raises(ValueError, match="system"):
        emfit.fit("tomography", counts, rows=True, system=scipy.sparse.csr_array(SYSTEM.T))
