"""The training, or the tiles of a movie, as an animated GIF."""

from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from ufldl_core.export.captions import captioned
from ufldl_core.export.grid import draw_grid
from ufldl_core.export.rendering import MOST_PIXELS, RunRendering
from ufldl_core.progress import report

_MOST_FRAMES = 80
_FRAME_MILLISECONDS = 80
_LAST_FRAME_MILLISECONDS = 2000
_LOOP_MILLISECONDS = 120


def write_gif(rendering: RunRendering, file: BinaryIO) -> None:
    """Tiles that play as loops; or else the timeline so far, ending on a pause."""
    frames, durations = _loops(rendering) if rendering.plays else _training(rendering)
    report("Compressing frames")
    frames[0].save(
        file,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        loop=0,
        optimize=False,
        duration=durations,
        comment=rendering.description(),
    )


def _frame(picture: Any, caption: str, caveat: str) -> Any:
    frame = captioned(picture, [caption, caveat] if caveat else [caption])
    return frame if frame.mode == "L" else frame.quantize()


def _loops(rendering: RunRendering) -> tuple[list[Any], list[int]]:
    count, frames = rendering.run.shape.frames, []
    for frame in range(count):
        report("Drawing frames", frame / count)
        caption = f"frame {frame + 1} of {count}"
        frames.append(_frame(draw_grid(rendering, frame), caption, rendering.caveat))
    return frames, [_LOOP_MILLISECONDS] * count


def _training(rendering: RunRendering) -> tuple[list[Any], list[int]]:
    moments = [
        replace(rendering, iteration=each.iteration, weights=each.weights)
        for each in rendering.run.timeline()
        if each.iteration < rendering.iteration
    ]
    moments.append(rendering)
    height, width = rendering.size()
    room = max(2, 2 * MOST_PIXELS // (height * width))  # the encoder holds all frames at once
    count = min(len(moments), _MOST_FRAMES, room)
    frames: list[Any] = []
    for index in np.linspace(0, len(moments) - 1, count).round().astype(int):
        report("Drawing frames", len(frames) / count)
        moment = moments[index]
        caption = f"iteration {moment.iteration:,}"
        frames.append(_frame(draw_grid(moment), caption, rendering.caveat))
    return frames, [_FRAME_MILLISECONDS] * (count - 1) + [_LAST_FRAME_MILLISECONDS]
