import threading

from PySide6.QtWidgets import QSpinBox

from milstudio.gui.evaluate import view as evaluate_view
from milstudio.store import Cache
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
    monkeypatch.setattr(Cache, "usage", lambda _: (0, 1000))
    user.open(photos)
    assert "24 photos need about" in user.sort.banner.text.text()
    user.click("Go on")
    assert "need about" not in user.sort.banner.text.text()


def test_the_other_methods_can_be_skipped_once_the_first_is_on_show(user, photos, monkeypatch):
    evaluate, released = evaluate_view.evaluate_photos, threading.Event()

    def held_up(dataset, protocol):
        while dataset.settings.published and not released.wait(0.01):
            checkpoint()
        return evaluate(dataset, protocol)

    monkeypatch.setattr(evaluate_view, "evaluate_photos", held_up)
    user.open(photos)
    user.teach("fish", "tool")
    user.view(1).details.click()
    user.click("Skip the rest")
    user.settle()
    view = user.workspace.views[1]
    assert list(view.results) == ["combined"]
    released.set()
    user.click("ConMIL as published")
    user.settle()
    assert list(view.results) == ["combined", "conmil"]


def test_a_class_is_learned_for_its_map_when_that_is_asked_for(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.select("tool5")
    user.settle()
    user.type("2")
    user.settle()
    assert [user.predicted(f"{name}7") for name in ("fish", "tool", "windmill")] == [
        "fish",
        "tool",
        "windmill",
    ]
    learned = user.session.trainer.map_model.saliency._classes
    assert user.class_id("tool") in learned and len(learned) < 3
    maps = user.inspector.loader.explanation.maps
    assert maps.values(user.class_id("tool")).max() > 0.5 > maps.values(user.class_id("fish")).max()
