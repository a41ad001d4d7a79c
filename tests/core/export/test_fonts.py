"""Names in any script, in figures and captions."""

import io
import logging
import re

import numpy as np
import pytest
from PIL import Image

from ufldl_core.export import fonts
from ufldl_core.export.captions import captioned
from ufldl_core.export.page import wrap, write_page

NO_FONT_HAS = "\U00018cd0"  # a letter of the Khitan small script


def figure_titled(title, kind="png"):
    file = io.BytesIO()
    write_page(lambda figure: figure.set_size_inches(3, 1), file, kind, title, "", dpi=100)
    return file


def in_figure(text):
    return np.array(Image.open(figure_titled(text)))


def in_caption(text):
    return np.array(captioned(Image.new("L", (200, 1)), [text]))


@pytest.fixture
def chinese_font():
    if fonts.split_by_font("猫")[0][0] == "?":
        pytest.skip("This system has no Chinese font.")


@pytest.mark.slow
@pytest.mark.parametrize("draw", [in_figure, in_caption])
def test_chinese_is_drawn_with_its_own_shapes(draw, chinese_font, caplog):
    with caplog.at_level(logging.WARNING):
        cat, dog, marks = map(draw, ["on 猫", "on 狗", "on ?"])
    assert (cat != dog).any()  # as two boxes or two marks would not
    assert (cat != marks).any()
    assert not caplog.records


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "before"), [("pdf", rb"/FontName /\w+\+"), ("svg", b'path id="')])
def test_vector_figures_hold_the_glyphs(kind, before, chinese_font):
    used = re.findall(before + rb"(\w+)", figure_titled("on 猫", kind).getvalue())
    assert [font for font in used if not font.startswith((b"DejaVu", b"LastResort"))]


@pytest.mark.parametrize("draw", [in_figure, in_caption])
@pytest.mark.parametrize("character", [NO_FONT_HAS, "\udcff", "\x07"])
def test_what_no_font_can_draw_becomes_a_mark(draw, character):
    if fonts.split_by_font(character)[0][0] != "?":
        pytest.skip("This system can draw it.")
    np.testing.assert_array_equal(draw(f"é{character}"), draw("é?"))


@pytest.mark.parametrize("draw", [in_figure, in_caption])
def test_the_system_is_not_searched_for_latin_or_greek(draw, monkeypatch):
    monkeypatch.setattr(fonts, "_system_fonts", None)
    assert (draw("λ = 3 × é") != draw("? = 3 ? ?")).any()


def test_wide_characters_take_two_columns():
    assert wrap("猫" * 5, 4).split() == ["猫猫", "猫猫", "猫"]
