"""The strongest line in a series' spectrum, whatever its trend, its junk and its sampling.

Times run from 0 to 1 here, so a frequency counts the cycles in the whole series.
"""

from dataclasses import dataclass

import numpy as np

from ransac_explorer.core.arrays import Floats
from ransac_explorer.core.kernel import kernel

FEWEST_CYCLES = 3.5  # fewer are a bend of the trend
_OCTAVES = 8  # each band's trend has this many times the blocks of the last
_BLOCK_ROWS = 12  # the fewest whose median withstands junk
_CLIP = 1.0  # times the upper quartile of the distances from the trend
_MARGIN = 4.0  # nats beyond the highest of so many chance peaks
_NEIGHBOURS, _MOST_NEIGHBOURS = 12, 200  # frequencies on each side, that give a line its background
_LARGE_SHARE = 0.2  # a slow line with this share of the variance about a straight trend always counts
_BESIDE = 1.5  # cycles: a shape that drifts leaves lines this near its own
_SPIKE = 8.5  # times the lower quartile of the steps between neighbours: nearly 4σ of white noise
_HARMONICS = (1, 1, 4, 12, 24)  # how many each step of sharpening a line takes in
_HARMONIC_POWER = 3.0  # a harmonic counts from so many times the power of white noise
_AMPLE_GRID, _LARGEST_GRID = 2**18 - 2, 2**21 - 2  # with both ends, each fills a power of two


@dataclass(frozen=True, eq=False)
class Band:
    """The `power` at each of some `frequencies`, and its `excess` over what chance reaches, as a ratio."""

    frequencies: Floats
    power: Floats
    excess: Floats
    detrended: Floats


