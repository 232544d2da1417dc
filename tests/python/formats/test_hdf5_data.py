"""Data that h5py wrote give the result of the same data in .npy or CSV."""

from pathlib import Path

import h5py
import numpy as np
import pytest

RANDOM = np.random.default_rng(3)
VALUES = RANDOM.integers(0, 90, (5, 24, 2)).astype(float)
LENGTHS = {"A1": 20, "A02": 31, "A10": 25, "A010b": 9, "B": 35}  # in natural order
OFFSETS = np.cumsum([0, *LENGTHS.values()])
ROWS = VALUES.reshape(-1, 2)


def save(name="data.h5", **members):
    with h5py.File(name, "w") as file:
        for path, value in members.items():
            options = value if isinstance(value, dict) else {}
            if options:
                file.create_dataset(path.replace("__", "/"), **options)
            else:
                file[path.replace("__", "/")] = value


def fitted(text):
    """A result's rows, less the model and the reason."""
    return [line.split('"')[0].split(",gmm ")[0].rstrip(",") for line in text.splitlines()[1:]]


def without_ids(text):
    return [line.partition(",")[2] for line in text.splitlines()]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in ("f8", ">f8", "f4", "f2", "g", "u1", ">i2", "i4", "u8", "?")),
        ("f8", {"chunks": (2, 5, 1)}),
        ("i2", {"chunks": (3, 24, 1), "compression": "gzip", "shuffle": True, "fletcher32": True}),
        ("f4", {"chunks": (5, 24, 2), "compression": "szip"}),
    ],
)
def test_a_batch_of_any_type_and_storage(kind, options, command):
    values = (VALUES > 40 if kind == "?" else VALUES).astype(kind)
    save(only__batch={"data": values, **options})
    np.save("data.npy", values.astype(float))
    assert command("fit", "kmeans", "data.h5") == command("fit", "kmeans", "data.npy")


@pytest.mark.parametrize(
    ("values", "flags"),
    [(ROWS[:, 0], []), (ROWS, []), (ROWS, ["--columns=2"]), (VALUES[..., 0], ["--rows"])],
)
def test_a_data_set_is_split_as_an_array_is(values, flags, command):
    with h5py.File("data.mat", "w", userblock_size=512) as file:
        file["x"], file["other"] = values, [1, 2]
        file["link"] = h5py.SoftLink("/x")
    np.save("data.npy", values)
    expected = without_ids(command("fit", "gmm", "data.npy", *flags))
    assert without_ids(command("fit", "gmm", "data.mat:/link", *flags)) == expected


@pytest.mark.parametrize("kind", ["c16", ">c8", [("imag", "i2"), ("real", "i2")]])
def test_complex_values(kind, command):
    values = VALUES[..., :1] + 1j * VALUES[..., 1:]
    stored = np.zeros(values.shape, kind)
    if stored.dtype.names:
        stored["real"], stored["imag"] = values.real, values.imag
    else:
        stored[...] = values
    save(x=stored)
    np.save("data.npy", values)
    assert command("fit", "signals", "data.h5") == command("fit", "signals", "data.npy")


