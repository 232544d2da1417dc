"""The whole `emfit study` command, beside emfit_fit on replicates in memory, and on two ranks."""

import subprocess
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from binding import Fit
from commands import run_command, scratch
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

PERCENT_TARGET = 80
RANKS_TARGET = 1.8
TRUTH = "weight=.5,.5 mean=-2,2 variance=4,4"
POSTER = {"start": "weight=.5,.5 mean=-2,2 variance=20.25,25", "fix": "weight,mean"}
POSTER |= {"stop": "step", "tol": "0.01"}
# The options of each fit, and replicates enough for about half a second.
FITS: dict[str, tuple[dict[str, Any], int]] = {
    "Default options": ({}, 2_000),
    "From the truth": ({"start": TRUTH}, 8_000),
    "The poster's, NEM": (POSTER | {"algorithm": "nem", "noise": 2}, 15_000),
    "The poster's, EM": (POSTER | {"algorithm": "em"}, 60_000),
}


def beside_fitting(settings: Settings) -> None:
    columns = ["Fit", "In memory", "Study, `--reach none`", "Share of the rate", "Target"]
    print_header("A study, one core, per 1,000 replicates of 200", *columns, "With comparisons")
    for name, (options, replicates) in FITS.items():
        drawing = ["gmm", "--truth", TRUTH, "--samples", 200, "--replicates", replicates]
        drawing += ["--device", settings.device]
        with scratch() as folder:
            run_command(settings, "simulate", *drawing, "-o", folder / "x.npy")
            inputs = {"values": np.load(folder / "x.npy")}
        flags = [f"--{option}={value}" for option, value in options.items()]
        study = partial(run_command, settings, "study", *drawing, *flags)
        fit = Fit(settings.build, inputs, options | {"k": 2}, settings.device, 1)
        bare = partial(study, "--reach", "none")
        seconds = best_seconds({"fit": fit, "bare": bare, "full": study}, settings.rounds)
        each = {run: duration(1000 * total / replicates) for run, total in seconds.items()}
        percent = 100 * seconds["fit"] / seconds["bare"]
        target = verdict(percent, PERCENT_TARGET, "%")
        print_row(name, each["fit"], each["bare"], f"{percent:.0f}%", target, each["full"])


def compare_two_ranks(settings: Settings, title: str, fits: int, command: list[str]) -> None:
    columns = ["Fits", "One process", "Two ranks", "Speed-up", "Target", "Same bytes"]
    print_header(f"{title} on two ranks, a core each", *columns)
    program = settings.build / "emfit-mpi"
    if not program.exists():
        print_row("emfit-mpi was not built", *[""] * 5)
        return
    command = [*command, "--threads=1", f"--device={settings.device}", "-q"]
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
    with scratch() as folder:
        one, two = folder / "one.csv", folder / "two.csv"
        runs: dict[str, Callable[[], object]] = {
            "one": partial(run_command, settings, *command, "-o", one),
            "two": partial(subprocess.run, [*mpirun, program, *command, "-o", two], check=True),
        }
        seconds = best_seconds(runs, settings.rounds)
        same = "yes" if one.read_bytes() == two.read_bytes() else "NO"
    gain = seconds["one"] / seconds["two"]
    times = map(duration, seconds.values())
    print_row(f"{fits:,}", *times, ratio(gain), verdict(gain, RANKS_TARGET), same)


def on_two_ranks(settings: Settings) -> None:
    replicates = 60_000
    study = ["study", "gmm", "--truth", TRUTH, "--samples=200", f"--replicates={replicates}"]
    compare_two_ranks(settings, "A study", replicates, [*study, "--reach=none", "--no-seconds"])
