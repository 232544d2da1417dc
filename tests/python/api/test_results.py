"""What the calls return, and how they behave while they run."""

import io
import pickle
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import emfit
from samples import assert_same_fits, blobs, wells

MIXTURE = {"weight": [0.5, 0.5], "mean": [-2, 2], "variance": [4, 4]}
ENDLESS = {"tol": 0, "max_iter": 10**7, "algorithm": "em", "device": "cpu"}


def test_a_frame_has_a_row_for_each_problem():
    fits = emfit.fit("gmm", wells()[0], by="well", k=2, outputs="passes")
    frame = fits.to_frame()
    assert frame.index.name == "well"
    assert list(frame.columns[:6]) == ["status", "n", "iterations", "loglik", "bic", "weight_1"]
    assert frame.loc["B2", "mean_2_cd4"] == fits.params["mean"][1, 1, 0]
    assert frame.loc["C3", "covariance_1_cd4_cd8"] == fits.params["covariance"][2, 0, 1, 0]
    assert (frame["passes"] > frame["iterations"]).all()


def test_a_repr_is_short_for_any_batch():
    text = repr(emfit.fit("gmm", blobs(500, 60, 3), k=2, covariance="tied"))
    assert text.startswith("Fits of gmm k=2 covariance=tied on cpu")
    assert "500 converged" in text
    assert len(text.splitlines()) == 14
    assert max(map(len, text.splitlines())) <= 100


def test_fits_are_chosen_by_position_mask_or_id():
    frame, x = wells()
    fits = emfit.fit("gmm", frame, by="well", k=2)
    alone = emfit.fit("gmm", x[2], k=2)
    for chosen in (fits[2], fits[-1], fits[2:], fits["C3"], fits[fits.ids == "C3"], [*fits][2]):
        assert_same_fits(chosen, alone)
        assert chosen.ids.tolist() == ["C3"]


def test_results_pickle_without_their_data():
    x = blobs(2, 20_000)
    fits = emfit.fit("gmm", x, k=2, trace=True)
    stored = pickle.dumps(fits)
    assert len(stored) < x.nbytes / 50
    restored = pickle.loads(stored)
    assert_same_fits(restored, fits)
    assert_array_equal(restored.trace["mean"], fits.trace["mean"])
    assert_array_equal(restored.predict(x).label, fits.predict(x).label)
    for result in (fits.predict(x), emfit.study("gmm", MIXTURE, replicates=5, fix="weight,mean")):
        restored = pickle.loads(pickle.dumps(result))
        assert repr(restored) == repr(result)
        assert restored.to_frame().equals(result.to_frame())


def test_a_trace_rises_to_the_result():
    fits = emfit.fit("gmm", blobs() / [1, 3], k=2, algorithm="em", trace=True)
    for index, last in enumerate(fits.iterations):
        loglik = fits.trace["loglik"][index]
        assert np.diff(loglik[: last + 1]).min() > -1e-9
        assert loglik[last] == fits.loglik[index]
        assert np.isnan(loglik[last + 1 :]).all()
        assert_array_equal(fits.trace["mean"][index, last], fits.params["mean"][index])


def test_failures_raise_one_warning_at_the_caller():
    x = blobs(5)
    x[1, 0, 1], x[2], x[3] = np.inf, 1, 2
    with pytest.warns(emfit.ConvergenceWarning) as caught:
        fits = emfit.fit("gmm", x, k=2)
    assert len(caught) == 1
    assert caught[0].filename == __file__
    assert "3 of 5 problems did not converge: 2 degenerate" in str(caught[0].message)
    assert fits.converged.tolist() == [True, False, False, False, True]
    assert fits.reason[1] == "column x2: a value is infinite"


