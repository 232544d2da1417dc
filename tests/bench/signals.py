"""Whole fits of superimposed signals, beside the same SAGE in batched NumPy."""

from typing import NamedTuple

import numpy as np

from binding import Fit
from measure import Settings, best_seconds, print_header, print_row, ratio, verdict

TARGET = 3
VALUES = 1 << 17
NOISE_VARIANCE = 0.1


class Case(NamedTuple):
    kind: str
    rows: int
    columns: int
    sources: int
    uneven: bool = False


CASES = [
    Case("tones", 64, 1, 2),
    Case("tones", 1000, 1, 6),
    Case("tones", 20000, 1, 3),
    Case("delays", 128, 1, 3),
    Case("delays", 1000, 1, 4),
    Case("directions", 8, 20, 2),
    Case("directions", 16, 100, 3),
    Case("directions", 12, 50, 2, uneven=True),
    Case("directions", 128, 1, 4, uneven=True),
]


def random_cases(rng: np.random.Generator) -> list[Case]:
    def size(low: int, high: int) -> int:
        return round(float(low * (high / low) ** rng.random()))

    return [
        Case("tones", size(24, 3000), 1, size(1, 6)),
        Case("delays", size(48, 3000), 1, size(1, 6)),
        Case("directions", size(8, 48), size(1, 200), size(1, 3), uneven=bool(rng.integers(2))),
    ]


def draw(case: Case, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Sources of size 1 at 10 dB, from 1.5 to 3 bins apart."""
    problems = max(VALUES // (case.rows * case.columns), 4)
    bins = np.cumsum(rng.uniform(1.5, 3, (problems, case.sources)), axis=1)
    bins -= bins.mean(axis=1, keepdims=True) + rng.uniform(-0.1, 0.1, (problems, 1)) * case.rows
    places, inputs = np.arange(case.rows, dtype=float), {}
    if case.uneven:
        places += rng.uniform(-0.3, 0.3, case.rows)
        inputs["positions"] = places / 2
    steering = np.exp(2j * np.pi * places[:, None] * bins[:, None] / case.rows)
    if case.kind == "delays":
        length = case.rows // 2
        inputs["pulse"] = pulse = np.exp(1j * np.pi * np.arange(length) ** 2 / length)
        shifts = np.exp(
            -2j * np.pi * np.fft.fftfreq(case.rows)[:, None] * (bins[:, None] + length / 2)
        )
        steering = np.fft.ifft(np.fft.fft(pulse, case.rows)[:, None] * shifts, axis=1)
    clean = steering @ np.exp(2j * np.pi * rng.random((problems, case.sources, case.columns)))
    noise = rng.normal(0, np.sqrt(NOISE_VARIANCE / 2), (*clean.shape, 2)).view(complex)[..., 0]
    return {"values": np.ascontiguousarray(clean + noise), **inputs}


def compare(settings: Settings, case: Case, rng: np.random.Generator) -> None:
    import signals_numpy

    inputs = draw(case, rng)
    values = inputs["values"]
    fits = {
        algorithm: Fit(
            settings.build,
            inputs,
            {"kind": case.kind, "k": case.sources, "algorithm": algorithm},
            settings.device,
            threads=1,
            model="signals",
        )
        for algorithm in ("sage", "em", "auto")
    }
    theirs = np.empty(len(values))

    def fit_with_numpy() -> None:
        theirs[:] = signals_numpy.fit(
            values, case.sources, case.kind, inputs.get("pulse"), inputs.get("positions")
        )

    seconds = best_seconds({**fits, "NumPy": fit_with_numpy}, settings.rounds)
    speed_up = seconds["NumPy"] / seconds["sage"]
    print_row(
        case.kind + (", uneven" if case.uneven else ""),
        f"{case.rows} × {case.columns}",
        case.sources,
        *(f"{seconds[name] / len(values) * 1e6:,.1f}" for name in ("NumPy", "sage", "em", "auto")),
        ratio(speed_up),
        verdict(speed_up, TARGET),
        f"{(fits['sage'].loglik - theirs).min():+.0e}",
    )


def beside_numpy(settings: Settings) -> None:
    print_header(
        "Microseconds for one fit of superimposed signals, one core",
        *("Kind", "Rows × columns", "Sources", "NumPy's SAGE", "`sage`", "`em`", "`auto`"),
        *("Speed-up of `sage`", "Target", "Its least lead in log-likelihood"),
    )
    rng = np.random.default_rng(settings.seed)
    for case in CASES + random_cases(rng):
        compare(settings, case, rng)
