"""Every way to give the values leads to the same bits, or to an error that names the argument."""

import io
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import emfit
from samples import assert_same_fits, blobs, wells


def fit(values, **keywords):
    return emfit.fit("gmm", values, k=2, **keywords)


def in_records(x):
    records = np.zeros(x.shape, [("flag", "i1"), ("value", "f8")])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda x: x[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
    "spaced": lambda x: np.repeat(x, 2, axis=1)[:, ::2],
    "read-only": lambda x: np.frombuffer(x.tobytes()).reshape(x.shape),
    "spelt-out byte order": lambda x: x.view(np.dtype(">f8").newbyteorder()),
}
CONVERTED = {
    "big-endian": lambda x: x.astype(">f8"),
    "unaligned": in_records,
    "objects": lambda x: x.astype(object),
    "long double": lambda x: x.astype(np.longdouble),
    "list of arrays": list,
    "nested lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", LAYOUTS | CONVERTED)
def test_layouts_give_the_same_fits(layout):
    x = blobs()
    assert_same_fits(fit((LAYOUTS | CONVERTED)[layout](x)), fit(x))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_strided_arrays_are_not_copied(layout):
    x = LAYOUTS[layout](blobs(problems=2, rows=30_000))
    tracemalloc.start()
    fit(x, tol=1e-2, restarts=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 20


@pytest.mark.parametrize("dtype", ["f4", "f2", "i8", "i4", "i2", "u1", "u8"])
def test_types_are_read_by_value(dtype):
    x = (10 * blobs() + 50).astype(dtype)
    assert_same_fits(fit(x), fit(x.astype(float)))


def test_one_problem_has_one_or_two_axes():
    x = blobs(features=1)
    assert_same_fits(fit(x[1]), fit(x)[1])
    assert_same_fits(fit(x[1, :, 0]), fit(x)[1])
    assert_same_fits(fit(x[1, :, 0].tolist()), fit(x)[1])
    assert_same_fits(fit(x[:, :, 0], rows=True), fit(x))


def test_ragged_problems_are_as_if_alone():
    parts = [problem[:length] for problem, length in zip(blobs(), (120, 45, 80, 60), strict=True)]
    weights = [1 + np.arange(len(part)) % 3 for part in parts]
    fits = fit(parts, sample_weight=weights)
    for index, part in enumerate(parts):
        assert_same_fits(fits[index], fit(part, sample_weight=weights[index]))
    joined = {"offsets": [0, 120, 165, 245, 305], "sample_weight": np.concatenate(weights)}
    assert_same_fits(fit(np.concatenate(parts), **joined), fits)


def test_a_mapping_names_its_problems():
    x = blobs(2)
    weights = {"right": np.full(120, 2), "left": np.ones(120)}
    fits = fit({"left": x[0], "right": x[1]}, sample_weight=weights)
    assert fits.ids.tolist() == ["left", "right"]
    assert fits["right"].n == 240


def test_a_bad_problem_spoils_no_other():
    x = blobs(3)
    masked = np.ma.masked_array(x.copy(), False)
    masked[1, :, 0] = np.ma.masked
    with pytest.warns(emfit.ConvergenceWarning):
        fits = fit([x[0], [], masked[1], x[2]])
    assert fits.status.tolist() == ["converged", "bad_input", "bad_input", "converged"]
    assert fits.reason[1] == "no observations"
    assert_same_fits(fits[[0, 3]], fit(x[[0, 2]]))


def test_a_batch_may_be_empty():
    for values in (np.empty((0, 10, 1)), []):
        fits = fit(values, trace=True)
        assert len(fits) == len(fits.to_frame()) == 0
        assert "no problems" in repr(fits)


def test_a_frame_is_cut_by_its_keys():
    frame, x = wells()
    fits = fit(frame, by="well")
    assert fits.ids.tolist() == ["A1", "B2", "C3"]
    assert fits.features == ("cd4", "cd8")
    assert_same_fits(fits, fit(x))
    assert_same_fits(fit(frame.set_index("well"), by="well"), fits)
    assert fit(pd.read_csv(io.StringIO(frame.to_csv())), by="well").features == fits.features
    assert_same_fits(fit(frame.convert_dtypes(), by="well"), fits)
    assert_same_fits(fit(frame, by="well", columns="cd8"), fit(x[:, :, 1:]))
    assert_same_fits(fit(frame["cd4"]), fit(frame["cd4"].to_numpy()))


def test_several_keys_and_missing_ones_keep_every_row():
    frame, x = wells(("A1", None, "A1"))
    frame["plate"] = [1, 1, 2] * 80
    fits = fit(frame, by=["plate", "well"])
    assert_same_fits(fits, fit(x))
    assert_same_fits(fits[2, "A1"], fit(x[2]))
    assert fits.to_frame().index.names == ["plate", "well"]


def test_a_column_with_a_role_is_not_fitted():
    frame, x = wells()
    frame["cells"] = np.repeat(1 + np.arange(80) % 3, 3)
    expected = fit(x, sample_weight=1 + np.arange(80) % 3)
    assert_same_fits(fit(frame, by="well", sample_weight="cells"), expected)
    weights = frame.pop("cells")
    assert_same_fits(fit(frame, by="well", sample_weight=weights), expected)
    with pytest.raises(ValueError, match="sample_weight: its index"):
        fit(frame, by="well", sample_weight=weights[::-1])


def test_a_typo_never_makes_a_column_disappear():
    frame, _ = wells()
    frame["cd8"] = frame["cd8"].astype(str)
    frame.loc[7, "cd8"] = "1.2.3"
    with pytest.raises(TypeError, match=r"'cd8'.*'1\.2\.3'"):
        fit(frame, by="well")


def test_rows_of_a_frame_end_at_their_last_value():
    x = blobs(3, features=1)[:, :, 0]
    frame = pd.DataFrame(x.copy())
    frame.iloc[1, 100:] = np.nan
    frame.insert(0, "cell", ["a", "b", "c"])
    fits = fit(frame, rows=True)
    assert fits.ids.tolist() == ["a", "b", "c"]
    assert_same_fits(fits, fit([x[0], x[1, :100], x[2]]))


def test_interleaved_sequences_are_gathered():
    x = blobs(2, 60, 1)
    frame = pd.DataFrame({"speed": x.transpose(1, 0, 2).ravel(), "animal": ["cat", "dog"] * 60})
    fits = emfit.fit("hmm", frame, sequence="animal", k=2)
    alone = emfit.fit("hmm", x.ravel(), sequence=["cat"] * 60 + ["dog"] * 60, k=2)
    assert_same_fits(fits, alone)
    path = alone.predict(x.ravel(), sequence=np.repeat([0, 1], 60)).label
    assert_array_equal(fits.predict(frame).label, path.reshape(2, 60).T.ravel())


def test_starts_in_every_form_agree():
    x = blobs(3)
    mean, covariance = [[0, 0], [6, 6]], [[2, 0.5], [0.5, 1]]
    options = {"tol": 0, "max_iter": 2, "algorithm": "em"}
    starts = [
        {"mean": mean, "covariance": covariance},
        {"mean": np.tile(mean, (3, 1, 1)), "covariance": [covariance] * 2},
        {"mean": "0,0,6,6", "covariance": np.tile(covariance, (3, 2, 1, 1))},
    ]
    with pytest.warns(emfit.ConvergenceWarning):
        written = fit(x, start="mean=0,0,6,6 covariance=2,.5,1", **options)
        for start in starts:
            assert_same_fits(fit(x, start=start, **options), written)
        assert_same_fits(emfit.fit("gmm", x, start=starts[0], **options), written)


def test_a_result_is_a_start_matched_by_id():
    frame, _ = wells()
    fits = emfit.fit("gmm", frame, by="well", k=2, covariance="diag")
    again = emfit.fit("gmm", frame[::-1], by="well", start=fits, fix="mean")
    assert again.description == fits.description
    assert_array_equal(again.params["mean"], fits.params["mean"][::-1])
    assert_allclose(again.loglik, fits.loglik[::-1])
    with pytest.raises(ValueError, match="start: there is no fit with the id 'C3'"):
        emfit.fit("gmm", frame, by="well", start=fits[:2])
    with pytest.raises(ValueError, match="columns: start has them in the order cd4, cd8"):
        emfit.fit("gmm", frame, by="well", columns=["cd8", "cd4"], start=fits)


X = blobs()
FRAME = wells()[0]


@pytest.mark.parametrize(
    ("values", "keywords", "error", "message"),
    [
        (X, {"max_itre": 5}, ValueError, "'max_itre'; did you mean 'max_iter'"),
        (X, {"tol": -1}, ValueError, "tol"),
        (X, {"max_iter": 2.5}, ValueError, "max_iter"),
        (X, {"covariance": "ful"}, ValueError, "covariance"),
        (X, {"samples": 5}, ValueError, "samples"),
        (X, {"device": "cuda:99"}, (ValueError, RuntimeError), "cuda"),
        (X, {"by": "well"}, ValueError, "by"),
        (X, {"rows": True}, ValueError, "rows"),
        (X, {"outputs": "pases"}, ValueError, "pases.*passes"),
        (X, {"sample_weight": np.ones(7)}, ValueError, "sample_weight"),
        (X, {"sample_weight": "cells"}, TypeError, "sample_weight"),
        (X, {"start": 3}, TypeError, "start"),
        (X, {"start": {"maen": [0, 1]}}, ValueError, "maen"),
        (X, {"start": {"mean": np.zeros((5, 7))}}, ValueError, "start"),
        (X, {"start": {"covariance": [[1, 2], [3, 4]]}}, ValueError, "start.*symmetric"),
        (X[0], {"offsets": [0, 70, 50]}, ValueError, "offsets"),
        (X[0], {"offsets": [0, 50.5]}, TypeError, "offsets"),
        (X[None], {}, ValueError, "values"),
        (X + 1j, {}, ValueError, "values"),
        ("data.csv", {}, TypeError, "values"),
        (None, {}, (TypeError, ValueError), "values"),
        (np.arange(9).astype("datetime64[s]"), {}, TypeError, "values"),
        ([X[0], X[1, :, :1]], {}, ValueError, r"values\[1\]"),
        ([X[0, :, 0], X[1, :, 0]], {"rows": True, "offsets": [0, 1]}, ValueError, "rows"),
        (list(X), {"sample_weight": [np.ones(120)]}, ValueError, "sample_weight"),
        ({"a": X[0]}, {"sample_weight": {"b": np.ones(120)}}, ValueError, "sample_weight"),
        (FRAME, {"by": "wel"}, ValueError, "by.*did you mean 'well'"),
        (FRAME, {"columns": ["well"]}, TypeError, "columns.*'well'"),
        (FRAME, {"sample_weight": 2.0}, ValueError, "sample_weight"),
        (FRAME[["well"]], {}, ValueError, "values"),
    ],
)
def test_errors_name_the_argument(values, keywords, error, message):
    with pytest.raises(error, match=message):
        fit(values, **keywords)


def test_an_unknown_model_is_named():
    with pytest.raises(ValueError, match=r"gmn.*gmm"):
        emfit.fit("gmn", X)
    with pytest.raises(TypeError, match="model"):
        emfit.fit(X, "gmm")


def test_frames_in_a_list_have_their_columns_matched_by_name():
    frame = wells()[0][["cd4", "cd8"]]
    fits = emfit.fit("gmm", [frame, frame[["cd8", "cd4"]]])
    assert fits.features == ("cd4", "cd8")
    assert_same_fits(fits[0], fits[1])
    with pytest.raises(ValueError, match=r"values\[1\]: its columns are \['cd4', 'cd3'\]"):
        emfit.fit("gmm", [frame, frame.rename(columns={"cd8": "cd3"})])


def test_scans_and_images_may_keep_their_own_shapes():
    scanner = {"shape": (3, 4), "blank": 100}
    x = emfit.simulate("tomography", replicates=2, **scanner)
    flat = emfit.fit("tomography", x, start={"intensity": np.arange(1, 13)}, **scanner)
    scanner |= {"transmission": x[..., 1:], "background": np.zeros_like(x[..., 1:])}
    image = np.arange(1, 13).reshape(3, 4)
    assert_same_fits(
        emfit.fit("tomography", x[..., :1], start={"intensity": image}, **scanner), flat
    )
    with pytest.raises(ValueError, match=r"the shape \(4, 3\)"):
        emfit.fit("tomography", x[..., :1], start={"intensity": image.T}, **scanner)
