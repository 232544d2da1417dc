"""k-means to its fixed point, beside a loop over scikit-learn's KMeans."""

from functools import partial

import numpy as np

from baseline import Workload, make_data
from binding import Fit
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

TARGET = 8
SHAPES = [
    Workload(100, 300, 2, 3, "spherical"),
    Workload(100, 500, 4, 5, "spherical"),
    Workload(50, 1000, 8, 8, "spherical"),
]


def scikit_learn_loop(x: np.ndarray, k: int, starts: int, inertias: np.ndarray) -> None:
    from sklearn.cluster import KMeans  # a GPU node need not have it

    for index, problem in enumerate(x):
        inertias[index] = KMeans(k, n_init=starts, random_state=0).fit(problem).inertia_


def beside_scikit_learn(settings: Settings) -> None:
    columns = ["Problems × n × d", "Starts", "emfit", "scikit-learn", "Speed-up", "Target"]
    print_header("k-means, one core, time per problem", *columns, "Inertia over scikit-learn's")
    for work in SHAPES:
        x = make_data(work)[0]
        for starts in (1, 8):
            options = {"k": work.components, "restarts": starts}
            fit = Fit(settings.build, {"values": x}, options, settings.device, 1, "kmeans")
            rival = np.empty(work.problems)
            peer = partial(scikit_learn_loop, x, work.components, starts, rival)
            ours, theirs = best_seconds({"emfit": fit, "peer": peer}, settings.rounds).values()
            inertia = ((x[:, :, None] - fit.mean[:, None]) ** 2).sum(-1).min(-1).sum(-1)
            print_row(
                work,
                starts,
                duration(ours / work.problems),
                duration(theirs / work.problems),
                ratio(theirs / ours),
                verdict(theirs / ours, TARGET),
                f"{np.mean(inertia / rival):.4f}",
            )
