import io
import json
import shutil
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image

from milstudio import HSRMIL, Collection, ConMIL, MilStudioError, load_model
from milstudio.features.sets import FEATURE_SETS
from milstudio.models.io.model_file import read_model
from tests.support.commands import python, run
from tests.support.photos import collection, files_in, save, scene


@pytest.fixture
def root(tmp_path):
    return collection(tmp_path / "photos", each=4)


def classic(root, labels=None, **options):
    return Collection(root, labels, "classic", **options)


def test_paths_and_bags_match_also_beside_an_unreadable_file(root):
    (root / "blue/00.jpg").write_bytes(b"no photo")
    before, photos = files_in(root), classic(root)
    paths, bags = photos.paths, photos.bags()
    assert paths == [f"{name}/{n}.jpg" for name in ("blue", "green", "red") for n in range(4)]
    assert list(photos.skipped) == ["blue/00.jpg"]
    y = [photos.labels[path] for path in paths]
    for learner in (HSRMIL(), ConMIL()):
        assert learner.fit(bags[::2], y[::2]).score(bags[1::2], y[1::2]) > 0.6
    assert files_in(root) == before


def test_labels_come_from_a_mapping_a_table_or_the_subfolders(root, tmp_path):
    (tmp_path / "t.csv").write_text("path,label\nred/0.jpg,a\nblue/0.jpg,7\n")
    expected = {"blue/0.jpg": "7", "red/0.jpg": "a"}
    assert classic(root, str(tmp_path / "t.csv")).labels == expected
    assert classic(root, {root / "red/0.jpg": "a", "blue/0.jpg": 7, "red/1.jpg": None}).labels == expected
    assert classic(root, {"red/0.jpg": {"a", "b"}}).labels == {"red/0.jpg": {"a", "b"}}
    assert len(classic(root).labels) == 12


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda root: classic(root, {"gone.jpg": "a"}), "no photo 'gone.jpg'"),
        (lambda root: classic(root, {"red/0.jpg": float("nan")}), "not a string"),
        (lambda root: classic(root, {"red/0.jpg": "a"}).fit(), "two classes"),
        (lambda root: classic(root / "red").fit(), "no photo has a label"),
        (lambda root: classic(root).fit("migraph"), "hsr or conmil"),
        (lambda root: classic(root).export(), "give one of"),
        (lambda root: classic(root).fit().saliency(root / "red/0.jpg", "pink"), "not one of the classes"),
        (lambda root: Collection(root, features="shallow"), "features must be"),
    ],
)
def test_a_mistake_is_named(root, call, message):
    with pytest.raises(MilStudioError, match=message):
        call(root)


@pytest.mark.parametrize("learner", ["hsr", "conmil"])
def test_the_library_gives_what_the_commands_give(root, tmp_path, learner):
    options, other = (
        ("--features", "classic", "--learner", learner),
        collection(tmp_path / "b", each=2, seed=70),
    )
    run("train", root, "-o", tmp_path / "command.mil", *options)
    model = classic(root).fit(learner)
    model.save(tmp_path / "library.mil")
    assert (tmp_path / "library.mil").read_bytes() == (tmp_path / "command.mil").read_bytes()
    table = run("predict", tmp_path / "command.mil", other, "--saliency", tmp_path / "maps").rows
    rows = load_model(tmp_path / "command.mil").predict(Collection(other))
    assert rows == model.predict(Collection(other))
    assert [(r.path, r.label, f"{r.confidence:.4f}", f"{r.scores['red']:.4f}") for r in rows] == [
        (path, row["label"], row["confidence"], row["score:red"]) for path, row in table.items()
    ]
    assert list(asdict(rows[0]))[:5] == ["path", "label", "confidence", "unsure", "scores"]
    drawn = np.asarray(Image.open(tmp_path / "maps/red/red/0.jpg.png"))
    assert model.saliency(other / "red/0.jpg", "red") == pytest.approx(drawn / 255)
    assert classic(root).evaluate(learner) == json.loads(run("evaluate", root, *options, "--json").out)
    run("export", root, "--csv", tmp_path / "a.csv", *options)
    assert classic(root).export(csv=tmp_path / "b.csv", learner=learner).written == 12
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()


def test_a_model_adds_and_forgets_classes_without_its_photos(root, tmp_path):
    test = classic(collection(tmp_path / "test", ["red", "green", "yellow"], 2, seed=80))
    model = classic(root).fit()
    shutil.rmtree(root / "blue")
    model.add(Collection(collection(tmp_path / "more", ["yellow"], 4))).forget("blue").save(tmp_path / "m")
    shutil.move(tmp_path / "more/yellow", root)
    fresh = classic(root).fit().predict(test)
    for learned in (model, load_model(tmp_path / "m")):
        assert (learned.classes, learned.examples) == (["green", "red", "yellow"], 12)
        for row, expected in zip(learned.predict(test), fresh, strict=True):
            assert row.scores == pytest.approx(expected.scores, abs=1e-3)


def test_using_a_collection_changes_no_setting_of_the_process(root):
    program = f"""
import gc, os, sys, warnings, cv2, sklearn.svm, skimage.segmentation, numba, threadpoolctl
from PIL import Image
import milstudio.features.backbones.offline_runtime
def settings():
    threads = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    pillow = Image.MAX_IMAGE_PIXELS, Image.core.get_block_size(), "PIL" in str(warnings.filters)
    python = gc.isenabled(), gc.get_freeze_count(), sys.getswitchinterval(), dict(os.environ)
    return threads, cv2.getNumThreads(), pillow, python, os.nice(0) if hasattr(os, "nice") else 0
before = settings()
from milstudio import Collection
photos = Collection({str(root)!r}, features="classic")
photos.fit().predict(photos)
assert settings() == before and "ORT_DISABLE_TELEMETRY" not in os.environ and "PySide6" not in sys.modules
"""
    outcome = python("-c", program)
    assert outcome.code == 0, outcome.err


def test_a_model_holds_pictures_large_enough_for_any_feature_set(tmp_path):
    for name in ("red", "blue"):
        save(tmp_path / "photos" / name / "0.jpg", scene(name, 0).repeat(12, axis=0).repeat(12, axis=1))
    classic(tmp_path / "photos").fit().save(tmp_path / "m")
    sides = {
        max(Image.open(io.BytesIO(example.picture)).size) for example in read_model(tmp_path / "m").examples
    }
    assert sides == {max(feature_set.side for feature_set in FEATURE_SETS.values())}
