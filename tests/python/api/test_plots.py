"""The plots, from results and from emfit-plot. They are judged by what they hold."""

import os
import pickle
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import Ellipse
from matplotlib.path import Path as Outline
from matplotlib.text import Text
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import emfit
from emfit import _plot_command
from samples import CASES, DESIGN, blobs, fit_case, flags_of, wells

MIXTURE = "weight=.5,.5 mean=-2,2 variance=4,4"
NOT_MATHEMATICS = r"_$\nonsense{$"


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def contents(figure):
    """Every number that a figure of one plot draws."""
    ax = figure.axes[0]
    parts = [line.get_xydata() for line in ax.lines] + [image.get_array() for image in ax.images]
    parts += [points.get_offsets() for points in ax.collections]
    parts += [patch.get_path().vertices for patch in ax.patches]
    return np.concatenate([np.ravel(part) for part in parts])


def texts(figure):
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.findobj(Text) if text.get_visible()]


def draw_file(*words):
    return _plot_command.draw(_plot_command.parse_arguments([*words, "-o", "unused.png"]))


@pytest.mark.parametrize("name", CASES)
def test_every_model_is_drawn_alike_from_a_result_and_from_its_file(name, command):
    x, fits = fit_case(name)
    np.save("x.npy", x)
    command("fit", fits.model, "x.npy", "-o", "fits.csv", *flags_of(CASES[name]))
    with_data, alone = contents(fits.plot(1)), contents(pickle.loads(pickle.dumps(fits)).plot(1))
    assert np.isfinite(with_data).all() and len(alone) > 0
    assert_allclose(contents(draw_file("fits.csv", "--id=2")), with_data, 1e-6)
    assert_array_equal(contents(draw_file("fits.csv", "--id=2", "--no-data")), alone)


def test_a_curve_is_the_marginal_density_over_the_weighted_histogram():
    x, weights = blobs(1, 400)[0], 1 + 4 * (np.arange(400) % 2)
    fit = emfit.fit("gmm", x, sample_weight=weights)
    ax = fit.plot(features=("x2",)).axes[0]
    grid, density = ax.lines[-1].get_xydata().T
    parts = zip(*(block[0] for block in fit.params.values()), strict=True)
    assert_allclose(
        density, sum(w * stats.norm(m[1], c[1, 1] ** 0.5).pdf(grid) for w, m, c in parts)
    )
    heights, edges, _ = ax.patches[0].get_data()
    assert_allclose(heights, np.histogram(x[:, 1], edges, weights=weights, density=True)[0])


