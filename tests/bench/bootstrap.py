"""The bootstrap test of K against K + 1 on acidity.csv, beside mclustBootstrapLRT."""

import subprocess
from functools import partial

from commands import CELLS, HERE, read_column, run_fit, scratch
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

ACIDITY = CELLS.with_name("acidity.csv")
TARGET = 50


def mclust_test(k: int) -> list[float]:
    """The seconds of the test alone, its statistic and its p-value."""
    command = ["Rscript", str(HERE / "bootstrap_lrt.R"), str(ACIDITY), str(k)]
    return [float(word) for word in subprocess.check_output(command).split()]


def compare(settings: Settings, k: int, variants: list[dict[str, object]]) -> None:
    their_seconds, their_statistic, their_p = min(mclust_test(k) for _ in range(2))
    for variant in variants:
        options = ["-k", k, "--test", "bootstrap", "--threads", 1, "--device", settings.device]
        options += [f"--{name}={value}" for name, value in variant.items()]
        with scratch() as folder:
            run = partial(run_fit, settings, ACIDITY, folder / "test.csv", *options)
            seconds = best_seconds({"emfit": run}, settings.rounds)["emfit"]
            statistic, p, replicates = (
                read_column(folder / "test.csv", name)
                for name in ("statistic", "p_value", "test_replicates")
            )
        print_row(
            f"{k} against {k + 1}",
            " ".join(f"`{name}={value}`" for name, value in variant.items()) or "Defaults",
            duration(seconds),
            duration(their_seconds),
            ratio(their_seconds / seconds),
            verdict(their_seconds / seconds, TARGET if k == 1 and not variant else None),
            f"{statistic[0]:.2f}, {their_statistic:.2f}",
            f"{p[0]:.3f}, {their_p:.3f}",
            int(replicates[0]),
        )


def beside_mclust(settings: Settings) -> None:
    if not ACIDITY.exists():
        print(f"\nThe bootstrap is not timed: {ACIDITY} is absent.")
        return
    print_header(
        "A test of 999 replicates on acidity.csv, the whole command, one core",
        *("K", "Options", "emfit", "mclust", "Speed-up", "Target"),
        *("Statistics", "p-values", "Valid replicates"),
    )
    # The last is near mclust's own effort: one start, and a loose tolerance.
    for k in (1, 2):
        compare(settings, k, [{}, {"exceedances": "all"}, {"restarts": 1, "tol": 1e-5}])
