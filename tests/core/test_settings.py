import numpy as np
import pytest

import ufldl_core
from ufldl_core.errors import SettingError, UfldlError
from ufldl_core.settings import Settings, described, make_settings, presets

SMALL = {"patch_size": 4, "patches": 600, "max_iterations": 4}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"features": 0}, "Features cannot be 0: it must be greater than or equal to 1"),
        ({"sparsity": "nan"}, "Sparsity cannot be nan"),
        ({"whitening": "zac"}, "'auto', 'zca', 'pca', 'frequency' or 'none'"),
        ({"lamda": 1}, "There is no setting 'lamda'"),
    ],
)
def test_a_wrong_value_names_the_right_ones(values, message):
    with pytest.raises(SettingError, match=message):
        make_settings("ica", **values)


def test_a_preset_can_be_a_file(tmp_path):
    (tmp_path / "mine.toml").write_text('model = "ica"\npatch-size = 5\n', "utf-8-sig")
    settings = make_settings(tmp_path / "mine.toml", seed=3)
    assert (settings.model, settings.patch_size, settings.seed) == ("ica", 5, 3)
    (tmp_path / "bad.toml").write_text("model = ica")
    with pytest.raises(SettingError, match="not a TOML preset"):
        make_settings(tmp_path / "bad.toml")


def test_a_preset_adapts_and_a_grid_stays_square():
    run = ufldl_core.train(preset="ica", colour="grey", remove_mean=True, max_iterations=1)
    assert run.settings.features == 63
    run = ufldl_core.train(preset="tica", patch_size=8, max_iterations=1)
    assert run.settings.features == 49
    assert any("grid is square" in note for note in run.notes)


@pytest.mark.parametrize(
    ("preset", "values", "message"),
    [
        ("ica", {"features": 49}, "Use 1 to 48"),
        ("topographic", {"features": 120}, "Use 100 or 121"),
        ("topographic", {"features": 16, "pool": 5}, "Use 1 to 4"),
        ("ica", {"smoothing": 0}, "Use 1e-12 or more"),
        ("ica", {"components": 49}, "Use 1 to 48"),
        ("rica", {"solver": "textbook"}, "Use fast"),
    ],
)
def test_the_users_value_is_never_moved(preset, values, message):
    with pytest.raises(SettingError, match=message):
        ufldl_core.train(preset=preset, **SMALL | values)


def _extremes():
    for name, schema in Settings.model_json_schema()["properties"].items():
        limits = schema.get("anyOf", [schema])[0]
        values = [limits[key] for key in ("minimum", "maximum") if key in limits]
        values += described()[name].choices if described()[name].group != "reading" else ()
        values += [1e-12] if "exclusiveMinimum" in limits else []
        yield from ((name, value) for value in values)


@pytest.mark.parametrize(
    "preset", ["sparse", "topographic", "ica", "rica", "ica-textbook", "sparse-textbook"]
)
@pytest.mark.slow
def test_every_extreme_gives_a_finite_result_or_a_message(preset):
    photo = ufldl_core.load_patches(patch_size=64, patches=2)[0, :48, :48]
    finished = 0
    for name, value in _extremes():
        # The most iterations and the most features would take hours.
        brief = {"max_seconds": 0.05} if name in ("max_iterations", "features") else {}
        try:
            run = ufldl_core.train(photo, preset, **SMALL | brief | {name: value})
        except UfldlError as error:
            assert "Use " in str(error), (name, value)  # noqa: PT017
            continue
        assert run.stop_reason.startswith(("Reached", "Converged", "Finished")), (name, value)
        assert np.isfinite(run.weights).all(), (name, value)
        finished += 1
    assert finished > 30


@pytest.mark.parametrize("preset", presets())
def test_every_preset_trains(preset):
    run = ufldl_core.train(preset=preset, **SMALL)
    assert np.isfinite(run.history["cost"]).all()
    assert (len(run.weight_tiles), run.shape.height, run.shape.width) == (
        run.settings.features,
        4,
        4,
    )


def test_stray_files_among_the_presets_are_ignored(tmp_path, monkeypatch):
    folder = tmp_path / "presets"
    folder.mkdir()
    (folder / "mine.toml").write_text("[about]\norder = 1\n")
    for name in (".DS_Store", "._mine.toml", "Thumbs.db", "mine.toml~"):
        (folder / name).write_bytes(b"\0\0\0\1Bud1\xff")
    (folder / "__pycache__").mkdir()
    monkeypatch.setattr("ufldl_core.settings.preset_files.files", lambda package: tmp_path)
    assert list(presets()) == ["mine"]
