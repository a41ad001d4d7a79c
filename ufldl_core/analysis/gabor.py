"""The Gabor function that fits each feature best."""

from dataclasses import dataclass

import numpy as np

from ufldl_core import kernels
from ufldl_core.analysis.motion import strongest_frames
from ufldl_core.errors import DataError
from ufldl_core.features import is_dead, unit_rows
from ufldl_core.progress import report

GOOD_FIT = 0.7  # of a tile's energy

_BLOCK_PIXELS = 1 << 14  # some 30 ms of fitting


@dataclass(frozen=True, eq=False)
class Gabors:
    """amplitude · exp(-(u/width)²/2 - (v/length)²/2) · cos(2π · frequency · u + phase).

    u runs across the stripes (downwards, for horizontal ones) and v along them. The arrays have
    one entry for each tile, NaN for a dead one.
    """

    x: np.ndarray  # the centre's column
    y: np.ndarray  # and its row
    orientation: np.ndarray  # of the stripes on screen: degrees in [0, 180), counter-clockwise
    frequency: np.ndarray  # cycles per pixel
    phase: np.ndarray  # degrees in [0, 360)
    width: np.ndarray  # the envelope's σ across the stripes, in pixels
    length: np.ndarray  # and along them
    r_squared: np.ndarray  # the share of the tile's energy that the fit explains
    at_limit: np.ndarray  # whether the centre, the frequency or a σ is at the end of its range
    amplitude: np.ndarray  # (k, c)
    size: tuple[int, int]  # of a tile: (h, w)

    @property
    def nx(self) -> np.ndarray:
        """Ringach's width of the envelope, in cycles."""
        return self.width * self.frequency

    @property
    def ny(self) -> np.ndarray:
        """Ringach's length of the envelope, in cycles."""
        return self.length * self.frequency

    @property
    def good(self) -> np.ndarray:
        """Which features are Gabor functions, by and large."""
        return self.r_squared >= GOOD_FIT

    def describe(self) -> str:
        """How many fit, in a sentence. One that needs a limit is a dot, a bar or a wave as well."""
        free, held = (np.sum(self.good & (self.at_limit == each)) for each in (False, True))
        text = f"{free:,} of {len(self.x):,} features fit a Gabor (R² ≥ {GOOD_FIT})"
        return f"{text}; {held:,} more do so only at a limit of the fit." if held else f"{text}."

    def tiles(self) -> np.ndarray:
        """The fits as (k, h, w, c) pictures; zero for a dead tile."""
        across, along = _coordinates(self.size, self.x, self.y, np.radians(self.orientation))
        envelope = np.exp(-0.5 * ((across / self.width) ** 2 + (along / self.length) ** 2))
        wave = np.cos(2 * np.pi * self.frequency * across + np.radians(self.phase))
        return np.nan_to_num(np.einsum("hwk,kc->khwc", envelope * wave, self.amplitude))