def test_ellipses_lie_at_one_and_two_standard_deviations():
    fit = fit_case("gmm full")[1][0]
    ellipses = fit.plot(features=(1, 0)).findobj(Ellipse)
    for place, ellipse in enumerate(ellipses[:4]):
        outline = ellipse.get_patch_transform().transform([[1, 0], [0.6, 0.8]])[:, ::-1]
        gaps = outline - fit.params["mean"][0, place // 2]
        squares = gaps @ np.linalg.inv(fit.params["covariance"][0, place // 2]) * gaps
        assert_allclose(squares.sum(axis=1), (1 + place % 2) ** 2)


def test_censored_data_are_drawn_as_survival():
    times, seen = np.array([2.0, 3, 3, 5, 8, 9, 12]), np.array([1, 1, 0, 1, 0, 1, 0])
    fit = emfit.fit("gamma", times, event=seen)
    curve, steps, _ = (line.get_xydata() for line in fit.plot().axes[0].lines)
    truth = stats.gamma(fit.params["shape"][0], scale=fit.params["scale"][0])
    assert_allclose(curve[:, 1], truth.sf(curve[:, 0]))
    expected = stats.ecdf(stats.CensoredData.right_censored(times, seen == 0)).sf
    assert_allclose(steps[:, 1], expected.evaluate(steps[:, 0]))
    assert "what the intervals allow" in texts(emfit.fit("gamma", times, upper=times + 2).plot())


def test_the_spectrum_of_tones_is_the_periodogram():
    x, fits = fit_case("tones")
    frequencies, decibels = fits.plot(0).axes[0].lines[0].get_xydata().T
    sums = np.exp(-2j * np.pi * frequencies[:, None] * np.arange(x.shape[1])) @ x[0, :, 0]
    assert_allclose(10 ** (decibels / 10), abs(sums / x.shape[1]) ** 2, 1e-6, 1e-10)


def test_an_image_has_its_rows_and_columns():
    fits = fit_case("tomography")[1]
    image = fits.plot(2).axes[0].images[0].get_array()
    assert_array_equal(image, fits.params["intensity"][2].reshape(8, 6))


def test_a_design_for_each_problem_is_drawn_with_its_own():
    designs = np.stack([DESIGN, DESIGN[::-1]])
    fits = emfit.fit("linear", designs @ [[1], [2], [3]], design=designs)
    assert_allclose(*fits.plot(1).axes[0].collections[0].get_offsets().T, atol=1e-6)


def test_the_grid_begins_with_failures_and_then_the_least_likely():
    x = blobs(9, 60, 1) * np.arange(1, 10)[:, None, None]
    x[2, 0], x[4] = np.inf, 1
    with pytest.warns(emfit.ConvergenceWarning):
        figure = emfit.fit("gmm", [*x, []]).plot(count=5)
    titles = [ax.get_title("left") for ax in figure.axes]
    assert sorted(titles[:3]) == ["2: bad_input", "4: degenerate", "9: bad_input"]
    assert [title[:9] for title in titles[3:]] == ["8: loglik", "7: loglik"]
    assert "no observations" in texts(figure)


@pytest.mark.filterwarnings("ignore::emfit.ConvergenceWarning")
@pytest.mark.parametrize("name", ["gmm", "gmm full", "poisson", "kmeans", "gamma", "hmm", "tones"])
def test_hard_data_are_drawn_without_a_warning(name):
    x, fits = fit_case(name)
    x = np.concatenate([x, x])
    x[0], x[1, 1:], x[2, 3], x[3, 3], x[4] = 0, 5, np.inf, 1e9, x[4] * 1e-12
    assert len(emfit.fit(fits.model, [*x, x[5, :1]]).plot().axes) == 7


@pytest.mark.parametrize("form", ["full", "diag"])
def test_the_noise_region_makes_no_component_less_likely(form):
    fit = emfit.fit("gmm", fit_case("gmm full")[0][0], covariance=form)
    point = np.array([9.0, 7])
    region = fit.plot(kind="noise", points=point).axes[0].patches[0].get_xy()
    probes = np.random.default_rng(0).uniform(-3, 12, (4000, 2))
    inside = Outline(region).contains_points(probes)

    def parts(y):
        at = fit.predict(y)
        return at.log_density[:, None] + np.log(at.responsibility)

    margin = (parts(probes) - parts(point[None])).min(axis=1)
    assert inside.sum() > 50
    assert margin[inside].min() >= 0
    if form == "full":  # the rule for each coordinate allows only a part of that
        assert margin[~inside].max() < 0.01


def test_traces_show_what_is_still_to_gain(command):
    x = blobs(3, features=1) / 2
    fits = emfit.fit("gmm", x, algorithm="em", trace=True)
    figure = fits.plot(kind="trace", count=1)
    slowest = fits.iterations.argmax()
    gaps = fits.loglik[slowest] - fits.trace["loglik"][slowest, :-1]
    assert_allclose(figure.axes[0].lines[0].get_ydata(), gaps)
    np.save("x.npy", x)
    command("fit", "gmm", "x.npy", "--algorithm=em", "--trace=trace.csv")
    assert_array_equal(contents(draw_file("trace.csv", "--count=1")), contents(figure))


def test_a_study_has_a_curve_and_a_band_for_each_setting(command):
    options = {"replicates": 20, "fix": "weight,mean", "algorithm": "nem"}
    sweep = {"noise_kind": ["truncated", "blind"], "noise": [2, 0, 1]}
    study = emfit.study("gmm", MIXTURE, sweep=sweep, **options)
    ax = study.plot("reach").axes[0]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["truncated", "blind"]
    assert_array_equal(ax.lines[1].get_xydata(), np.c_[[0, 1, 2], study["reach_mean"][[4, 5, 3]]])
    band = ax.collections[1].get_paths()[0].vertices[:, 1]
    assert set(band) == {*study["reach_lo"][3:], *study["reach_hi"][3:]}
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += ["--sweep=noise-kind=truncated,blind", "--sweep=noise=2,0,1"]
    command("study", "gmm", "--truth", MIXTURE, *flags, "-o", "study.csv")
    drawn = draw_file("study.csv", "-y", "saving", "-x", "noise-kind")
    assert_array_equal(contents(drawn), contents(study.plot("saving", "noise_kind")))
    assert len(emfit.study("gmm", MIXTURE, **options).plot().axes[0].lines) == 1


def test_an_rmse_has_its_bound_beside_it():
    study = emfit.study("signals", "frequency=.1", replicates=10, sweep={"snr": [10, 20]})
    error, bound = study.plot().axes[0].lines
    assert_array_equal(error.get_ydata(), study["frequency_1_rmse"])
    assert_array_equal(bound.get_ydata(), study["frequency_1_crb"])


def test_rates_are_curves_against_the_angle_or_bars(command):
    command("rate", "--angle=0,30,60,90", "-o", "rates.csv")
    em, sage = (line.get_xydata().T for line in draw_file("rates.csv").axes[0].lines)
    assert_allclose(em[1], np.cos(np.radians(em[0] / 2)) ** 2)
    assert_allclose(sage[1], np.cos(np.radians(sage[0])) ** 2, atol=1e-12)
    rates = emfit.rate(design=DESIGN, blocks=[1, 2])
    assert [bar.get_width() for bar in rates.plot().axes[0].patches] == rates["rate"].tolist()


def test_ids_and_column_names_stay_text():
    frame, _ = wells((NOT_MATHEMATICS, "b", "c"))
    frame = frame.rename(columns={"cd4": NOT_MATHEMATICS + "4"})
    fits = emfit.fit("gmm", frame, by="well", trace=True)
    for figure in (fits.plot(), fits.plot(0), fits.plot(0, kind="noise")):
        assert NOT_MATHEMATICS + "4" in texts(figure)
    assert NOT_MATHEMATICS in texts(fits.plot(kind="trace"))
    assert any(text.startswith(f"{NOT_MATHEMATICS}: ") for text in texts(fits.plot(0)))
    labels = np.array([NOT_MATHEMATICS, "b"])
    table = {"start": labels, "replicates": np.ones(2), "iterations_mean": np.ones(2)}
    assert NOT_MATHEMATICS in texts(emfit.Study(table).plot())


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"kind": "best"}, "kind"),
        ({"kind": "trace"}, "trace=True"),
        ({"kind": "fit"}, "problem"),
        ({"count": 0}, "count"),
        ({"problem": "A9"}, "'A9'"),
        ({"problem": 0, "features": ("cd3",)}, "features"),
        ({"problem": 0, "values": np.ones((5, 3))}, "values"),
        ({"problem": 0, "kind": "noise", "points": [1, 2, 3]}, "points"),
    ],
)
def test_errors_name_the_argument(keywords, message):
    with pytest.raises(ValueError, match=message):
        emfit.fit("gmm", wells()[0], by="well").plot(**keywords)


