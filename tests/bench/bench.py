"""Times emfit beside its peers, and prints Markdown tables. docs/performance.md has the method."""

import argparse
import multiprocessing
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import bootstrap
import commands
import gamma
import gpu
import growth
import hmm
import kmeans
import linear
import per_iteration
import python
import reading
import selection
import signals
import streaming
import study
import tomography
from baseline import WORKLOADS
from measure import Settings

PRECISIONS = ["float64", "float32"]


class Section(NamedTuple):
    run: Callable[[Settings], None]
    cores: int | None  # None is all of them


CPU_SECTIONS = {
    "iteration": Section(per_iteration.one_core, 1),
    "cores": Section(per_iteration.two_cores, 2),
    "random": Section(per_iteration.random_shapes, 1),
    "files": Section(commands.from_files, 1),
    "reading": Section(reading.beside_pandas, 1),
    "streaming": Section(streaming.at_scale, 2),
    "answer": Section(commands.beside_scikit_learn, 1),
    "effort": Section(commands.at_scikit_learns_effort, 1),
    "cells": Section(commands.beside_mclust, 1),
    "bootstrap": Section(bootstrap.beside_mclust, 1),
    "selection": Section(selection.beside_mclust, 1),
    "gamma": Section(gamma.beside_scipy, 1),
    "hmm": Section(hmm.beside_hmmlearn, 1),
    "kmeans": Section(kmeans.beside_scikit_learn, 1),
    "python": Section(python.from_python, 1),
    "signals": Section(signals.beside_numpy, 1),
    "linear": Section(linear.beside_numpy, 1),
    "gemm": Section(linear.beside_gemm, 1),
    "study": Section(study.beside_fitting, 1),
    "study_ranks": Section(study.on_two_ranks, 2),
    "tomography": Section(tomography.beside_scipy, 1),
    "growth": Section(growth.along_each_axis, 1),
}
SECTIONS = CPU_SECTIONS | {
    "agreement": Section(gpu.agreement, None),
    "gpu": Section(gpu.beside_baseline, None),
    "crossover": Section(gpu.crossover, None),
}


def parse_arguments() -> tuple[list[str], Settings]:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    kinds = {"sections": list(SECTIONS), "workloads": list(WORKLOADS), "precisions": PRECISIONS}
    listing = "; ".join(f"{kind}: {', '.join(names)}" for kind, names in kinds.items())
    add("only", nargs="*", metavar="NAME", help=f"run only these ({listing})")
    add("--build", type=Path, default="build", help="the folder of emfit and libemfit.so")
    add("--device", default="cpu", help="emfit's device (default: %(default)s)")
    add("--iterations", type=int, default=20, help="EM updates in a run (default: %(default)s)")
    add("--rounds", type=int, default=5, help="runs to take the best of (default: %(default)s)")
    add("--seed", type=int, default=1, help="draws the random shapes (default: %(default)s)")
    options = vars(parser.parse_intermixed_args())
    only = options.pop("only")
    if unknown := set(only).difference(*kinds.values()):
        parser.error(f"unknown name {min(unknown)} ({listing})")
    if options["iterations"] < 1 or options["rounds"] < 2:
        parser.error("--iterations must be at least 1, and --rounds at least 2: the first compiles")
    chosen = {kind: [name for name in only if name in names] for kind, names in kinds.items()}
    options["build"] = options["build"].resolve()
    options["workloads"] = chosen["workloads"] or list(WORKLOADS)
    options["precisions"] = chosen["precisions"] or PRECISIONS
    return chosen["sections"] or list(CPU_SECTIONS), Settings(**options)


def run_pinned(section: Section, settings: Settings) -> bool:
    """Runs a section in a fresh process, as JAX, BLAS and OpenMP count their cores on loading."""
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[: section.cores])
    process = multiprocessing.get_context("spawn").Process(target=section.run, args=(settings,))
    process.start()
    os.sched_setaffinity(0, cores)
    process.join()
    return process.exitcode == 0


def main() -> None:
    sections, settings = parse_arguments()
    # These force an older, slower BLAS kernel on the baseline.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    # Left alone, JAX takes three quarters of a card at once.
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["JAX_PLATFORMS"] = "cuda,cpu" if settings.on_gpu else "cpu"
    passed = [run_pinned(SECTIONS[name], settings) for name in sections]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
