import pytest

from tests.core.test_solutions import FEATURES, write


@pytest.mark.slow
def test_a_solution_is_checked_mended_and_trained_with(user, tmp_path):
    panel = user.look_at(user.window.solution)
    user.click(panel.choose)
    user.choose_file(write(tmp_path, FEATURES.replace("V.T", "V")))
    user.settle()
    assert "it has V where it needs Vᵀ" in panel.text.toPlainText()
    assert not panel.train.isEnabled()

    write(tmp_path, FEATURES)
    user.click(panel.again)
    user.settle()
    user.fill("sparse-textbook", features=16, batch_size=200, max_iterations=3)
    user.click(panel.train)
    user.settle()
    assert (user.run.iteration, user.problem) == (3, "")
    assert "Begun with sparseCodingFeatureCost from mine.py." in user.run.notes

    user.look_at(panel)
    write(tmp_path, "raise ValueError('<b>text</b>')")
    user.click(panel.again)
    user.settle()
    assert "<b>text</b>" in panel.text.toPlainText()
