"""The training as an animated GIF."""

from dataclasses import replace
from typing import BinaryIO

import numpy as np

from ufldl_core.export.captions import captioned
from ufldl_core.export.rendering import MOST_PIXELS, RunRendering
from ufldl_core.progress import report

_MOST_FRAMES = 80
_FRAME_MILLISECONDS = 80
_LAST_FRAME_MILLISECONDS = 2000


def write_gif(rendering: RunRendering, file: BinaryIO) -> None:
    """The timeline up to the subject's iteration, ending on a pause."""
    from PIL import Image

    moments = [
        replace(rendering, iteration=each.iteration, weights=each.weights)
        for each in rendering.run.timeline()
        if each.iteration < rendering.iteration
    ]
    moments.append(rendering)
    height, width = rendering.size()
    room = max(2, 2 * MOST_PIXELS // (height * width))  # the encoder holds all frames at once
    count = min(len(moments), _MOST_FRAMES, room)
    frames: list[Image.Image] = []
    for index in np.linspace(0, len(moments) - 1, count).round().astype(int):
        report("Drawing frames", len(frames) / count)
        moment = moments[index]
        frame = captioned(Image.fromarray(moment.picture()), [f"iteration {moment.iteration:,}"])
        frames.append(frame if frame.mode == "L" else frame.quantize())
    report("Compressing frames")
    frames[0].save(
        file,
        "GIF",
        save_all=True,
        append_images=frames[1:],
        loop=0,
        optimize=False,
        duration=[_FRAME_MILLISECONDS] * (count - 1) + [_LAST_FRAME_MILLISECONDS],
        comment=rendering.description(),
    )
