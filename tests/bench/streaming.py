"""The whole `emfit fit` command at scale: its rate, its memory, and two ranks."""

import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from binding import Fit
from commands import run_command, run_fit, scratch
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict
from study import compare_two_ranks

PERCENT_TARGET = 85
MEMORY_SLACK = 1.25
TRUTH = "weight=.5,.5 mean=-2,2 variance=1,1"
SAMPLES, MOST_ROUNDS = 200, 3
# The options of each fit, and problems enough for about a second on two cores.
FITS: dict[str, tuple[dict[str, Any], int]] = {
    "Default options": ({}, 40_000),
    "One start, 20 EM updates": (
        {"restarts": 1, "algorithm": "em", "tol": 0, "max-iter": 20},
        80_000,
    ),
}
FORMATS = {"npy": "`.npy`", "h5": "HDF5", "csv": "CSV"}


def draw(settings: Settings, file: Path, problems: int, samples: int = SAMPLES) -> Path:
    sizes = ["--samples", samples, "--replicates", problems]
    run_command(settings, "simulate", "gmm", "--truth", TRUTH, *sizes, "-o", file)
    return file


def beside_memory(settings: Settings, folder: Path) -> None:
    columns = ["Fit", "Files", "In memory", "The command", "Share of the rate", "Target"]
    print_header(f"From a file to a file, problems of {SAMPLES} values, two cores", *columns)
    for name, (options, problems) in FITS.items():
        sources = {kind: draw(settings, folder / f"x.{kind}", problems) for kind in ("npy", "h5")}
        flags = [f"--{option}={value}" for option, value in options.items()]
        command = partial(run_fit, settings)
        in_c = {option.replace("-", "_"): value for option, value in options.items()}
        values = {"values": np.load(sources["npy"])}
        runs: dict[str, Callable[[], object]] = {
            "memory": Fit(settings.build, values, in_c | {"k": 2}, settings.device)
        }
        for source, result in (("npy", "csv"), ("h5", "h5")):
            runs[f"{FORMATS[source]} to {FORMATS[result]}"] = partial(
                command,
                sources[source],
                folder / f"fits.{result}",
                *flags,
                f"--device={settings.device}",
            )
        seconds = best_seconds(runs, min(settings.rounds, MOST_ROUNDS))
        in_memory = seconds.pop("memory")
        for files, whole in seconds.items():
            percent = 100 * in_memory / whole
            share = f"{percent:.0f}%", verdict(percent, PERCENT_TARGET, "%")
            print_row(f"{name}, {problems:,}", files, duration(in_memory), duration(whole), *share)


def peak_mebibytes(*command: object) -> float:
    """From /proc, since a child's own count begins at its parent's size."""
    peak = 0
    with subprocess.Popen(list(map(str, command))) as process:
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            peak = max([peak, *map(int, re.findall(r"VmHWM:\s*(\d+)", status.read_text()))])
            time.sleep(0.002)
    if process.returncode:
        raise RuntimeError(f"emfit ended with code {process.returncode}")
    return peak / 1024


def memory(settings: Settings, folder: Path) -> None:
    columns = ["Input", "100,000 problems", "1,000,000 problems", "Grows", "Target"]
    print_header("Peak memory of a fit to CSV, problems of 10 values, two cores", *columns)
    for kind, name in FORMATS.items():
        peaks = []
        for problems in (100_000, 1_000_000):
            source = draw(settings, folder / f"x.{kind}", problems, 10)
            options = ["--restarts=1", "--max-iter=20", f"--device={settings.device}", "-q"]
            command = [settings.build / "emfit", "fit", "gmm", source, *options]
            peaks.append(peak_mebibytes(*command, "-o", folder / "fits.csv"))
            source.unlink()
        growth = peaks[1] / peaks[0]
        target = f"Within {MEMORY_SLACK}×, {'met' if growth <= MEMORY_SLACK else 'missed'}"
        print_row(name, *(f"{peak:.1f} MiB" for peak in peaks), ratio(growth), target)


def at_scale(settings: Settings) -> None:
    with scratch() as folder:
        beside_memory(settings, folder)
        memory(settings, folder)
        problems = 320_000  # enough that the start of mpirun is a twentieth
        fit = ["fit", "gmm", str(draw(settings, folder / "x.npy", problems))]
        compare_two_ranks(settings, "A fit from `.npy` to CSV", problems, fit)