def fit_gabors(tiles: np.ndarray) -> Gabors:
    """Fit each of `tiles` (k, h, w, c), a colour one along its dominant colour direction.

    Of a movie (k, frames, h, w, c), the strongest frame is fitted.
    """
    if np.ndim(tiles) == 2:
        raise DataError("Gabor functions are fitted to pictures, and these are plain vectors.")
    tiles = strongest_frames(np.asarray(tiles, np.float64))
    count, height, width, channels = tiles.shape
    fits, colours = np.full((count, 8), np.nan), np.full((count, channels), np.nan)
    held = np.zeros(count, bool)
    alive = np.flatnonzero(~is_dead(tiles))
    step = max(8, _BLOCK_PIXELS // (height * width))
    for start in range(0, len(alive), step):
        report("Fitting Gabor functions", start / len(alive))
        block = alive[start : start + step]
        with kernels.threads.cores():
            patterns, colours[block] = _dominant(tiles[block])
            fits[block] = kernels.gabor.best_fits(patterns, _starts(patterns))
        held[block] = kernels.gabor.at_limit(fits[block], height, width)

    x, y, angle, frequency, log_width, log_length, even, odd = fits.T
    orientation = _wrapped(np.degrees(angle), 180)
    # Half a turn of the stripes reverses u, and with it the odd part.
    phase = np.degrees(np.arctan2(-odd * np.cos(angle - np.radians(orientation)), even))
    gabors = Gabors(
        x=x,
        y=y,
        orientation=orientation,
        frequency=frequency,
        phase=_wrapped(phase, 360),
        width=np.exp(log_width),
        length=np.exp(log_length),
        r_squared=np.full(count, np.nan),
        at_limit=held,
        amplitude=np.hypot(even, odd)[:, None] * colours,
        size=(height, width),
    )
    errors, energies = (np.sum(each**2, axis=(1, 2, 3)) for each in (tiles - gabors.tiles(), tiles))
    gabors.r_squared[alive] = 1 - errors[alive] / energies[alive]
    return gabors


def _wrapped(degrees: np.ndarray, period: int) -> np.ndarray:
    return degrees % period % period  # The first takes a tiny negative angle to `period` itself.


def _coordinates(
    size: tuple[int, ...], x: np.ndarray, y: np.ndarray, angle: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's distance from k centres, across the stripes and along them: (h, w, k)."""
    rows, columns = np.indices(size)[..., None]
    dx, dy, sine, cosine = columns - x, rows - y, np.sin(angle), np.cos(angle)
    return dx * sine + dy * cosine, dx * cosine - dy * sine


def _dominant(tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit-norm patterns (k, h, w) and colours (k, c) whose products come nearest to the tiles."""
    pixels = tiles.reshape(len(tiles), -1, tiles.shape[3])
    energies, directions = np.linalg.eigh(pixels.mT @ pixels)
    colours = directions[..., -1]
    colours *= np.sign(np.take_along_axis(colours, np.abs(colours).argmax(axis=1)[:, None], 1))
    patterns = unit_rows(pixels @ colours[..., None]).reshape(tiles.shape[:3])
    return patterns, colours * np.sqrt(energies[:, -1:])


def _starts(patterns: np.ndarray) -> np.ndarray:
    """A few first guesses for each pattern, (k, s, 8), since the fit has local minima."""
    from scipy import fft

    count, height, width = patterns.shape
    side = 2 * max(height, width)
    spectrum = fft.fft2(patterns, (side, side))
    fy, fx = np.meshgrid(fft.fftfreq(side), fft.fftfreq(side), indexing="ij")
    power = np.abs(spectrum).reshape(count, -1) ** 2
    radius = np.hypot(fx, fy).ravel()

    starts = []
    # The strongest wave, and the strongest once a blob or an offset is discounted.
    for peak in (power.argmax(axis=1), (power * radius).argmax(axis=1)):
        angle = np.arctan2(fx.flat[peak], fy.flat[peak])
        frequency = np.maximum(radius[peak], 0.5 / side)
        # Without the mirror half of the spectrum, the magnitude is the envelope.
        ahead = fx * np.sin(angle)[:, None, None] + fy * np.cos(angle)[:, None, None] >= 0
        envelope = np.abs(fft.ifft2(spectrum * ahead)[:, :height, :width])
        y, x = np.divmod(envelope.reshape(count, -1).argmax(axis=1), width)
        across, along = _coordinates((height, width), x, y, angle)
        # The fourth power all but hides the noise around it, and halves its σ.
        mass = (envelope**4).transpose(1, 2, 0)
        spreads = [2 * np.sqrt(np.average(d**2, (0, 1), mass) + 0.05) for d in (across, along)]
        for sigmas in (spreads, [np.minimum(0.3 / frequency, spread) for spread in spreads]):
            window = np.exp(-0.5 * ((across / sigmas[0]) ** 2 + (along / sigmas[1]) ** 2))
            wave = window * np.exp(2j * np.pi * frequency * across)
            size = 2 * np.einsum("khw,hwk->k", patterns, wave) / np.sum(window**2, axis=(0, 1))
            starts.append([x, y, angle, frequency, *np.log(sigmas), size.real, size.imag])
    return np.transpose(starts, (2, 0, 1))
