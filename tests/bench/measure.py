"""What all sections share: the settings, the clock and Markdown tables."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

# A run that has used this many seconds in two rounds or more is not repeated.
ENOUGH_SECONDS = 8


@dataclass
class Settings:
    build: Path
    workloads: list[str]
    precisions: list[str]
    iterations: int
    rounds: int
    seed: int
    device: str

    @property
    def on_gpu(self) -> bool:
        return self.device.startswith("cuda")


def best_seconds(runs: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The shortest time of each run. They take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {name: [] for name in runs}
    for _ in range(rounds):
        for name, run in runs.items():
            if len(times[name]) < 2 or sum(times[name]) < ENOUGH_SECONDS:
                start = time.perf_counter()
                run()
                times[name].append(time.perf_counter() - start)
    return {name: min(seconds) for name, seconds in times.items()}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.9995 else f"{seconds * 1e3:.3g} ms"


def ratio(value: float) -> str:
    return f"{value:.0f}×" if value >= 20 else f"{value:.2f}×"


def verdict(value: float, target: float | None, unit: str = "×") -> str:
    if target is None:
        return ""
    return f"{target:g}{unit}, {'met' if value >= target else 'missed'}"
