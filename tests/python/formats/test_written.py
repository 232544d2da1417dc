"""Each format that the command writes, beside its CSV, as h5py and json read it."""

import csv
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_array_equal

STORED = Path(__file__).parents[2] / "cli" / "stored"
HAS_HDF5 = os.environ.get("EMFIT_HDF5") != "OFF"
ENDINGS = ["jsonl", "h5"] if HAS_HDF5 else ["jsonl"]
needs_hdf5 = pytest.mark.skipif(not HAS_HDF5, reason="the command was built without HDF5")
TRUTH = "--truth=weight=.5,.5 mean=-2,2 variance=1,1"
TEXTS = {"id", "status", "se_status", "model", "reason", "algorithm"}


def refuse_constant(name):
    raise ValueError(f"{name} is not JSON")


def json_columns(path):
    lines = Path(path).read_text(encoding="utf-8").split("\n")[:-1]
    rows = [json.loads(line, parse_constant=refuse_constant) for line in lines]
    assert all(list(row) == list(rows[0]) for row in rows)

    def value(name, cell):
        if name in TEXTS:
            return cell.encode()
        return complex(*cell) if isinstance(cell, list) else float("nan" if cell is None else cell)

    return {name: [value(name, row[name]) for row in rows] for name in rows[0]}


def hdf5_columns(path):
    columns = {}
    with h5py.File(path) as file:
        for name, block in file.items():
            values = block[:].reshape(len(block), -1)
            if "_FillValue" in block.attrs:
                values = np.where(values == block.attrs["_FillValue"], np.nan, values)
            columns |= zip(block.attrs.get("names", [name]), values.T.tolist(), strict=True)
    return columns


def csv_columns(path):
    with Path(path).open(newline="", encoding="utf-8", errors="surrogateescape") as file:
        header, *rows = csv.reader(file)
    return {
        name: [
            cell.encode(errors="surrogateescape") if name in TEXTS else complex(cell or "nan")
            for cell in cells
        ]
        for name, cells in zip(header, zip(*rows, strict=True), strict=True)
    }


def columns_of(path):
    readers = {".csv": csv_columns, ".jsonl": json_columns, ".h5": hdf5_columns}
    return readers[Path(path).suffix](path)


def assert_same_table(found, expected):
    assert found.keys() == expected.keys()
    for name in found.keys() - {"seconds"}:
        assert_array_equal(found[name], expected[name], err_msg=name)


def write_wells(ids, names=b"cd4/cd8,y"):
    values = np.random.default_rng(1).normal(size=(len(ids), 30, 2))
    values[:, ::2] += 5
    lines = [
        b'"%s",%r,%r\n' % (key.replace(b'"', b'""'), *row)
        for key, rows in zip(ids, values.tolist(), strict=True)
        for row in rows
    ]
    Path("wells.csv").write_bytes(b"well," + names + b"\n" + b"".join(lines))


WELLS = ["gmm", "wells.csv", "--by=well"]
TABLES = {
    "fit": ["fit", *WELLS, "-k", "1..2", "--se", "--intervals=wald", "-o"],
    "trace": ["fit", *WELLS, "--trace"],
    "candidates": ["fit", *WELLS, "-k", "1..2", "--candidates"],
    "predict": ["predict", "fits.csv", "wells.csv", "--with-data", "-o"],
    "complex": ["predict", "tones.csv", "tones.npy", "--with-data", "-o"],
    "study": ["study", "gmm", TRUTH, "--replicates=5", "--sweep=algorithm=em,auto", "-o"],
    "replicates": ["study", "gmm", TRUTH, "--replicates=5", "--save-replicates"],
    "rate": ["rate", "--design=1,1;0,1", "--blocks=1,1", "-o"],
}


@pytest.mark.parametrize("table", TABLES)
def test_every_table_holds_what_its_csv_does(table, command):
    write_wells([b"a", 'µ \\ "2"'.encode()])
    with Path("wells.csv").open("a") as file:
        file.write("bad,1,inf\nbad,NA,-inf\n")
    if table == "predict":
        command("fit", *WELLS, "-o", "fits.csv")
    if table == "complex":
        np.save("tones.npy", np.exp(0.7j * np.arange(16)) + np.arange(16) % 3 / 10)
        command("fit", "signals", "tones.npy", "-k", "1", "-o", "tones.csv")
    for ending in ["csv", *ENDINGS]:
        command(*TABLES[table], f"out.{ending}")
    assert list(columns_of("out.jsonl")) == list(columns_of("out.csv"))
    for ending in ENDINGS:
        assert_same_table(columns_of(f"out.{ending}"), columns_of("out.csv"))