def test_a_study_crosses_its_sweeps_and_repeats_from_simulate():
    options = {"samples": 150, "replicates": 20, "seed": 7}
    fitting = {"fix": ["weight", "mean"], "start": MIXTURE | {"variance": [20, 25]}}
    sweep = {"algorithm": ["em", "auto"], "tol": np.array([1e-3, 1e-9])}
    study = emfit.study("gmm", MIXTURE, sweep=sweep, keep_replicates=True, **options, **fitting)
    assert study.swept == ["algorithm", "tol"]
    assert study["algorithm"].tolist() == ["em", "em", "auto", "auto"]
    assert study["tol"].tolist() == [1e-3, 1e-9] * 2
    fits = emfit.fit("gmm", emfit.simulate("gmm", MIXTURE, **options), **fitting)
    assert_allclose(study["iterations_mean"][3], fits.iterations.mean())
    rows = study.replicates.to_frame().query("algorithm == 'auto' and tol == 1e-9")
    assert_array_equal(rows["loglik"], fits.loglik)


def test_a_study_warns_once():
    with pytest.warns(emfit.ConvergenceWarning, match="10 of 10 fits .* 10 max_iter") as caught:
        emfit.study("gmm", MIXTURE, replicates=5, sweep={"max_iter": [1, 2]}, reach="none")
    assert len(caught) == 1


def test_simulation_continues_from_any_replicate():
    fit = emfit.fit("gmm", blobs(1, features=3), k=2)
    whole = emfit.simulate("gmm", fit, samples=10, replicates=6)
    assert whole.shape == (6, 10, 3)
    blocks = {name: block[0] for name, block in fit.params.items()}
    assert_array_equal(emfit.simulate("gmm", blocks, samples=10, replicates=2, first=4), whole[4:])


@pytest.mark.parametrize(
    "call",
    [
        lambda: emfit.fit("gmm", blobs(50, 2000), k=3, **ENDLESS),
        lambda: emfit.fit("gmm", blobs(1, 300_000), k=3, **ENDLESS),
        lambda: emfit.study("gmm", MIXTURE, samples=2000, **ENDLESS),
    ],
)
def test_another_thread_runs_meanwhile_and_ctrl_c_stops_the_call(call):
    # The call would take hours, and the timer can fire only if it lets go of the GIL.
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        call()
    signal.signal(signal.SIGINT, previous)
    assert emfit.fit("gmm", blobs(), k=2).converged.all()


def test_threads_do_not_disturb_one_another():
    x = blobs(16)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda problem: emfit.fit("gmm", problem, k=2), x))
    for part, expected in zip(parts, emfit.fit("gmm", x, k=2), strict=True):
        assert_same_fits(part, expected)


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "is_long", "has_bar"),
    [
        (Terminal, None, True, True),
        (Terminal, None, False, False),
        (Terminal, False, True, False),
        (io.StringIO, None, True, False),
        (io.StringIO, True, False, True),
    ],
)
def test_long_work_shows_a_bar_in_a_terminal(monkeypatch, stream, progress, is_long, has_bar):
    monkeypatch.setattr("emfit._progress.SECONDS_BEFORE_A_BAR", 0 if is_long else 3600)
    with redirect_stderr(stream()) as shown:
        emfit.fit("gmm", blobs(7), k=2, progress=progress)
    assert ("7/7" in shown.getvalue()) == has_bar
    assert bool(shown.getvalue()) == has_bar


def test_importing_and_fitting_load_only_numpy(script):
    code = """
import sys
before = set(sys.modules)
import emfit
repr(emfit.fit("gamma", [1, 2, 4.5]).predict([3]))
print(sorted({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names))
"""
    assert script(code) == "['emfit', 'numpy']\n"


def test_a_missing_extra_is_named(script):
    code = """
import sys, emfit
sys.modules.update(pandas=None, matplotlib=None, sklearn=None)
fits = emfit.fit("gamma", [1, 2, 4.5])
for use in (fits.to_frame, fits.plot, lambda: emfit.GaussianMixture):
    try:
        use()
    except ModuleNotFoundError as error:
        print(str(error).split()[-1])
"""
    assert script(code).split() == ["[pandas]", "[plot]", "[sklearn]"]


def test_the_catalogue_comes_from_the_library():
    assert "full|diag|tied|spherical" in emfit.options("gmm")["covariance"]
    assert "event" in emfit.options("gamma")
    assert "covariance" not in emfit.options("gamma")
    assert "cpu:baseline" in emfit.devices()
