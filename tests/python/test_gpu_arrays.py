"""Arrays that stay on the GPU, with the package built on the CUDA test double."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import emfit
from gpu_double import GpuArray, OldGpuArray, runtime
from samples import CASES, assert_same_fits, blobs

QUICK = {"k": 2, "restarts": 1}


def fit_on(device, values, **keywords):
    return emfit.fit("gmm", values, device=device, **QUICK, **keywords)


@pytest.mark.parametrize("kind", [GpuArray, OldGpuArray])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i4", "i8"])
def test_values_never_pass_through_the_host(kind, dtype):
    x = (10 * blobs(2, 4000)).astype(dtype)
    on_gpu = kind.of(x)
    runtime.cuda_sim_clear_counters()
    fits = fit_on("auto", on_gpu)
    counters = runtime.cuda_sim_read_counters()
    assert counters.bytes_to_host + counters.bytes_to_device < x.nbytes / 10
    assert fits.device == "cuda:0"
    assert on_gpu.memory.streams == [1], "the maker must order the default stream after its work"
    assert_same_fits(fits, fit_on("cuda", x))
    assert_allclose(fits.loglik, fit_on("cpu", x).loglik, 1e-9)


def test_views_are_read_in_place_on_the_gpu_that_holds_them():
    x = blobs(3, 100, 3)
    view = GpuArray.of(x.transpose(2, 1, 0), device=1).transpose(2, 1, 0)[1:, ::-2, 1:]
    fits = fit_on("auto", view)
    assert fits.device == "cuda:1"
    assert_same_fits(fits, fit_on("cuda", x[1:, ::-2, 1:]))
    rows = fit_on("auto", GpuArray.of(x[:, :, 0]), rows=True)
    assert_same_fits(rows, fit_on("cuda", x[:, :, :1]))


def test_ragged_values_weights_and_starts_may_be_there_too():
    x, weights, offsets = blobs(1, 150)[0], 1 + np.arange(150) % 2, np.array([0, 60, 150])
    means = np.array([[[0.0, 0], [6, 6]], [[5, 5], [1, 1]]])
    expected = fit_on("cuda", x, offsets=offsets, sample_weight=weights, start={"mean": means})
    x, weights, offsets, means = map(GpuArray.of, (x, weights, offsets, means))
    fits = fit_on("auto", x, offsets=offsets, sample_weight=weights, start={"mean": means})
    assert_same_fits(fits, expected)


@pytest.mark.parametrize("kind", [GpuArray, OldGpuArray])
def test_predictions_plots_and_the_estimator_take_them(kind):
    x = blobs(2)
    fits = fit_on("auto", kind.of(x))
    assert_array_equal(fits.predict(GpuArray.of(x)).label, fits.predict(x, device="cpu").label)
    assert_array_equal(
        np.sort(fits.plot(1).axes[0].collections[0].get_offsets(), 0), np.sort(x[1], 0)
    )
    on_gpu = GpuArray.of(x[0])
    ours, on_cpu = (emfit.GaussianMixture(2, random_state=0).fit(each) for each in (on_gpu, x[0]))
    assert_allclose(ours.score_samples(on_gpu), on_cpu.score_samples(x[0]), 1e-6)


@pytest.mark.parametrize("name", ["linear", "tones", "directions", "joint"])
def test_complex_values_and_shared_arrays_may_be_there(name):
    case = CASES[name]
    x = emfit.simulate(case.model, case.truth, replicates=2, **case.drawing, **case.shared)
    shared = {
        key: GpuArray.of(np.array(given)) if np.ndim(given) else given
        for key, given in case.shared.items()
    }
    fits = emfit.fit(case.model, GpuArray.of(x), **shared)
    assert_same_fits(fits, emfit.fit(case.model, x, device="cuda", **case.shared))
    assert fits.plot(0).axes[0].has_data()


def test_nothing_is_left_on_the_gpu():
    gc.collect()
    before = runtime.cuda_sim_read_counters().device_bytes
    fits = fit_on("auto", GpuArray.of(blobs(1)))
    with pytest.raises(ValueError, match="values"):
        fit_on("auto", GpuArray.of(blobs(1)[None]))
    assert fits.converged.all()
    del fits
    gc.collect()
    assert runtime.cuda_sim_read_counters().device_bytes == before


@pytest.mark.parametrize(
    ("make", "device", "error", "message"),
    [
        (lambda x: GpuArray.of(x.astype("f2")), "auto", TypeError, "values: the type"),
        (lambda x: [GpuArray.of(x[0])], "auto", TypeError, "values: join"),
        (GpuArray.of, "cpu", ValueError, "values"),
        (GpuArray.of, "cuda:1", ValueError, "values"),
    ],
)
def test_misuse_is_refused(make, device, error, message):
    with pytest.raises(error, match=message):
        fit_on(device, make(blobs(1)))


def test_a_failure_of_the_device_is_an_exception():
    launch = 1
    runtime.cuda_sim_fail_nth(launch, 1)
    with pytest.raises(RuntimeError, match="cuda"):
        fit_on("cuda", blobs(1))
    assert fit_on("cuda", blobs(1)).converged.all()


@pytest.mark.filterwarnings("ignore::emfit.ConvergenceWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"k": range(1, 3), "candidates": True, "prior": "conjugate"},
        {"k": 1, "se": True, "intervals": "wald"},
        {"k": 1, "intervals": "parametric", "bootstrap": 9, "level": 0.8},
        {"k": 1, "test": "bootstrap", "bootstrap": 4},
    ],
)
def test_each_analysis_takes_values_on_the_gpu(options):
    x = blobs(2, 40)
    x[:, ::7, 0] = np.nan
    options = options | {"restarts": 1, "algorithm": "em", "tol": 0, "max_iter": 5}
    fits = emfit.fit("gmm", GpuArray.of(x), **options)
    assert fits.device == "cuda:0"
    on_cpu = emfit.fit("gmm", x, device="cpu", **options)
    frames = (each.to_frame().select_dtypes("number") for each in (fits, on_cpu))
    assert_allclose(*frames, 1e-6, 1e-9)


def test_all_gpus_share_host_arrays_and_leave_gpu_arrays_where_they_are():
    x = blobs(4, 30)
    expected = fit_on("cuda:0", x)
    for values, device in ((x, "cuda:all"), (GpuArray.of(x, device=1), "cuda:1")):
        fits = fit_on("cuda:all", values)
        assert fits.device == device
        assert_array_equal(fits.loglik, expected.loglik)