AWKWARD_IDS = [
    *(b"=1+1", b"'=1+1", b"''@x", b"'plain", b"'", b"-5", b"+x", b"\tx", b"'\tx", b"\rx", b"\n=x"),
    *(b"' =x", b"x\t", b"#", b"# 1", b"NA", b"007", b"7", b'a"b,\\', b"\x01\x7f", b"x" * 600),
    *(b"caf\xe9", "café".encode(), "\uefe9".encode(), b"\xed\xa0\x80", b"\xc0\xaf", b"Total"),
]


@pytest.mark.parametrize("ending", ["csv", *ENDINGS])
def test_a_result_serves_again_whatever_its_ids(ending, command):
    write_wells(AWKWARD_IDS, b"caf\xe9,y")
    command("fit", *WELLS, "-k", "1..2", "-o", f"fits.{ending}")
    command("fit", *WELLS, "-k", "1..2", "-o", "first.csv")
    written = columns_of(f"fits.{ending}")["id"]
    if ending == "csv":
        assert not [key for key in written if key[:1] in b"=+-@\t\r\n" and key != b"-5"]
    elif ending == "h5":
        assert written == AWKWARD_IDS
    else:
        assert written[:-6] == AWKWARD_IDS[:-6]
        assert written[-6:-3] == [s.encode() for s in ("caf\uefe9", "café", "\uefee\uefbf\uefa9")]

    command("fit", *WELLS, "--max-iter=0", f"--start=fits.{ending}", "-o", "again.csv")
    again, first = columns_of("again.csv"), columns_of("first.csv")
    assert again["id"] == first["id"]
    np.testing.assert_allclose(again["loglik"], first["loglik"], rtol=1e-12)
    command("predict", f"fits.{ending}", "wells.csv", "-o", "labels.csv")
    command("predict", "first.csv", "wells.csv", "-o", "expected.csv")
    assert Path("labels.csv").read_bytes() == Path("expected.csv").read_bytes()


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_result_is_a_truth_and_keeps_its_arrays(ending, command):
    random = np.random.default_rng(2)
    np.save("y.npy", random.normal(size=9))
    np.save("design.npy", random.normal(size=(9, 2)))
    Path("out").mkdir()
    drawn, predicted = set(), set()
    for result in ("out/fit.csv", f"out/fit.{ending}"):
        command("fit", "linear", "y.npy", "--design=design.npy", "-o", result)
        drawn.add(command("simulate", "linear", "--design=design.npy", "--truth", result))
        predicted.add(command("predict", result, "y.npy"))
    assert len(drawn) == len(predicted) == 1


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_first_format_stays_readable(ending, command):
    stored = STORED / f"version-1.{ending}"
    columns, in_csv = columns_of(stored), columns_of(STORED / "version-1.csv")
    assert (columns["id"], columns["model"]) == ([b"A1", b"=B2"], in_csv["model"])
    write_wells([b"=B2", b"A1"], b"x,y")
    command("fit", *WELLS, f"--start={stored}", "--max-iter=0", "-o", "again.csv")
    again = columns_of("again.csv")
    assert again.keys() == columns.keys()
    for name in list(in_csv)[6:-2]:
        np.testing.assert_allclose(columns[name], in_csv[name], rtol=1e-14)
        np.testing.assert_allclose(again[name][::-1], columns[name], rtol=1e-12)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('{"id":"a","mean_1":1}\n\n{"id":"b","mean_1":', "line 3: each line must be an object"),
        ('{"id":"a","mean_1":1}\n[2]\n', "line 2: each line must be an object"),
        ('{"id":"a","mean_1":1}\n{"id":"b","mean_1":"two"}', "line 2, column mean_1: it is not"),
        ('{"id":"a","mean_1":1}\n{"id":"b","mean_2":2}', "line 2: it has a key that the first"),
    ],
)
def test_damaged_json_lines_are_refused_with_the_line(lines, cause, refusal):
    write_wells([b"a", b"b"])
    options = ["--columns=y", "--start=-", "-o", "fits.csv"]
    assert cause in refusal("fit", *WELLS, *options, input=lines)