def write_table(**columns):
    ids = np.repeat([*LENGTHS], [*LENGTHS.values()])
    columns = {"well": ids, "x1": ROWS[:, 0], "x2": ROWS[:, 1]} | columns
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path("data.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def test_a_group_of_data_sets_in_natural_order(command):
    pieces = dict(zip(LENGTHS, np.split(ROWS, OFFSETS[1:-1]), strict=True))
    save(
        **{
            f"wells__{name}": rows.astype("f8" if name < "B" else "i1")
            for name, rows in pieces.items()
        }
    )
    write_table()
    expected = fitted(command("fit", "gmm", "data.csv", "--by=well"))
    assert fitted(command("fit", "gmm", "data.h5:/wells")) == expected

    with h5py.File("data.h5", "a") as file:
        file["wells/A3"] = np.zeros(0)
    found = fitted(command("fit", "gmm", "data.h5:/wells/"))
    assert found.pop(2).startswith("A3,bad_input,0,")
    assert found == expected


@pytest.mark.parametrize("ids", [[*LENGTHS], np.array([f"{name:8}" for name in LENGTHS], "S")])
def test_values_with_offsets_ids_and_weights(ids, command):
    cells = RANDOM.integers(1, 4, len(ROWS))
    save(values=ROWS.astype("f4"), offsets=OFFSETS, ids=ids, cells=cells, note="of a test")
    write_table(cells=cells)
    for flags in ([], ["--sample-weight=cells"]):
        expected = command("fit", "gmm", "data.csv", "--by=well", "--columns=x1,x2", *flags)
        assert fitted(command("fit", "gmm", "data.h5", *flags)) == fitted(expected)


def test_attributes_name_the_columns_and_the_missing_values(command):
    save(
        values=np.where(VALUES == 7, -9, VALUES).astype("i2"), ids=np.arange(5, dtype="u8") + 2**63
    )
    with h5py.File("data.h5", "a") as file:
        file["values"].attrs.update(names=["cd4", "cd8"], _FillValue=np.int16(-9))
    np.save("data.npy", np.where(VALUES == 7, np.nan, VALUES))
    found, expected = command("fit", "gmm", "data.h5"), command("fit", "gmm", "data.npy")
    assert ",missing," in expected
    assert without_ids(found) == without_ids(expected.replace("x1", "cd4").replace("x2", "cd8"))
    assert found.splitlines()[2].startswith(f"{2**63 + 1},")


def test_a_models_array_and_a_start_of_ones_own(command):
    design, means = RANDOM.normal(size=(24, 2)), RANDOM.normal(45, 20, (5, 2))
    save(y=VALUES[..., :1], design=design, start__mean=means[::-1], start__id=[5, 4, 3, 2, 1])
    np.save("y.npy", VALUES[..., :1])
    np.save("design.npy", design)
    command("fit", "linear", "data.h5:/y", "--design=data.h5:/design", "-o", "fits.h5")
    command("fit", "linear", "y.npy", "--design=design.npy", "-o", "fits.csv")
    assert command("predict", "fits.h5", "data.h5:/y") == command("predict", "fits.csv", "y.npy")

    lines = command("fit", "kmeans", "y.npy", "--start=data.h5:/start", "--max-iter=0").splitlines()
    found = [[float(cell) for cell in line.split(",")[6:8]] for line in lines[1:]]
    np.testing.assert_allclose(found, means, rtol=1e-12)


X = ROWS[:, 0]
BAD_FILES = [
    ({"x": X, "g__y": ROWS}, "", "holds /g/ (1 member), /x (120). Name one"),
    ({}, "", "holds no data set"),
    ({"g__x": ROWS}, ":/g/y", "has no /g/y. It holds /g/x (120 x 2)"),
    ({"x": X}, ":/x/y", "data.h5:/x is not a group"),
    ({"x": ["a", "b"]}, "", "data.h5:/x holds texts"),
    ({"x": np.zeros(3, "f8,f8")}, "", "holds records"),
    ({"x": {"shape": (2,), "dtype": h5py.vlen_dtype(float)}}, "", "lists of any length"),
    ({"x": 1.5}, "", "has 0 axes"),
    ({"x": np.ones((2, 2, 2, 2))}, "", "has 4 axes"),
    ({"x": {"data": X, "compression": "lzf"}}, "", "needs the filter 32000 (lzf)"),
    ({"x": {"shape": (2**30,) * 3, "dtype": "f8", "chunks": True}}, "", "more than 2^53"),
    ({"x": h5py.SoftLink("/gone")}, "", "data.h5:/x is a link to /gone, which leads nowhere"),
    ({"x": h5py.SoftLink("/x")}, "", "leads nowhere"),
    ({"a": X, "b": h5py.ExternalLink("other.h5", "/x")}, ":/", "a link to other.h5:/x"),
    ({"x": {"shape": (9,), "dtype": "f8", "external": "raw.bin"}}, "", "in other files"),
    ({"a": X, "b": ROWS}, ":/", "data.h5:/b has 2 columns, but a has 1"),
    ({"a": X, "b": X * 1j}, ":/", "both be real or both be complex"),
    ({"a": X, "b": VALUES}, ":/", "data.h5:/b has 3 axes"),
    ({"a": X, "g__b": X}, ":/", "data.h5:/g is a group"),
    ({"data": X, "offsets": OFFSETS}, ":/", "no `values`"),
    ({"values": X, "starts": OFFSETS}, "", "no `offsets`"),
    ({"values": X, "offsets": OFFSETS[:-1]}, "", "goes from 0 to 85, but must go from 0 to"),
    ({"values": X, "offsets": [0, 50, 40, 120]}, "", "offsets"),
    ({"values": X, "offsets": [0, 2.5, 120]}, "", "holds 2.5"),
    ({"values": VALUES, "offsets": OFFSETS}, "", "these have 3"),
    ({"values": X, "offsets": OFFSETS, "ids": ["a"]}, "", "must list 5 texts or numbers"),
]


@pytest.mark.parametrize(("members", "inner", "cause"), BAD_FILES, ids=lambda _: "")
def test_bad_content_is_refused_with_its_cause(members, inner, cause, refusal):
    save(**members)
    assert cause in refusal("fit", "gmm", f"data.h5{inner}")


def test_an_unreadable_file_is_refused_with_its_cause(command, refusal):
    save(x={"data": RANDOM.normal(size=4000), "compression": "gzip", "chunks": (4000,)})
    whole = Path("data.h5").read_bytes()
    Path("short.h5").write_bytes(whole[:-100])
    Path("spoilt.h5").write_bytes(whole[:-900] + bytes(800) + whole[-100:])
    Path("text.h5").write_text("1\n2\n")
    assert "truncated" in refusal("fit", "gmm", "short.h5")
    assert "it is damaged" in refusal("fit", "gmm", "spoilt.h5")
    assert "it is not an HDF5 file" in refusal("fit", "gmm", "text.h5")
    assert "No such file" in refusal("fit", "gmm", "absent.h5:/x")
    assert "must be a table like a result" in refusal("fit", "gmm", "data.h5", "--start=data.h5:/x")
    with h5py.File("data.h5", "a"):
        assert "has it open for writing" in refusal("fit", "gmm", "data.h5")
