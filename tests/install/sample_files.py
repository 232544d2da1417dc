"""Small stand-ins for the reader's own data, under the names that the manual uses."""

from pathlib import Path

import numpy as np


def write_table(name, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path(name).write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def write_all():
    random = np.random.default_rng(1)
    rows = 120

    def clusters(count, size=rows):
        return (6 * random.integers(count, size=size) + random.normal(size=size)).round(3)

    def groups(name, count):
        return [f"{name}{1 + row * count // rows}" for row in range(rows)]

    write_table("data.csv", x=clusters(3))
    cells = {f"protein{j}": values for j, values in enumerate(clusters(2, (60, 4)), 1)}
    write_table("cells.csv", cell=["a", "b", "c", "d"], **cells)
    wells = {"plate": groups("p", 2), "well": groups("w", 4)}
    write_table("wells.csv", **wells, cd4=clusters(2), cd8=clusters(2))
    np.save("batch.npy", clusters(2, (4, 60, 1)))
    for name in ("points.csv", "iris.csv"):
        write_table(name, length=clusters(2), width=clusters(2))
    write_table("tracks.csv", animal=groups("fox", 2), speed=clusters(3))
    write_table("counts.csv", count=random.poisson(np.repeat([2, 10, 30], rows // 3)))
    for name in ("notices.csv", "deaths.csv"):
        write_table(name, deaths=range(8), days=[90, 110, 70, 50, 45, 35, 20, 10])

    weeks, seen = random.gamma(2, 5, rows).round(2), (random.random(rows) < 0.7).astype(int)
    write_table("lifetimes.csv", weeks=weeks, failed=seen)
    write_table("remission.csv", weeks=weeks, relapsed=seen)
    write_table("trials.csv", site=groups("s", 2), arm=groups("a", 4), weeks=weeks, relapsed=seen)
