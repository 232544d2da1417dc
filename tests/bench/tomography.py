"""Penalised emission tomography, beside ML-EM on scipy.sparse with the frames batched."""

import time
from typing import Any, NamedTuple

import numpy as np

from binding import Fit
from measure import Settings, best_seconds, duration, print_header, print_row, ratio, verdict

TARGET = 10
FRAMES = 32
# ML-EM runs until every frame is this near its optimum, or for this many updates.
NEAR, MOST_UPDATES = 0.01, 400


class Case(NamedTuple):
    height: int
    width: int
    penalty: float
    background_share: float
    target: float | None = None


CASES = [
    Case(64, 64, 1, 0.35, TARGET),
    Case(64, 64, 0.1, 0.35, TARGET),
    Case(64, 64, 20, 0.35, TARGET),
    Case(64, 64, 1, 0, TARGET),
    Case(24, 40, 0.5, 0.1),
    Case(96, 80, 3, 0.2),
]


def make_system(height: int, width: int) -> Any:
    """Parallel beams, with each pixel shared between the two nearest bins of each view."""
    from scipy import sparse

    views, bins = max(height, width), int(np.hypot(height, width)) + 2
    angles = np.pi * np.arange(views)[:, None] / views
    rows, columns = np.indices((height, width)).reshape(2, -1)
    x, y = columns - (width - 1) / 2, rows - (height - 1) / 2
    place = x * np.cos(angles) + y * np.sin(angles) + (bins - 1) / 2
    lower = np.floor(place).astype(np.int64) + bins * np.arange(views)[:, None]
    pixels = np.broadcast_to(np.arange(height * width), (2, *place.shape))
    entries = (np.ravel([1 - place % 1, place % 1]), (np.ravel([lower, lower + 1]), pixels.ravel()))
    return sparse.csr_array(entries, shape=(views * bins, height * width))


def make_neighbours(height: int, width: int) -> Any:
    from scipy import sparse

    down, across = (sparse.eye_array(n, k=1) + sparse.eye_array(n, k=-1) for n in (height, width))
    return sparse.csr_array(
        sparse.kron(down, sparse.eye_array(width))
        + sparse.kron(sparse.eye_array(height), across)
        + sparse.kron(down, across) / np.sqrt(2)
    )


def make_image(height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    image = 1.0 * (np.hypot(x, y) < 0.85)
    for centre_x, centre_y in rng.uniform(-0.45, 0.45, (5, 2)):
        image[np.hypot(x - centre_x, y - centre_y) < rng.uniform(0.08, 0.25)] = rng.uniform(0, 4)
    return image.ravel()


class BatchedEm:
    """De Pierro's penalised ML-EM, with a column for each frame."""

    def __init__(self, case: Case, rng: np.random.Generator) -> None:
        self.penalty = case.penalty
        self.system = make_system(case.height, case.width)
        self.transpose = self.system.T.tocsr()
        self.neighbours = make_neighbours(case.height, case.width)
        self.weights = self.neighbours.sum(axis=1)[:, None]
        self.sensitivity = self.system.sum(axis=0)[:, None]
        means = self.system @ make_image(case.height, case.width, rng)
        self.background = means.mean() * case.background_share / (1 - case.background_share)
        self.counts = 1.0 * rng.poisson(means[:, None] + self.background, (len(means), FRAMES))
        net = self.counts.sum(axis=0) - self.background * len(means)
        self.start = np.tile(net / self.sensitivity.sum(), (len(self.weights), 1))

    def update(self, image: np.ndarray) -> np.ndarray:
        means = self.system @ image + (self.background + 1e-300)
        c = image * (self.transpose @ (self.counts / means))
        p = 2 * self.penalty * self.weights
        b = (self.sensitivity - self.penalty * (self.weights * image + self.neighbours @ image)) / 2
        return np.asarray((np.sqrt(b * b + p * c) - b) / p)

    def objective(self, image: np.ndarray) -> np.ndarray:
        from scipy.special import xlogy

        means = self.system @ image + self.background
        roughness = image * (self.weights * image - self.neighbours @ image)
        loglik = (xlogy(self.counts, means) - means).sum(axis=0)
        return np.asarray(loglik - self.penalty / 2 * roughness.sum(axis=0))


def emfit_run(settings: Settings, case: Case, peer: BatchedEm, **options: int) -> tuple[Fit, Any]:
    """A fit from the same start, and its images. Its time includes reading the matrix."""
    entries = peer.system.tocoo()
    inputs = {
        "values": np.ascontiguousarray(peer.counts.T)[..., None],
        "start_intensity": np.ascontiguousarray(peer.start.T),
        "background": np.array([peer.background]),
        "system_rows": entries.row.astype(np.int64),
        "system_columns": entries.col.astype(np.int64),
        "system_values": entries.data,
        "system_shape": np.array(entries.shape),
    }
    chosen = {"shape": f"{case.height}x{case.width}", "penalty": case.penalty, **options}
    fit = Fit(settings.build, inputs, chosen, settings.device, threads=1, model="tomography")
    images = fit.output("intensity", np.empty(peer.start.T.shape)).T
    fit()
    return fit, images


def compare(settings: Settings, case: Case) -> None:
    peer = BatchedEm(case, np.random.default_rng(settings.seed))
    whole, best_images = emfit_run(settings, case, peer)
    optimum = peer.objective(best_images)

    # Its quickest ten updates set the peer's time, and its checks of the objective are free.
    image, updates, update_seconds = peer.start, 0, np.inf
    while updates < MOST_UPDATES and (optimum - peer.objective(image)).max() > NEAR:
        began = time.perf_counter()
        for _ in range(10):
            image = peer.update(image)
        update_seconds = min(update_seconds, (time.perf_counter() - began) / 10)
        updates += 10
    reached = peer.objective(image)

    for limit in range(1, whole.iterations.max() + 1):
        matching, images = emfit_run(settings, case, peer, max_iter=limit)
        if (peer.objective(images) >= reached).all():
            break
    else:
        raise RuntimeError("ML-EM passed the optimum that emfit found")
    seconds = best_seconds({"matching": matching, "whole": whole}, settings.rounds)
    speed_up = updates * update_seconds / seconds["matching"]
    print_row(
        f"{case.height}×{case.width}",
        f"{case.penalty:g}",
        f"{case.background_share:.0%}",
        f"{(optimum - reached).max():.2g}",
        f"{duration(updates * update_seconds)}, {updates} updates",
        f"{duration(seconds['matching'])}, {limit} updates ({matching.device})",
        ratio(speed_up),
        verdict(speed_up, case.target),
        duration(seconds["whole"]),
    )


def beside_scipy(settings: Settings) -> None:
    print_header(
        f"Time for {FRAMES} penalised reconstructions to reach the same objective, one core",
        *("Image", "Penalty", "Background", "Short of the optimum by", "ML-EM on scipy.sparse"),
        *("emfit", "Speed-up", "Target", "emfit to the optimum"),
    )
    for case in CASES:
        compare(settings, case)
