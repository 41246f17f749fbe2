import threading

from PySide6.QtWidgets import QSpinBox

from milstudio.gui.evaluate import view as evaluate_view
from milstudio.live import indexer
from milstudio.models.predictions import cache as prediction_cache
from milstudio.models.sorting import bags as photo_bags
from milstudio.store import room
from milstudio.work import checkpoint


def test_the_cache_is_seen_limited_and_cleared(user, photos, tmp_path, monkeypatch):
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path / "cache"))
    user.open(photos)
    user.teach("fish", "tool", count=1)
    cache = user.session.store.cache
    cache.put({"mine": bytes(3 << 20)})
    user.menu("Cache")
    user.settle()
    user.click("Clear")
    user.settle()
    user.dialog().findChild(QSpinBox).setValue(3)
    user.click("OK")
    user.settle()
    assert (cache.get("mine"), cache.usage()[1]) == (None, 3 << 30)
    assert user.predicted("fish5") == "fish"


def test_a_folder_that_will_not_fit_gets_a_warning(user, photos, monkeypatch):
    monkeypatch.setattr(room, "free_memory", lambda: 1000)
    user.open(photos)
    assert "24 photos need about" in user.sort.banner.text.text()
    user.click("Go on")
    assert "need about" not in user.sort.banner.text.text()


def test_conmil_can_be_skipped_once_hsr_mil_is_on_show(user, photos, monkeypatch):
    evaluate, released = evaluate_view.evaluate_photos, threading.Event()

    def held_up(dataset, protocol):
        while dataset.settings.learner == "conmil" and not released.wait(0.01):
            checkpoint()
        return evaluate(dataset, protocol)

    monkeypatch.setattr(evaluate_view, "evaluate_photos", held_up)
    user.open(photos)
    user.teach("fish", "tool")
    user.workspace.tabs.setCurrentIndex(1)
    user.click("Skip ConMIL")
    user.settle()
    view = user.workspace.views[1]
    assert list(view.results) == ["hsr"]
    released.set()
    user.click("ConMIL")
    user.settle()
    assert list(view.results) == ["hsr", "conmil"]


def test_the_ways_for_many_photos_and_classes_sort_and_map_as_well(user, photos, monkeypatch):
    for module, name in (
        (indexer, "MANY_PHOTOS"),
        (prediction_cache, "MANY_PHOTOS"),
        (photo_bags, "_FEW_CLASSES"),
    ):
        monkeypatch.setattr(module, name, 2)
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.select("tool6")
    user.settle()
    assert [user.predicted(f"{name}7") for name in ("fish", "tool", "windmill")] == [
        "fish",
        "tool",
        "windmill",
    ]
    learned = user.session.trainer.map_model.saliency.learned
    assert (user.class_id("tool") in learned, user.class_id("fish") in learned) == (True, False)
    maps = user.inspector.loader.explanation.maps
    assert maps.values(user.class_id("tool")).max() > 0.5 > maps.values(user.class_id("fish")).max()
    assert maps.brightest(1) == [user.class_id("tool")]
