"""SAGE for superimposed signals in batched NumPy, as a careful user would write it.

The batch goes in chunks that stay in the caches. Finished problems and finished Newton searches
drop out, evenly spaced rows have an FFT and few exponentials, and many snapshots become their
covariance. Arrays are problems x columns x rows.
"""

import numpy as np
from scipy import fft

CHUNK_VALUES = 1 << 15
TOLERANCE = 1e-9


class Steering:
    """a_n = gain_n exp(2 pi j w x_n), and a grid of four points to a bin."""

    def __init__(self, places: np.ndarray, gain: np.ndarray | None, even: bool) -> None:
        self.rows = rows = len(places)
        self.x, self.gain, self.even = 2 * np.pi * places, gain, even
        self.energy = rows if gain is None else float(np.vdot(gain, gain).real)
        self.powers = np.stack([self.x**p for p in range(3)], axis=1).astype(complex)
        if even:
            points = fft.next_fast_len(4 * rows)
            self.grid = np.arange(points) / points / (places[1] - places[0])
        else:
            points = int(np.ceil(8 * np.ptp(places) * rows / (rows - 1)))
            self.grid = np.linspace(-1, 1, points)
        self.spacing = self.grid[1] - self.grid[0]
        if not even or rows <= 64:
            self.table = self(self.grid).conj().T.copy()

    def __call__(self, w: np.ndarray) -> np.ndarray:
        if self.even:
            side = int(np.ceil(np.sqrt(self.rows)))
            coarse = np.exp(1j * np.outer(w, self.x[::side]))
            fine = np.exp(1j * np.outer(w, self.x[:side] - self.x[0]))
            a = (coarse[:, :, None] * fine[:, None]).reshape(len(w), -1)[:, : self.rows]
        else:
            a = np.exp(1j * np.outer(w, self.x))
        return np.asarray(a if self.gain is None else a * self.gain)


class Columns:
    """The energy along a steering vector, from the columns themselves."""

    def __init__(self, steering: Steering, hidden: np.ndarray) -> None:
        self.steering, self.hidden = steering, hidden

    def scan(self) -> np.ndarray:
        steering, hidden = self.steering, self.hidden
        if steering.even:
            matched = hidden if steering.gain is None else hidden * steering.gain.conj()
            c = fft.fft(matched, len(steering.grid))
        else:
            c = (hidden.reshape(-1, steering.rows) @ steering.table).reshape(*hidden.shape[:2], -1)
        return np.asarray((c.real**2 + c.imag**2).sum(axis=1))

    def derivatives(self, which: np.ndarray | slice, w: np.ndarray) -> np.ndarray:
        terms = self.hidden[which] * self.steering(w).conj()[:, None]
        sums = terms.reshape(-1, self.steering.rows) @ self.steering.powers
        c, first, second = sums.reshape(len(w), -1, 3).transpose(2, 0, 1)
        parts = abs(c) ** 2, (c.conj() * first).imag, abs(first) ** 2 - (c.conj() * second).real
        return np.asarray(np.sum(parts, axis=2))


class Covariance:
    """The same, from the covariance of the columns."""

    def __init__(self, steering: Steering, hidden: np.ndarray) -> None:
        self.steering, self.matrix = steering, hidden.transpose(0, 2, 1) @ hidden.conj()

    def scan(self) -> np.ndarray:
        table = self.steering.table
        products = self.matrix.reshape(-1, self.steering.rows) @ table.conj()
        return np.asarray(
            np.einsum("png,ng->pg", products.reshape(len(self.matrix), *table.shape), table).real
        )

    def derivatives(self, which: np.ndarray | slice, w: np.ndarray) -> np.ndarray:
        vectors = self.steering(w)[:, :, None] * self.steering.powers
        forms = vectors.conj().transpose(0, 2, 1) @ (self.matrix[which] @ vectors[:, :, :2])
        return np.array(
            [forms[:, 0, 0].real, forms[:, 1, 0].imag, (forms[:, 1, 1] - forms[:, 2, 0]).real]
        )


