"""What has moved decides, whatever the scenery. These need the real network."""

import numpy as np
import pytest

from milstudio import Collection, load_model
from milstudio.live.opening import open_folder
from milstudio.models import PhotoModel
from milstudio.project import Origin, edits
from milstudio.review import Filter, Show, select
from tests.support.driver import opened
from tests.support.photos import clock, save
from tests.support.survey import animal_clip, burst, frame

pytestmark = pytest.mark.weights
#: Scenery goes with the class at the labelled sites, and the other way round at "c".
BURSTS = {
    "a": [("ball", 0), ("ball", 10), ("empty", 20)],
    "b": [("box", 0), ("box", 10), ("empty", 20)],
    "c": [("box", 0), ("ball", 10), ("empty", 20)],
}
LABELS = {
    f"{site}/{minute:03}-{step}.jpg": kind
    for site in "ab"
    for kind, minute in BURSTS[site]
    for step in range(4)
}


@pytest.fixture
def root(tmp_path):
    for scene, (site, bursts) in enumerate(BURSTS.items()):
        for kind, minute in bursts:
            burst(tmp_path / "photos" / site, scene, kind, minute)
    return tmp_path / "photos"


def test_the_library_a_saved_model_and_the_window_agree_on_a_new_site(tmp_path, root, monkeypatch):
    save(root / "c/100-0.jpg", frame(2, "box", 1, 3), captured=clock(6000))
    animal_clip(root / "c/200.avi", 2, "ball")
    model = Collection(root, LABELS, "deep", background="empty").fit()
    assert model.examples == len(LABELS) - 4  # the animals' bursts each end with an empty frame
    model.save(tmp_path / "m")
    rows = {row.path: row for row in load_model(tmp_path / "m").predict(Collection(root))}
    expected = {
        "000-1.jpg": "box",
        "000-3.jpg": "empty",
        "010-0.jpg": "ball",
        "020-2.jpg": "empty",
        "100-0.jpg": "box",
        "200.avi": "ball",
    }
    assert {name: rows[f"c/{name}"].label for name in expected} == expected
    assert (rows["c/200.avi"].moment, rows["c/200.avi"].site) == (3, "c")
    monkeypatch.setattr(
        "tests.support.driver.open_folder", lambda path, features: open_folder(path, features="deep")
    )
    with opened(root) as session:
        state = session.state
        session.do(
            edits.label_by_name(
                state, {session.photo(p): [kind] for p, kind in LABELS.items()}, Origin.PERSON, "label"
            )
        )
        session.do(edits.set_background(state, session.class_id("empty")))
        session.settle()
        for name in expected:
            scores = session.trainer.predictions.of(session.photo(f"c/{name}")).scores
            assert {state.classes[key].name: p for key, p in scores.items()} == pytest.approx(
                rows[f"c/{name}"].scores, abs=0.02
            )


def test_empty_bursts_are_told_before_any_label_and_maps_light_what_moved(root):
    photos = Collection(root, LABELS, "deep")
    photos.index()
    dataset, paths = photos.dataset(), {key: photo.path for key, photo in photos.state.photos.items()}
    still = select(
        dataset.state,
        PhotoModel(dataset.with_labels({})).predict(),
        Filter(Show.STILL),
        frames=dataset.frames,
    )
    assert {paths[key] for key in still} == {path for path in paths.values() if "020" in path}
    photo = next(key for key, path in paths.items() if path == "c/010-2.jpg")
    values = (
        PhotoModel(dataset).maps(dataset.analysis(photo)).values(edits.find_class(dataset.state, "ball").id)
    )
    assert np.unravel_index(values.argmax(), values.shape) == pytest.approx((90 * 0.8, 260 * 0.8), abs=22)
