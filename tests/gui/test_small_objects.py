import pytest
from PySide6.QtCore import QPointF, Qt

from tests.support.photos import collection


def point(user, x, y):
    box = user.inspector.canvas.photo_box()
    return (box.topLeft() + QPointF(x * box.width(), y * box.height())).toPoint()


def test_a_drag_draws_a_box_that_marks_and_labels_the_photo_as_one_step(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.select("fish5")
    user.settle()
    canvas, fish, before = user.inspector.canvas, user.class_id("fish"), user.session.trainer.model
    user.bot.mousePress(canvas, Qt.MouseButton.LeftButton, pos=point(user, 0.3, 0.4))
    user.bot.mouseMove(canvas, point(user, 0.5, 0.7))
    user.bot.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=point(user, 0.5, 0.7))
    user.click("This is fish")
    user.settle()
    (mark,) = user.state.objects[user.id("fish5")]
    assert mark.spot == pytest.approx((0.4, 0.55, 0.2, 0.3), abs=0.01)
    assert user.labels()["fish5"] == "fish"
    assert user.inspector.loader.explanation.maps.at(fish, 0.4, 0.55) == 1
    assert user.session.trainer.model.sorter.scorers["part"].fitted.learner.hints_
    user.click("More like it")
    user.settle()
    assert user.names(user.grid.photos)[0] == "fish5"
    user.menu("Undo mark")
    user.settle()
    assert (user.state.objects, "fish5" in user.labels()) == ({}, False)
    assert user.session.trainer.model.revision == before.revision


def test_a_background_class_shows_the_next_likeliest_map_and_can_be_undone(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.class_menu("windmill", "Background")
    user.select("windmill6")
    user.settle()
    assert user.predicted("windmill6") == "windmill"
    assert user.class_id("windmill") not in user.inspector.loader.explanation.maps
    assert user.inspector.shown_class in (user.class_id("fish"), user.class_id("tool"))
    user.menu("Undo change the background")
    user.settle()
    assert user.inspector.shown_class == user.class_id("windmill")


@pytest.mark.weights
def test_finer_features_are_offered_by_the_size_of_the_parts_and_promise_no_figure(
    user, tmp_path, monkeypatch
):
    monkeypatch.setattr("milstudio.live.adviser._FEWEST_LABELS", 6)
    monkeypatch.setattr("milstudio.live.adviser.SMALL_PART", 0.2)  # a disc covers 15% of its photo
    user.open(collection(tmp_path, ["red", "blue"], 4, seed=700))
    for name in ("red", "blue"):
        user.grid.select([user.id(f"{name}/{n}") for n in range(3)], user.id(f"{name}/0"))
        user.type(f"/{name}\n")
    user.until(lambda: "What decides covers only about" in user.sort.banner.text.text())
    assert "right" not in user.sort.banner.text.text()
    user.click("Use detail")
    user.settle()
    assert (user.session.indexed_as.kind, user.session.adviser.small_share) == ("detail", None)
    assert (user.predicted("red/3"), user.predicted("blue/3")) == ("red", "blue")


def test_a_class_called_empty_is_offered_as_the_background(user, photos):
    user.open(photos)
    user.select("fish0")
    user.type("/Empty\n")
    user.click("Make it the background")
    assert user.state.background() == user.class_id("Empty")