def locate(steering: Steering, hidden: np.ndarray, old: np.ndarray | None) -> np.ndarray:
    """The grid and the old w, then Newton's method, with steps halved until they do not fall."""
    many = hidden.shape[1] > steering.rows and steering.rows <= 64
    energy = Covariance(steering, hidden) if many else Columns(steering, hidden)
    power = energy.scan()
    w = steering.grid[power.argmax(axis=1)]
    if old is None:
        found = energy.derivatives(slice(None), w)
    else:
        found = energy.derivatives(slice(None), old)
        jumps = power.max(axis=1) > found[0]
        w = np.where(jumps, w, old)
        if jumps.any():
            found[:, jumps] = energy.derivatives(jumps, w[jumps])

    def newton(found: np.ndarray) -> np.ndarray:
        longest = 2 * steering.spacing
        return np.asarray(found[1] / np.maximum(-found[2], abs(found[1]) / longest + 1e-300))

    value, step = found[0], newton(found)
    while len(busy := np.flatnonzero(abs(step) > 2e-4 * steering.spacing)):
        found = energy.derivatives(busy, w[busy] + step[busy])
        rose = found[0] >= value[busy]
        w[busy] += np.where(rose, step[busy], 0)
        value[busy] = np.maximum(value[busy], found[0])
        step[busy] = np.where(rose, newton(found), step[busy] / 2)
    return np.asarray(w + step)


def fit_chunk(steering: Steering, values: np.ndarray, sources: int) -> np.ndarray:
    residual, numbers = values.copy(), values[0].size
    w = np.zeros((sources, len(values)))
    a = np.zeros((sources, len(values), 1, steering.rows), complex)
    s = np.zeros((sources, *values.shape[:2], 1), complex)
    logliks, busy = np.full(len(values), -np.inf), np.arange(len(values))
    for cycle in range(10001):
        for k in range(sources):
            if cycle:
                residual += s[k] * a[k]
            w[k] = locate(steering, residual, w[k] if cycle else None)
            a[k] = steering(w[k])[:, None]
            s[k] = residual @ a[k].conj().transpose(0, 2, 1) / steering.energy
            residual -= s[k] * a[k]
        flat = residual.reshape(len(busy), -1).view(float)
        now = -numbers * (np.log(np.pi * np.einsum("pi,pi->p", flat, flat) / numbers) + 1)
        goes_on = now - logliks[busy] > TOLERANCE * steering.rows
        logliks[busy] = now
        if not goes_on.any():
            break
        if not goes_on.all():
            busy, residual = busy[goes_on], residual[goes_on]
            w, a, s = w[:, goes_on], a[:, goes_on], s[:, goes_on]
    return logliks


def fit(
    values: np.ndarray,
    sources: int,
    kind: str,
    pulse: np.ndarray | None,
    positions: np.ndarray | None,
) -> np.ndarray:
    """The log-likelihoods of values that are problems x rows x columns."""
    values = np.ascontiguousarray(values.transpose(0, 2, 1))
    rows = values.shape[2]
    if pulse is not None:
        falling = np.argsort(-fft.fftfreq(rows))
        values = np.ascontiguousarray(fft.fft(values, norm="ortho")[:, :, falling])
        gain = fft.fft(pulse, rows, norm="ortho")[falling]
        steering = Steering(-fft.fftfreq(rows)[falling], gain, even=True)
    elif positions is not None:
        steering = Steering(positions, None, even=False)
    else:
        steering = Steering(np.arange(rows) * (1 if kind == "tones" else 0.5), None, even=True)
    chunk = max(CHUNK_VALUES // values[0].size, 32)
    return np.concatenate(
        [fit_chunk(steering, values[i : i + chunk], sources) for i in range(0, len(values), chunk)]
    )
