import numpy as np
import pytest
from PIL import Image

from tests.core.test_movies import CLIP, save


@pytest.fixture
def viewer(launch, tmp_path):
    user = launch()
    user.open_data(save(CLIP, tmp_path / "frames"))
    user.train("movie", patch_size=5, frames=3, patches=2000, features=16, max_iterations=10)
    return user


@pytest.mark.slow
def test_tiles_play_as_loops_or_lie_as_strips(viewer, tmp_path):
    basis, movies = viewer.look_at(viewer.window.basis), viewer.run.weight_tiles
    for frame in (1, 2, 0):
        viewer.until(lambda frame=frame: basis.grid.frame == frame)
        assert viewer.likeness_on_screen(movies[:, basis.grid.frame]) > 0.99
    viewer.pick(basis.movies, "strips")
    assert basis.grid.tiles.shape == (16, 5, 17, 1)
    assert np.corrcoef(basis.grid.tiles[3, :, 12:].ravel(), movies[3, 2].ravel())[0, 1] > 0.99
    viewer.export(tmp_path / "loops.gif")
    with Image.open(tmp_path / "loops.gif") as gif:
        assert gif.n_frames == 3


@pytest.mark.slow
def test_every_panel_takes_a_movie(viewer):
    viewer.train(seed=1)
    viewer.select_runs(0, 1)
    viewer.window.view_state.select(2)
    viewer.look_at_every_panel()
    assert "pixels per frame" in viewer.window.navigation.panel("inspector").text.text()
