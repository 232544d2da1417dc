"""Missing values, choices, errors, intervals and the test, beside what the command writes."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import emfit
from emfit import _plot_command

FORMS = ["spherical", "diag", "full"]
ANALYSES = {
    "choice": {"k": "1..4", "covariance": "spherical,diag,full", "criterion": "icl"},
    "simple forms": {"k": "1..3", "covariance": "spherical,diag", "se": True},
    "one feature": {"k": "1..3", "columns": "x", "se": True, "intervals": "wald"},
    "prior": {"prior": "conjugate", "weights": "equal"},
    "bootstrap": {"k": 1, "intervals": "nonparametric", "test": "bootstrap", "bootstrap": 39},
}


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.fixture
def groups():
    """They have one, two and three clusters. In the last, the features go together."""
    random, rows = np.random.default_rng(2), np.arange(120)
    x = np.concatenate([9 * (rows % k) for k in (1, 2, 3)]) + random.normal(size=360)
    y = random.normal(size=360)
    y[240:] = x[240:] + 0.3 * y[240:]
    frame = pd.DataFrame({"group": np.repeat(["one", "two", "three"], 120), "x": x, "y": y})
    frame.loc[[5, 130], "x"] = frame.loc[[6, 130], "y"] = np.nan
    return frame


@pytest.fixture
def chosen(groups):
    return emfit.fit("gmm", groups, by="group", k=range(1, 5), covariance=FORMS, candidates=True)


def draw_file(*words):
    return _plot_command.draw(_plot_command.parse_arguments([*words, "-o", "unused.png"]))


@pytest.mark.parametrize("name", ANALYSES)
def test_the_command_and_python_give_the_same_table(name, groups, command):
    groups.to_csv("groups.csv", index=False)
    options = ANALYSES[name]
    flags = [f"--{key}" + f"={value}" * (value is not True) for key, value in options.items()]
    command("fit", "gmm", "groups.csv", "--by=group", "-o", "fits.csv", *flags)
    fits = emfit.fit("gmm", groups, by="group", **options)
    frame = fits.to_frame()
    assert ["id", *frame] == list(pd.read_csv("fits.csv"))
    frame.to_csv("frame.csv")
    for again in (
        emfit.read("fits.csv"),
        emfit.read("frame.csv"),
        pickle.loads(pickle.dumps(fits)),
    ):
        assert_frame_equal(again.to_frame(), frame, check_exact=True, check_names=False)
        new = again.predict(groups, by="group", columns=fits.features)
        assert_allclose(new.loglik, fits.loglik, 1e-10)


def test_every_kind_of_missing_value_is_marginalised_and_imputed():
    x, y = [1, 2, None, 4, 3, 5], [2, 4.5, 5, 9, 5, 9]
    plain = pd.DataFrame({"x": x, "y": y})
    with_na = [pd.NA if value is None else value for value in x]
    expected = emfit.fit("gmm", plain, k=1, covariance="diag")
    assert (expected.missing, expected.n) == (1, 6)
    for values in (
        plain.convert_dtypes(),
        plain.assign(x=pd.Series(with_na, dtype=object)),
        plain.assign(unused=np.nan),
        np.array([with_na, y], object).T,
        np.ma.masked_equal(plain.fillna(-1).to_numpy(), -1),
    ):
        assert emfit.fit("gmm", values, k=1, covariance="diag").loglik == expected.loglik
    assert_allclose(expected.predict(plain).fitted, plain.fillna(3), 1e-3)
    assert "missing" not in emfit.fit("gmm", plain.dropna(), k=1).to_frame()


def test_each_fit_has_its_own_model(groups, chosen):
    assert chosen.description == "gmm k=1..4 covariance=spherical,diag,full"
    assert chosen.k.tolist() == [1, 2, 3]
    assert chosen["three"].descriptions.tolist() == ["gmm k=3 covariance=full"]
    assert np.isnan(chosen.params["weight"]).sum(axis=1).tolist() == [3, 2, 1]
    alone = emfit.fit("gmm", groups, by="group", covariance="spherical")["two"]
    assert alone.k == 2
    assert_array_equal(emfit.simulate("gmm", chosen["two"]), emfit.simulate("gmm", alone))
    again = emfit.fit("gmm", groups[::-1], by="group", start=chosen, max_iter=50)
    assert_array_equal(again.descriptions, chosen.descriptions[::-1])
    assert_allclose(again.bic, chosen.bic[::-1], 1e-6)


def test_the_candidates_are_the_commands(groups, chosen, command):
    groups.to_csv("groups.csv", index=False)
    flags = ["--by=group", "-k1..4", f"--covariance={','.join(FORMS)}", "--candidates=all.csv"]
    command("fit", "gmm", "groups.csv", *flags)
    stored = pd.read_csv("all.csv", index_col=0, na_filter=False)
    table = chosen.candidates
    assert_frame_equal(stored, table.astype({"chosen": int}), False, check_names=False)
    assert_array_equal(table.bic[table.chosen], chosen.bic)
    assert_frame_equal(chosen["two"].candidates, table.loc["two"])


def test_what_was_not_asked_for_says_how_to_ask(groups):
    fits = emfit.fit("gmm", groups, by="group", k=1)
    for name, option in (("p_value", "test"), ("se_status", "se"), ("candidates", "candidates")):
        with pytest.raises(AttributeError, match=f"it needs {option}="):
            getattr(fits, name)
    with pytest.warns(emfit.ConvergenceWarning, match='prior="conjugate"'):
        none = emfit.fit("gmm", [1, 1, 1, 5, 5, 5], k=[2, 3], se=True)
    assert (none.k, none.se_status) == (0, "no_fit")


def test_errors_intervals_and_the_trace(groups):
    options = {"k": 1, "se": True, "intervals": "parametric", "prior": "conjugate", "trace": True}
    fits = emfit.fit("gmm", groups[:120], columns="x", **options)
    error = (fits.params["variance"].item() / fits.n) ** 0.5
    assert_allclose(fits.se["mean"].item(), error, 0.01)
    assert_allclose((fits.hi["mean"] - fits.lo["mean"]).item(), 2 * 1.96 * error, 0.1)
    assert fits.trace["objective"][0, -1] == fits.reports["objective"]


def test_a_chosen_fit_is_drawn_as_its_model_alone_is(groups, chosen, command):
    groups.to_csv("groups.csv", index=False)
    flags = ["--by=group", "-k1..4", f"--covariance={','.join(FORMS)}", "--candidates=all.csv"]
    command("fit", "gmm", "groups.csv", "-o", "fits.csv", *flags)
    alone = emfit.fit("gmm", groups, by="group", covariance="spherical").plot("two").axes[0]
    for figure in (chosen.plot("two"), draw_file("fits.csv", "--id=two")):
        ax = figure.axes[0]
        assert ax.get_title("left") == alone.get_title("left")
        assert [each.width for each in ax.patches] == [each.width for each in alone.patches]
        assert_array_equal(ax.collections[0].get_facecolor(), alone.collections[0].get_facecolor())

    table = chosen["two"].candidates.query("status == 'converged'")
    for figure in (chosen.plot("two", kind="criterion"), draw_file("all.csv", "--id=two")):
        drawn = np.concatenate([line.get_xydata() for line in figure.axes[0].lines])
        assert {*zip(table.k, table.bic, strict=True)} <= {*map(tuple, drawn)}
        assert drawn[-1].tolist() == [2, chosen.bic[1]]
    assert len(draw_file("all.csv").axes) == 3


def test_estimates_are_drawn_with_their_intervals(groups):
    fits = emfit.fit("gmm", groups, by="group", k=range(1, 4), intervals="wald")
    ax = fits.plot(kind="estimates", features=("y",)).axes[0]
    assert_array_equal([line.get_xdata() for line in ax.lines], fits.params["mean"][:, :, 1].T)
    ends = [segment[:, 0] for segment in ax.collections[0].get_segments()]
    assert_array_equal(ends, np.c_[fits.lo["mean"][:, 0, 1], fits.hi["mean"][:, 0, 1]])
    assert [label.get_text() for label in ax.get_yticklabels()] == ["one", "two", "three"]
    assert len(fits.plot(parameter="weight_2").axes[0].lines) == 1
    with pytest.raises(ValueError, match="did you mean 'weight'"):
        fits.plot(parameter="weigth")