@needs_hdf5
def test_hdf5_has_the_record_and_no_times_and_spans_chunks(command):
    count, long_id = 33000, "an id of more than sixteen bytes"
    ids = [long_id if i == count - 1 else f"p{i}" for i in range(count)]
    rows = (f"{key},{i},{'inf' if i == 20000 else 1}\n" for i, key in enumerate(ids))
    Path("rows.csv").write_text("".join(rows))
    fit = ["fit", "poisson", "rows.csv", "--rows", "--no-header", "-k1", "--restarts=1", "--seed=7"]
    command(*fit, "-o", "fits.h5")
    first, started = Path("fits.h5").read_bytes(), int(time.time())
    command(*fit, "-o", "fits.csv")
    assert_same_table(columns_of("fits.h5"), columns_of("fits.csv"))
    assert command("predict", "fits.h5", "rows.csv") == command("predict", "fits.csv", "rows.csv")

    record = json.loads(Path("fits.csv.json").read_text())
    record["options"]["output"] = "fits.h5"
    with h5py.File("fits.h5") as file:
        attributes = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
        assert list(file)[:4] == ["id", "status", "n", "iterations"]
        assert (file["iterations"].dtype, file["rate"].shape) == (np.int64, (count, 1))
    texts = {name: json.loads(attributes[name]) for name in ("options", "arrays")}
    assert attributes | texts == record

    time.sleep(max(started + 1.01 - time.time(), 0))  # HDF5 counts whole seconds
    command(*fit, "-o", "fits.h5")
    assert Path("fits.h5").read_bytes() == first
    assert sorted(os.listdir()) == ["fits.csv", "fits.csv.json", "fits.h5", "rows.csv"]  # noqa: PTH208


@needs_hdf5
@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["simulate", "gmm", TRUTH, "--samples=400000", "--replicates=3"], "values"),
        (["simulate", "signals", "--truth=frequency=0.1", "--snr=9", "--replicates=2"], "values"),
        (["rate", "--design=1,1;0,1", "--show=fisher_data"], "fisher_data"),
    ],
)
def test_an_array_is_the_same_in_hdf5_as_in_npy(words, name, command):
    command(*words, "-o", "array.npy")
    command(*words, "-o", "array.hdf5")
    with h5py.File("array.hdf5") as file:
        assert (list(file), file.attrs["command"]) == ([name], words[0])
        assert_array_equal(file[name], np.load("array.npy"), strict=True)


@needs_hdf5
def test_an_existing_file_loses_nothing(refusal):
    with h5py.File("lab.h5", "w") as file:
        file["x"] = np.arange(9.0)
    before = Path("lab.h5").read_bytes()
    np.save("x.npy", np.arange(9.0))
    Path("null.h5").symlink_to(os.devnull)
    assert "does not add to one" in refusal("fit", "gmm", "x.npy", "-o", "lab.h5:/fits")
    assert "does not add to one" in refusal("fit", "gmm", "x.npy", "--trace", "new.h5:/t.csv")
    assert "is also an input" in refusal("fit", "gmm", "lab.h5:/x", "-o", "lab.h5")
    assert "is also an input" in refusal("fit", "linear", "x.npy", "--design=lab.h5:/x", "-olab.h5")
    assert "not a pipe or a device" in refusal("fit", "gmm", "x.npy", "-o", "null.h5")
    assert Path("lab.h5").read_bytes() == before


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_full_disk_gives_one_message_and_keeps_the_old_file(
    ending, share, command, run_out_of_room
):
    write_wells([b"a", b"b", b"c"])
    command("fit", *WELLS, "-o", "fits.csv")
    words = ["predict", "fits.csv", "wells.csv", "-q", "-o", f"labels.{ending}"]
    command(*words)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    room = int(share * len(before[Path(words[-1])]))
    message = run_out_of_room(room, *words)
    assert message == f"emfit: cannot write labels.{ending}: File too large\n"
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_build_without_hdf5_says_so_and_does_the_rest(command, refusal):
    program = os.environ["EMFIT_COMMAND"] + "-without-hdf5" * HAS_HDF5
    write_wells([b"A1"], b"x,y")
    shutil.copy(STORED / "version-1.h5", "fits.h5")
    for words in (["gmm", "fits.h5:/mean"], [*WELLS, "-o", "a.h5"], [*WELLS, "--start=fits.h5"]):
        assert "was built without HDF5" in refusal("fit", *words, program=program)
    words = [program, "fit", *WELLS]
    assert subprocess.run(words, capture_output=True, text=True).stdout == command(*words[1:])
