"""The system's fonts, for the characters that a figure's or a caption's own font lacks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.ft2font import FT2Font

_UNFIT = ("lastresort", "emoji", "unifont_sample")  # boxes for everything, or bitmaps


def split_by_font(text: str) -> list[tuple[str, str]]:
    """Each character with the file of a font that has it. One that none has becomes "?".

    The system is searched only for a character that Matplotlib's own font lacks.
    """
    pairs = []
    for character in text:
        file = _font_with(character) if character.isprintable() else None
        pairs.append((character, file) if file else ("?", _usual_font()))
    return pairs


@cache
def _usual_font() -> str:
    from matplotlib import get_data_path

    return str(Path(get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))


_opened: dict[str, "FT2Font"] = {}  # the fonts that have served, which are tried first


@cache
def _font_with(character: str) -> str | None:
    from matplotlib.ft2font import FT2Font

    for file in _candidates():
        with suppress(OSError, RuntimeError):  # a damaged font
            font = _opened.get(file) or FT2Font(file)
            if font.scalable and font.get_char_index(ord(character)):
                _opened[file] = font
                return file
    return None


def _candidates() -> Iterator[str]:
    yield _usual_font()
    yield from list(_opened)
    yield from _system_fonts()


@cache
def _system_fonts() -> list[str]:
    """Plain sans-serif faces first. Matplotlib's stored list misses fonts installed since."""
    from matplotlib.font_manager import findSystemFonts

    def plainness(file: str) -> tuple[bool, bool, str]:
        name = Path(file).name.lower()
        styled = any(word in name for word in ("bold", "italic", "oblique", "light", "thin"))
        return styled, "sans" not in name, name

    files = findSystemFonts()
    usable = [file for file in files if not any(word in file.lower() for word in _UNFIT)]
    return sorted(usable, key=plainness)