def without_spikes(y: Floats) -> Floats:
    """A lone extreme row is a glitch, even if it recurs. A cycle must show in the other rows as well."""
    rise, fall = y[1:-1] - y[:-2], y[1:-1] - y[2:]
    heights = np.minimum(abs(rise), abs(fall)) * (rise * fall > 0)
    steps = abs(rise[:: len(y) // 4000 * 2 + 1])
    quartile = np.partition(steps, len(steps) // 4)[len(steps) // 4]
    spikes = 1 + np.flatnonzero(heights > _SPIKE * quartile)
    y = y.copy()
    y[spikes] = (y[spikes - 1] + y[spikes + 1]) / 2
    return y


def bands(times: Floats, y: Floats, highest: float, regular: bool) -> list[Band]:
    """Slow cycles are sought about a stiff trend, and quick ones, up to `highest`, about a flexible one."""
    found, n_blocks = [], 2
    while True:
        last = n_blocks * _OCTAVES * _BLOCK_ROWS > len(y) or 3 * n_blocks * _OCTAVES > highest
        top = highest if last else 3.0 * n_blocks * _OCTAVES
        # A regular series has a grid of its own. Otherwise a cell is an eighth of the quickest cycle, or
        # up to half of it where that would be slow.
        cells = min(2 * top if last and regular else max(min(8 * top, _AMPLE_GRID), 2 * top), _LARGEST_GRID)
        lowest = max(FEWEST_CYCLES, n_blocks / 2)
        found.append(_band(times, detrended(times, y, n_blocks), cells, lowest, min(top, cells / 2)))
        if last:
            return found
        n_blocks *= _OCTAVES


def strongest(found: list[Band], times: Floats, known: list[float]) -> float | None:
    """The frequency of the most powerful line that neither chance nor a `known` cycle explains."""
    peaks = [(band.power * (band.excess > 1), band) for band in found if len(band.power)]
    for power, band in peaks:
        places = np.flatnonzero(power)
        for base in known:
            lines = band.frequencies[places]
            power[places[abs(lines - base * np.maximum(np.round(lines / base), 1)) < _BESIDE]] = 0
    power, band = max(peaks, key=lambda pair: pair[0].max(), default=(np.zeros(1), found[0]))
    if not power.any():
        return None
    highest = float(found[-1].frequencies.max(initial=0))
    return _sharpened(times, band.detrended, float(band.frequencies[power.argmax()]), highest)


def stands_out(found: list[Band], frequency: float, named: bool = True) -> bool:
    """Whether there is a line at a frequency. One that was `named` beforehand needs half the power."""
    bar = 0.5 if named else 1.0
    return any((band.excess[abs(band.frequencies - frequency) <= 0.5] > bar).any() for band in found)


def _band(times: Floats, values: Floats, cells: float, lowest: float, top: float) -> Band:
    from scipy.fft import rfft  # slow to import; unlike numpy's, it keeps its plans

    grid = np.bincount((times * cells + 0.5).astype(np.intp), values)
    # Padding keeps a line from falling between two frequencies, which a long series can afford.
    size = 1 << int(np.ceil(np.log2(len(grid) * (2 if len(grid) < 50_000 else 1))))
    spectrum, spacing = rfft(grid, size), cells / size
    power = spectrum.real**2 + spectrum.imag**2
    first, end = int(np.ceil(lowest / spacing)), min(int(top / spacing + 1.5), len(power))
    bar = np.log(max(top, 2.0)) + _MARGIN
    # A slow line's own leakage is most of its background, so one that holds much of the variance passes too.
    white = float(values @ values)
    plain = white * max(_LARGE_SHARE * len(values) / 2, bar) if lowest == FEWEST_CYCLES else np.inf
    logs = np.zeros(min(len(power), end + int(_MOST_NEIGHBOURS / spacing) + 1) + 1)
    np.log(power[: len(logs) - 1] + 1e-300).cumsum(out=logs[1:])
    excess = _excess(power, logs, first, max(end, first), spacing, bar, plain)
    return Band(np.arange(first, first + len(excess)) * spacing, power[first:end], excess, values)


@kernel
def _excess(
    power: Floats, logs: Floats, first: int, end: int, spacing: float, bar: float, plain: float
) -> Floats:
    """The background is the geometric mean on both sides alike, which a red spectrum does not bias.

    `logs` are the running sums of log `power`. A power of `plain` is enough on any background.
    """
    out = np.zeros(end - first)
    for place in range(first, end):
        if power[place] < power[place - 1] or power[place] < power[min(place + 1, len(power) - 1)]:
            continue
        frequency = place * spacing
        reach = int(min(max(_NEIGHBOURS, frequency / 8), frequency - 0.5, _MOST_NEIGHBOURS) / spacing)
        low, high, own = place - reach, min(place + reach + 1, len(logs) - 1), int(1 / spacing)
        start, stop = max(place - own, low), min(place + own + 1, high)
        count = max(high - stop + start - low, 1)
        background = (logs[high] - logs[stop] + logs[start] - logs[low]) / count + np.euler_gamma
        # A background from few frequencies is itself uncertain.
        out[place - first] = power[place] / min(
            bar * np.exp(background + 1.6 / np.sqrt(count * spacing)), plain
        )
    return out


@kernel
def detrended(times: Floats, y: Floats, n_blocks: int) -> Floats:
    """Clipped distances from a broken line through the blocks' medians, and then through their means."""
    edges = np.linspace(0, len(y), n_blocks + 1).astype(np.int64)
    out, places, levels = y.copy(), np.empty(n_blocks), np.empty(n_blocks)
    for robust in (True, False):
        for block in range(n_blocks):
            rows = slice(edges[block], edges[block + 1])
            places[block] = times[rows].mean()
            levels[block] = np.median(out[rows]) if robust else out[rows].mean()
        block = 0
        for row in range(len(y)):
            while block < n_blocks - 2 and times[row] > places[block + 1]:
                block += 1
            along = (times[row] - places[block]) / max(places[block + 1] - places[block], 1e-300)
            out[row] -= levels[block] + along * (levels[block + 1] - levels[block])
        if robust:
            limit = _CLIP * np.quantile(np.abs(out[:: len(y) // 1000 + 1]), 0.75)
            out = np.minimum(np.maximum(out, -limit), limit)
    return out


@kernel
def _sharpened(times: Floats, values: Floats, frequency: float, highest: float) -> float:
    """Newton's steps to the top of a line and then of its harmonics, which place a sharp shape better."""
    bar = _HARMONIC_POWER * (values * values).sum()
    for most in _HARMONICS:
        count = max(min(most, int(highest / frequency)), 1)
        levels, slopes, bends = np.zeros((3, count), np.complex128)
        for row in range(len(times)):
            angle = 2 * np.pi * (times[row] - 0.5)
            term, turn = complex(values[row]), complex(np.cos(angle * frequency), -np.sin(angle * frequency))
            for k in range(count):
                term *= turn
                levels[k] += term
                slopes[k] += angle * term
                bends[k] += angle * angle * term
        rise = curvature = 0.0
        for k in range(count):
            if k == 0 or abs(levels[k]) ** 2 > bar:
                rise += (k + 1) * (levels[k].conjugate() * slopes[k]).imag
                curvature += (k + 1) ** 2 * (abs(slopes[k]) ** 2 - (levels[k].conjugate() * bends[k]).real)
        step = min(max(-rise / curvature, -0.3), 0.3) if curvature < 0 else 0.2 * np.sign(rise)
        frequency += min(max(step, -0.3 / count), 0.3 / count)
    return frequency
