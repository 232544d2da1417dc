"""Choosing among one to five components for each row of cells.csv, beside a loop of mclust."""

from functools import partial

import numpy as np

from commands import CELLS, mclust_loop, percent_as_good, read_column, run_fit, scratch
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

LARGEST_K = 5
SPEED_TARGET = 50
SEARCHES = ("quick", "careful", "full")


def beside_mclust(settings: Settings) -> None:
    if not CELLS.exists():
        print(f"\nThe choice of a model is not timed: {CELLS} is absent.")
        return
    columns = ["`search`", "emfit", "mclust", "Speed-up", "Target", "BIC as good as mclust's in"]
    columns += ["Better in", "As good as `full`'s in"]
    print_header(f"cells.csv with `-k 1..{LARGEST_K}`, one core", *columns)
    with scratch() as folder:
        options = ["--rows", "-k", f"1..{LARGEST_K}", "--threads", 1, "--device", settings.device]
        results = {search: folder / f"{search}.csv" for search in SEARCHES}
        runs = {
            search: partial(run_fit, settings, CELLS, result, *options, "--search", search)
            for search, result in results.items()
        }
        ours = best_seconds(runs, settings.rounds)
        theirs = min(mclust_loop(CELLS, folder / "mclust.csv", 1, LARGEST_K) for _ in range(2))
        # On the scale of a log-likelihood, where more is better.
        rival = read_column(folder / "mclust.csv", "bic") / 2
        scores = {search: -read_column(result, "bic") / 2 for search, result in results.items()}
        for search, score in scores.items():
            print_row(
                search,
                duration(ours[search]),
                duration(theirs),
                ratio(theirs / ours[search]),
                verdict(theirs / ours[search], SPEED_TARGET),
                f"{percent_as_good(score, rival):.2f}%",
                f"{100 * np.mean(score > rival + 0.05):.1f}%",
                f"{percent_as_good(score, scores['full']):.2f}%",
            )
