import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.svm import LinearSVC

import ufldl_core
from tests.core.small_runs import ufldl
from ufldl_core import UfldlError, classify
from ufldl_core.tasks.recognition import classifier
from ufldl_core.tasks.recognition.classifier import fit_classifier

IMAGES, LABELS = (each[::2] for each in ufldl_core.sample_textures())


@pytest.fixture(scope="module")
def run():
    return ufldl_core.train(IMAGES, "recognition", features=24, patches=5000, max_iterations=6)


@pytest.fixture(scope="module")
def result(run):
    return classify(run, IMAGES, LABELS)


@pytest.mark.parametrize("size", [12, 400])
def test_the_classifier_is_liblinears(size, monkeypatch):
    monkeypatch.setattr(classifier, "_TOLERANCE", 1e-7)
    random = np.random.default_rng(0)
    labels = np.arange(150) % 3
    features = random.normal(size=(150, size)) + random.normal(size=(3, size))[labels] / 2
    features = (features + random.normal(size=(150, 1))) * random.uniform(1, 5, size) + 20
    ours = fit_classifier(features, labels, penalty=0.3)
    standard = (features - features.mean(axis=0)) / ours.deviations
    theirs = LinearSVC(C=1 / (2 * 0.3 * 150), intercept_scaling=300, tol=1e-9, dual=False)
    expected = theirs.fit(standard, labels).decision_function(standard)
    assert_allclose(features @ ours.weights.T + ours.offsets, expected, atol=0.01)


def test_features_that_never_vary_give_the_commonest_class():
    labels = np.array([0, 1, 1, 1] * 5)
    assert fit_classifier(np.ones((20, 30)), labels).predict(np.ones((2, 30))).tolist() == [1, 1]


def test_a_fifth_of_each_class_is_held_out_and_recognised(result):
    assert not set(result.training.rows) & set(result.test.rows)
    assert result.confusion.sum(axis=1).tolist() == [11] * 8
    assert (
        np.array(result.classes)[result.test.labels].tolist() == LABELS[result.test.rows].tolist()
    )
    assert result.accuracy == np.trace(result.confusion) / 88 > 0.75


@pytest.mark.slow
def test_the_test_set_has_no_say_in_the_classifier(run):
    shuffled = np.random.default_rng(0).permutation(LABELS[1::2])
    true, false = (
        classify(run, IMAGES[::2], LABELS[::2], test=IMAGES[1::2], test_labels=labels)
        for labels in (LABELS[1::2], shuffled)
    )
    np.testing.assert_array_equal(true.classifier.weights, false.classifier.weights)
    assert false.accuracy < 0.25 < 0.5 < true.accuracy


def test_classes_that_are_mirror_images_are_not_mirrored_and_have_their_own_features(run):
    random, (rows, columns) = np.random.default_rng(0), np.indices((16, 16))
    labels, phases = np.arange(60) % 2, random.uniform(0, 7, (60, 1, 1))
    waves = np.sin(rows + columns * (2 * labels - 1)[:, None, None] + phases)
    found = classify(run, 128 + 50 * waves + random.normal(0, 5, waves.shape), labels)
    assert (found.pooling.mirror, found.accuracy) == (False, 1)
    tiles = run.filters[found.telling_features(4)[0], ..., 0]
    for some, slope in zip(tiles, (-1, 1), strict=True):
        own, other = (
            abs(np.sum(some * np.exp(1j * (rows + each * columns))[:5, :5], axis=(1, 2))).sum()
            for each in (slope, -slope)
        )
        assert own > 1.5 * other


def test_a_telling_feature_is_judged_by_its_standardised_weights_in_all_regions(result):
    weights, deviations = np.zeros((8, 4, 2, 24)), np.ones((4, 2, 24))
    weights[3, :, 1, 7], weights[3, 0, 0, 2], weights[3, 1, 0, 9] = 1, 3, 50
    deviations[1, 0, 9] = 0.01
    planted = result.classifier._replace(
        weights=weights.reshape(8, -1), deviations=deviations.ravel()
    )
    features, signs = replace(result, classifier=planted).telling_features(3)
    assert (features[3].tolist(), signs[3].tolist()) == ([7, 2, 9], [-1, 1, 1])


@pytest.mark.slow
def test_the_study_sets_rivals_beside_the_run(result):
    found = ufldl_core.study(result)
    assert found.labels == [8, 24, 72, 216, 360]
    assert found.accuracies["This run"] == result.accuracy == found.timeline[6]
    assert len(found.accuracies) == 5
    assert found.accuracies["Raw pixels"] < 0.4 < found.accuracies["Random patches"]
    assert found.curves["This run"][0] < result.accuracy
    assert min(found.timeline) == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (LABELS[1:], "447 labels for 448 images"),
        (["a"] * 448, "at least two classes"),
        (np.arange(448) / 7, "448 different labels"),
        (None, "No labels were found"),
    ],
)
def test_labels_that_cannot_be_right_are_refused(run, labels, message):
    with pytest.raises(UfldlError, match=message):
        classify(run, IMAGES, labels)


@pytest.mark.slow
def test_the_command_takes_folders_of_pictures_of_any_size(run, tmp_path, capsys):
    for number in np.flatnonzero(np.isin(LABELS, ["brick", "gravel", "print"])):
        folder = tmp_path / ("test" if number % 4 == 0 else "train") / LABELS[number]
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(IMAGES[number, number % 5 :, number % 3 :]).save(folder / f"{number}.png")
    (tmp_path / "train/brick/0.png").write_bytes(b"no picture")
    run.save(file := tmp_path / "run.npz")
    train, test, out = (tmp_path / name for name in ("train", "test", "report.json"))

    assert ufldl("classify", file, train, "--test", test, "--study", "--out", out) == 0
    report = json.loads(out.read_text())
    assert report["classes"] == ["brick", "gravel", "print"]
    assert (report["training_images"], report["test_images"]) == (126, 42)
    assert report["accuracy"] > 0.9 > report["study"]["accuracies"]["Raw pixels"]
    assert "They are left out" in capsys.readouterr().out

    assert ufldl("classify", file, test, "--test", test) == 1
    assert "in both the training and the test set" in capsys.readouterr().err
    assert ufldl("classify", file, train, test) == 1
    assert "are not classes" in capsys.readouterr().err
    assert ufldl("classify", file, train, "--test", test / "print") == 0
