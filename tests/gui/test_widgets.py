import pytest

from ufldl_core.errors import SettingError
from ufldl_gui.widgets.auto_number import AutoNumber
from ufldl_gui.widgets.plots import Plot


def test_a_plot_can_be_closed_and_shown_again(qapp):
    plot = Plot("Costs", legend=1)
    curve = plot.line("red", "cost")
    plot.show()
    assert plot.close()
    assert not plot.isVisible()
    plot.show()
    assert curve.scene() is plot.scene()
    plot.deleteLater()


def test_a_number_that_shows_auto_takes_that_word(qapp):
    field = AutoNumber("Noise level")
    for text, number in {"": None, " Auto": None, "0": 0, "12.5": 12.5}.items():
        field.setText(text)
        assert field.number() == number
    field.setText("12,5")
    with pytest.raises(SettingError, match="“Noise level” cannot be 12,5"):
        field.number()