@pytest.fixture
def table_result(command):
    """A result in another folder than its table, which only the command's reader could read."""
    frame, _ = wells(("=A1", "B2", "C3"))
    frame["cells"] = 1 + np.arange(len(frame)) % 4
    Path("run").mkdir()
    Path("run/wells.txt").write_text("A title\n" + frame.to_csv(sep=";", decimal=",", index=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("run")
        flags = ["--by=well", "--columns=cd8", "--sample-weight=cells"]
        command("fit", "gmm", "wells.txt", *flags, "-o", "fits.csv")
    return emfit.fit("gmm", frame, by="well", columns="cd8", sample_weight="cells")


def test_the_command_finds_and_reads_the_fits_own_data(table_result):
    assert_allclose(contents(draw_file("run/fits.csv", "--id==A1")), contents(table_result.plot(0)))
    assert _plot_command.main(["run/fits.csv", "-o", "worst.svg"]) == 0
    assert "The worst 3 of 3 fits" in Path("worst.svg").read_text()
    assert sorted(path.name for path in Path().iterdir()) == ["run", "worst.svg"]


def test_the_command_never_passes_other_data_off_as_the_fits(table_result, capsys):
    table = pd.read_csv("run/wells.txt", sep=";", decimal=",", skiprows=1)
    table.assign(cd8=table["cd8"] + 1).to_csv("run/wells.txt", index=False)
    assert _plot_command.main(["run/fits.csv", "-o", "a.png"]) == 2
    assert "wells.txt changed after the fit" in capsys.readouterr().err
    assert _plot_command.main(["run/fits.csv", "--data", "run/wells.txt", "-o", "a.png"]) == 0
    Path("run/wells.txt").unlink()
    assert _plot_command.main(["run/fits.csv", "-o", "a.png"]) == 0
    assert "drawn alone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent.csv"], "absent.csv"),
        (["run/wells.txt"], "wells.txt"),
        (["run/fits.csv", "--id=Z"], "--id: there is no fit with the id 'Z'"),
        (["run/fits.csv", "-y", "reach"], "-y: run/fits.csv holds fits"),
        (["run/fits.csv", "--data", "absent.csv"], "absent.csv"),
        (["run/fits.csv", "--id=B2", "--kind=noise"], "two features"),
        (["run/fits.csv", "-o", "run/fits.csv"], "must end in .png"),
        (["run/fits.csv", "-o", "nowhere/a.png"], "cannot be created"),
    ],
)
def test_the_command_names_a_mistake_and_keeps_the_old_picture(
    table_result, capsys, words, message
):
    Path("a.png").write_text("earlier")
    assert _plot_command.main(["-o", "a.png", *words]) == 2
    assert message in capsys.readouterr().err
    assert Path("a.png").read_text() == "earlier"


@pytest.mark.skipif(os.environ.get("EMFIT_HDF5") == "OFF", reason="the command has no HDF5")
def test_the_command_draws_a_result_and_its_data_from_hdf5(command):
    command(
        "simulate", "gmm", "--truth=weight=.5,.5 mean=0,5 variance=1,1", "--replicates=2", "-ox.h5"
    )
    for result in ("fits.csv", "fits.h5"):
        command("fit", "gmm", "x.h5:/values", "-o", result)
    drawn = contents(draw_file("fits.h5", "--id=2"))
    assert_allclose(drawn, contents(draw_file("fits.csv", "--id=2")))
    assert not np.array_equal(drawn, contents(draw_file("fits.h5", "--id=2", "--no-data")))
