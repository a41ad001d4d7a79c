import numpy as np
import pytest
from scipy.ndimage import maximum_filter

from ufldl_core.scenes.codes import rebuild_scene, response_map

pytestmark = pytest.mark.slow


@pytest.fixture
def viewer(user):
    user.train("convolutional", patch_size=6, patches=8000, features=9, max_iterations=12)
    return user


def test_a_code_map_and_the_rebuilt_picture_are_on_screen(viewer):
    window = viewer.window
    viewer.look_at(window.picture)
    window.view_state.select(2)
    viewer.settle()
    scene = window.view_state.exploration.page.scene
    rebuilt, shown = rebuild_scene(viewer.run, scene), window.picture.rebuilt
    assert shown.text.text() == f"{rebuilt.active:.1f} tiles a patch: {rebuilt.explained:.0%}"
    assert np.corrcoef(shown.view.image.image.ravel(), scene.read.ravel())[0, 1] > 0.97
    codes, lit = response_map(viewer.run, scene, 2), window.picture.original.view.responses.image
    assert 0 < np.count_nonzero(codes) < 0.05 * codes.size
    assert np.corrcoef(lit.ravel() > 0, maximum_filter(codes != 0, 3).ravel())[0, 1] > 0.95


def test_every_panel_works_or_says_why_not(viewer):
    viewer.train(seed=1)
    viewer.select_runs(0, 1)
    viewer.window.view_state.select(2)
    viewer.look_at_every_panel()
    assert "These filters slide" in viewer.window.why_sparse.placeholder.hint.text()
    assert "code maps" in viewer.window.step.trace.story
