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
