"""Models whose codes are not sparse coding's, in every panel."""

import numpy as np
import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("preset", ["parts", "ksvd", "autoencoder"])
def test_it_trains_live_and_every_panel_shows_it(user, preset):
    run = user.train(preset, patch_size=5, patches=2000, features=16, max_iterations=12)
    assert run.settings.model == preset
    assert user.likeness_on_screen(run.weight_tiles) > 0.99
    user.look_at_every_panel()


def test_an_autoencoder_comes_back_from_its_mat_file(user, tmp_path):
    run = user.train("linear-decoder", patch_size=4, patches=2000, features=9, max_iterations=3)
    user.export(tmp_path / "features.mat")
    user.import_basis(tmp_path / "features.mat")
    assert user.run.imported
    np.testing.assert_allclose(user.run.parameters["decoder"], run.parameters["decoder"])
