"""Clips: the runs of frames that a space-time patch may span."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np

from ufldl_core.data.sampling.defects import grid_of
from ufldl_core.data.stacks import Stack
from ufldl_core.errors import SettingError

_NUMBER = re.compile(r"(\d+)(?=[^/\\]*$)")  # in the file's own name
_PANS, _PAN_FRAMES, _PAN_SIDE = 96, 12, 72  # for each picture
_FASTEST_PAN = 1.0  # pixels per frame


@dataclass(frozen=True)
class Clip(Stack):
    """Frames that lie in a file each."""

    frames: tuple[Stack, ...] = ()


def find_clips(stacks: Sequence[Stack]) -> list[Stack]:
    """The stacks, with each unbroken sequence of numbered one-frame files joined into one."""
    steps = [_step(before, after) for before, after in pairwise(stacks)]
    usual = np.median([step for step in steps if step] or [0])
    runs = [[stacks[0]]]
    for stack, step in zip(stacks[1:], steps, strict=True):
        if 0 < step <= 1.5 * usual:  # A longer step is a missing frame.
            runs[-1].append(stack)
        else:
            runs.append([stack])
    return [run[0] if len(run) == 1 else _joined(run) for run in runs]


def _step(before: Stack, after: Stack) -> int:
    """By how much the one number in which two frames' names differ has risen, or else 0."""
    kinds = {(stack.count, stack.shape, stack.depth) for stack in (before, after)}
    old, new = (_NUMBER.split(stack.file or stack.name) for stack in (before, after))
    if len(kinds) > 1 or before.count > 1 or old[::2] != new[::2]:
        return 0
    changes = [int(b) - int(a) for a, b in zip(old[1::2], new[1::2], strict=True) if a != b]
    return max(changes[0], 0) if len(changes) == 1 else 0


def _joined(frames: list[Stack]) -> Clip:
    def fetch(indices: np.ndarray) -> np.ndarray:
        return np.concatenate([frames[index].read(np.arange(1)) for index in indices])

    return Clip(**vars(replace(frames[0], count=len(frames), fetch=fetch)), frames=tuple(frames))


def find_cuts(frames: np.ndarray) -> np.ndarray:
    """Which of (n, h, w, c) frames begin a new shot: unlike the last, where others are alike."""
    rows = np.nan_to_num(grid_of(frames, 256 * len(frames)).reshape(len(frames), -1).astype(float))
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300
    unlike = 1 - np.sum(rows[1:] * rows[:-1], axis=1)
    usual = np.sort(unlike)[(len(unlike) - 1) // 2]
    return np.concatenate([[False], (unlike > 0.5) & (unlike > 2.5 * usual)])


def pan_across(pictures: Sequence[Stack], side: int, frames: int) -> list[Stack]:
    """Clips from 8-bit stills: what an eye sees as it drifts over them at a steady velocity."""
    rng, clips = np.random.default_rng(0), []
    count, side = max(_PAN_FRAMES, frames), max(_PAN_SIDE, side + 16)
    reach = side + math.ceil(count * _FASTEST_PAN) + 4
    for stack in pictures:
        picture = stack.read(np.arange(1))[0]
        for _ in range(_PANS * _PAN_FRAMES // count if min(picture.shape[:2]) >= reach else 0):
            top, left = (rng.integers(length - reach + 1) for length in picture.shape[:2])
            angle, speed = rng.uniform(0, 2 * np.pi), _FASTEST_PAN * math.sqrt(rng.random())
            velocity = speed * np.array([math.sin(angle), math.cos(angle)])
            shifts = (np.arange(count)[:, None] - count / 2) * velocity
            fetch = partial(_shifted, picture[top : top + reach, left : left + reach], shifts, side)
            shape = (side, side, stack.shape[2])
            clips.append(replace(stack, count=count, shape=shape, fetch=fetch, image_file=None))
    if not clips:
        raise SettingError(
            "No pan fits in the sample photographs. Use a smaller --downscale.", "downscale"
        )
    return clips


def _shifted(scene: np.ndarray, shifts: np.ndarray, side: int, indices: np.ndarray) -> np.ndarray:
    """The middle of a square `scene` under some of the `shifts`, which blur nothing."""
    from scipy import fft

    reach = len(scene)
    middle = slice((reach - side) // 2, (reach + side) // 2)
    down, across = (
        np.exp(-2j * np.pi * np.outer(by, frequencies(reach))).astype(np.complex64)
        for by, frequencies in zip(shifts[indices].T, (fft.fftfreq, fft.rfftfreq), strict=True)
    )
    # An axis at a time, so that the second transform is spared the rows that are cut off.
    spectrum = fft.rfft2(scene.astype(np.float32), axes=(0, 1))
    rows = fft.ifft(spectrum * down[:, :, None, None], axis=1, overwrite_x=True)[:, middle]
    frames = fft.irfft(rows * across[:, None, :, None], reach, axis=2)[:, :, middle]
    return frames.clip(0, 255).round().astype(np.uint8)
