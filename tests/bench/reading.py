"""Reading a table, beside pandas.read_csv."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

PROBLEMS, SAMPLES = 5_000, 200
TARGET = 1


def tables(seed: int) -> Iterator[tuple[str, str, list[str], str]]:
    """Each table's layout, kind of number, options and text."""
    values = np.random.default_rng(seed).normal(20, 5, (PROBLEMS, SAMPLES))
    for digits, numbers in (("4 digits", values.round(2)), ("17 digits", values)):
        rows = {f"well{i}": list(map(repr, row)) for i, row in enumerate(numbers.tolist())}
        for layout, quote in (("`id,x`", ""), ('`"id",x`', '"')):
            lines = (f"{quote}{key}{quote},{x}\n" for key, row in rows.items() for x in row)
            yield layout, digits, ["--by", "id"], "id,x\n" + "".join(lines)
        header = ",".join(["id", *(f"t{i}" for i in range(SAMPLES))])
        lines = (f"{key},{','.join(row)}\n" for key, row in rows.items())
        yield "`--rows`", digits, ["--rows"], f"{header}\n{''.join(lines)}"


def read_without_fitting(settings: Settings, table: Path, options: list[str]) -> None:
    """A second file that is absent ends the command once it has read the first."""
    absent = table.with_name("absent.csv")
    command = [str(settings.build / "emfit"), "fit", "gmm", str(table), str(absent), *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if f"cannot read {absent}" not in done.stderr:
        raise RuntimeError(f"emfit did not read the table: {done.stderr.strip()}")


def beside_pandas(settings: Settings) -> None:
    import pandas as pd  # a GPU node need not have it

    columns = ["Table", "Numbers", "Size", "emfit", "pandas", "Speed-up", "Target"]
    title = f"Reading {PROBLEMS * SAMPLES:,} values and grouping them, one core"
    print_header(title, *columns)
    with TemporaryDirectory(prefix="emfit-bench-") as folder:
        table = Path(folder) / "table.csv"
        for layout, digits, options, text in tables(settings.seed):
            table.write_text(text)
            runs: dict[str, Callable[[], object]] = {
                "emfit": partial(read_without_fitting, settings, table, options),
                "pandas": partial(pd.read_csv, table),
            }
            ours, theirs = best_seconds(runs, settings.rounds).values()
            speed = ratio(theirs / ours), verdict(theirs / ours, TARGET)
            size = f"{len(text) / 1e6:.3g} MB"
            print_row(layout, digits, size, duration(ours), duration(theirs), *speed)
