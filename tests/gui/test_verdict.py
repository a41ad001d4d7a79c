import numpy as np
import pytest

from ufldl_core.analysis.why_sparse import Contest


@pytest.mark.slow
def test_following_the_advice_mends_the_run(user):
    user.train("sparse", patch_size=5, patches=100, features=16)
    summary = user.look_at(user.window.summary)
    assert "No. It fails on patches" in summary.text.toPlainText()
    user.click(summary.follow)
    user.settle()
    assert user.run.settings.patches == 6000
    assert user.field("patches").editor.text() == "6,000"
    assert len(user.session.library.entries) == 2
    assert "Yes." in user.look_at(summary).text.toPlainText()
    assert not summary.follow.isVisible()


@pytest.mark.slow
def test_advice_to_train_on_resumes_the_run(user):
    user.train(max_iterations=1)
    user.click(user.look_at(user.window.summary).follow)
    user.settle()
    assert user.run.finished
    assert len(user.session.library.entries) == 1


@pytest.mark.slow
def test_one_click_trains_the_control_and_leaves_the_form_alone(user):
    real = user.train()
    panel = user.look_at(user.window.why_sparse)
    for curve, contender in zip(panel.errors, Contest(real).measure(real), strict=True):
        np.testing.assert_allclose(curve.getData()[1], 100 * contender.errors)
    user.click(panel.control)
    user.settle()
    assert dict(user.run.settings) == dict(real.settings) | {"phases": "scramble"}
    assert panel.isVisible()
    assert "This is the control" in panel.caption.text
    assert user.session.settings_model.settings.phases == "keep"
    user.click(panel.control)
    user.settle()
    np.testing.assert_array_equal(user.run.weights, real.weights)
