"""The command's results, read back."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import emfit
from samples import CASES, assert_same_fits, fit_case, flags_of, wells

STORED = Path(__file__).parents[2] / "cli" / "stored" / "version-1.csv"


@pytest.mark.parametrize("name", CASES)
def test_the_command_and_python_give_the_same_bits(name, command):
    x, fits = fit_case(name)
    np.save("x.npy", x)
    command("fit", fits.model, "x.npy", "-o", "fits.csv", *flags_of(CASES[name]))
    stored = emfit.read("fits.csv")
    assert_same_fits(stored, fits)
    assert stored.description == fits.description
    assert stored.ids.tolist() == ["1", "2", "3"]
    files = {"design": CASES[name].shared["design"]} if name == "linear" else {}
    assert_array_equal(stored.predict(x, **files).loglik, fits.predict(x).loglik)
    fits.to_frame().to_csv("frame.csv")
    assert_same_fits(emfit.read("frame.csv"), fits)


def test_an_array_that_was_a_file_must_be_given_again(command):
    x, _ = fit_case("tomography")
    np.save("x.npy", x)
    np.save("r.npy", np.ones(x.shape[1]))
    command("fit", "tomography", "x.npy", "--shape=8x6", "--background=r.npy", "-o", "fits.csv")
    with pytest.raises(ValueError, match="background: the fit had one"):
        emfit.read("fits.csv").predict(x)


def test_the_first_format_stays_readable():
    fits = emfit.read(STORED)
    assert fits.ids.tolist() == ["A1", "=B2"]
    assert (fits.description, fits.device) == ("gmm k=2 covariance=full", "cpu:avx2")
    assert fits.features == ("x", "y")
    assert fits.params["covariance"][1, 0, 1, 0] == 0.05547711983489168


def test_awkward_names_and_ids_survive_and_match_a_frame(command):
    frame, _ = wells(("=SUM(1)", "a/b\\c", "-1 µ, 'x'"))
    frame = frame.rename(columns={"cd4": "cd 4\\$x$", "cd8": "é_1"}).assign(plate=7, cells=2)
    frame.to_csv("wells.csv", index=False)
    command("fit", "gmm", "wells.csv", "--by=well,plate", "--sample-weight=cells", "-o", "fits.csv")
    stored = emfit.read("fits.csv")
    fits = emfit.fit("gmm", frame, by=["well", "plate"], sample_weight="cells")
    assert_same_fits(stored, fits)
    assert stored.features == fits.features
    assert_allclose(stored.predict(frame[::-1]).loglik, fits.loglik[::-1] / 2)  # unweighted


def test_a_result_that_a_spreadsheet_saved_again_reads_the_same(tmp_path):
    lines = emfit.read(STORED).to_frame().to_csv(sep=";", decimal=",", lineterminator="\r\n")
    (tmp_path / "saved.csv").write_text(f"\ufeff{lines};;;\r\n", newline="")
    assert_same_fits(emfit.read(tmp_path / "saved.csv"), emfit.read(STORED))


def test_studies_and_rates_read_as_python_makes_them(command):
    truth, sweep = "shape=2 scale=3", "samples=20,40;algorithm=em,auto"
    sweeps = [f"--sweep={part}" for part in sweep.split(";")]
    command("study", "gamma", "--truth", truth, "--replicates=9", *sweeps, "-o", "study.csv")
    command("rate", "--angle=10,20", "-o", "rates.csv")
    for path, made in {
        "study.csv": emfit.study("gamma", truth, replicates=9, sweep=sweep),
        "rates.csv": emfit.rate(angle=[10, 20]),
    }.items():
        stored = emfit.read(path)
        assert type(stored) is type(made)
        assert list(stored) == list(made)
        for name in made.keys() - {"seconds"}:
            assert_array_equal(stored[name], made[name], err_msg=name)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-100], "line 3 has"),
        (lambda text: "", "not a result"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: text.replace("3.7572", "3.x"), "column mean_1_x"),
        (lambda text: text.replace("mean_2_y", "other"), "no column mean_2_y"),
        (lambda text: text.replace("converged", "done"), "'done' is no status"),
        (lambda text: text.replace("gmm", "gnn"), "gnn"),
        (lambda text: text.replace("k=2", "k=3", 1), "several models"),
    ],
)
def test_a_damaged_result_names_the_cause(tmp_path, damage, message):
    (tmp_path / "fits.csv").write_text(damage(STORED.read_text()))
    with pytest.raises(ValueError, match=f"fits.csv: .*{message}"):
        emfit.read(tmp_path / "fits.csv")


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "fits.csv").write_text(STORED.read_text())
    (tmp_path / "fits.csv.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(ValueError, match="format 99 needs a newer emfit"):
        emfit.read(tmp_path / "fits.csv")


@pytest.mark.parametrize("name", CASES)
def test_a_saved_frame_predicts_as_its_fit_or_asks_for_the_arrays(name, tmp_path):
    x, fits = fit_case(name)
    fits.to_frame().to_csv(tmp_path / "frame.csv")
    stored = emfit.read(tmp_path / "frame.csv")
    arrays = {key: given for key, given in CASES[name].shared.items() if np.ndim(given)}
    assert_array_equal(stored.predict(x, **arrays).loglik, fits.predict(x).loglik)
    if arrays:
        with pytest.raises(ValueError, match="the fit had one"):
            stored.predict(x)


@pytest.mark.parametrize("names", [("a, b\\", "c d", "e"), (0, 1, 2)])
def test_a_saved_frame_remembers_its_columns_and_their_roles(names, tmp_path):
    key, value, event = names
    frame, _ = wells()
    frame = frame.assign(cd4=frame["cd4"].abs(), cd8=frame["cd8"] > 0, other=1.5)
    frame.columns = [*names, "other"]
    fits = emfit.fit("gamma", frame, by=key, columns=value, event=event)
    fits.to_frame().to_csv(tmp_path / "frame.csv")
    assert_allclose(emfit.read(tmp_path / "frame.csv").predict(frame).loglik, fits.loglik)


def test_a_design_has_an_intercept_as_for_the_command(command):
    frame, _ = wells()
    frame.to_csv("wells.csv", index=False)
    flags = ["--by=well", "--columns=cd8", "--design=intercept,cd4"]
    command("fit", "linear", "wells.csv", *flags, "-o", "fits.csv")
    fits = emfit.fit("linear", frame, by="well", design=["intercept", "cd4"])
    assert_same_fits(emfit.read("fits.csv"), fits)
    assert_allclose(emfit.read("fits.csv").predict(frame).loglik, fits.loglik)


@pytest.mark.parametrize("by", ["day", ["day", "well"]])
def test_days_and_missing_keys_match_again_after_saving(by, tmp_path):
    frame, _ = wells(("2020-01-01", None, "2021-06-30"))
    frame["day"] = frame["well"].astype("datetime64[s]")
    fits = emfit.fit("gmm", frame, by=by, columns="cd4")
    fits.to_frame().to_csv(tmp_path / "frame.csv")
    assert_allclose(emfit.read(tmp_path / "frame.csv").predict(frame).loglik, fits.loglik)


@pytest.mark.parametrize("ending", ["jsonl", "h5"])
def test_every_format_reads_as_csv_does(ending, command):
    if ending == "h5" and os.environ.get("EMFIT_HDF5") == "OFF":
        pytest.skip("the command was built without HDF5")
    stored = emfit.read(STORED.with_suffix(f".{ending}"))
    assert (stored.ids.tolist(), stored.device) == (["A1", "=B2"], "cpu:avx2")
    assert stored.params["covariance"][1, 0, 1, 0] == 0.05547711983489168
    wells(("=a", "'=b", "café"))[0].to_csv("wells.csv", index=False, encoding="latin-1")
    truth = "--truth=weight=.5,.5 mean=0,4 variance=1,1"
    for words in (
        ["fit", "gmm", "wells.csv", "--by=well", "-k1..2", "--se", "--seed=3"],
        ["study", "gmm", truth, "--replicates=4", "--sweep=samples=30,40"],
    ):
        results = []
        for name in ("result.csv", f"result.{ending}"):
            command(*words, "-o", name)
            results.append(emfit.read(name))
        expected, found = (
            each.to_frame().drop(columns="seconds", errors="ignore") for each in results
        )
        assert_frame_equal(found, expected, check_exact=True, check_like=True)
        assert getattr(results[1], "options", None) == getattr(results[0], "options", None)
