"""Piles before any label, offers of new classes, and the map."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from milstudio.files.places import shipped
from milstudio.project import edits
from milstudio.review import Order


@pytest.fixture
def mixed(tmp_path):
    """One folder with the fish, the tools and the windmills."""
    (root := tmp_path / "mixed").mkdir()
    for name in ("fish", "tool", "windmill"):
        for place, path in enumerate(sorted((shipped("sample_images") / name).iterdir())):
            shutil.copy(path, root / f"{place:02}-{name}{place}.jpg")
    return root


def kinds(user, photos):
    return [name[3:].rstrip("0123456789") for name in user.names(photos)]


def open_piles(user, folder):
    user.window.open_folder(folder)
    user.until(lambda: user.workspace and user.session.browsing.listed.atlas)
    user.settle()


def banner(user):
    return user.sort.banner.text.text()


def test_a_new_folder_opens_on_piles_and_one_name_sorts_a_pile(user, mixed):
    open_piles(user, mixed)
    assert user.sort.browser.order_box.currentData() is Order.PILES
    pile = user.grid.pile_of(user.grid.current)
    assert len(set(kinds(user, pile))) == 1
    user.press(Qt.Key.Key_Delete)
    assert user.grid.photos[-1] == pile[0]
    user.type("\nthing\n")
    assert user.state.labels.keys() == set(pile[1:])
    assert sum(not user.state.is_accepted(key) for key in pile[1:]) == 5
    assert user.grid.current not in pile
    second = user.grid.pile_of(user.grid.current)
    user.type("\n\n")  # no name is suggested, so this chooses none
    assert not user.state.labels.keys() & second
    user.type("1")
    assert user.state.labels.keys() == {*pile[1:], *second}
    user.menu("Undo")
    user.menu("Undo")
    assert not user.state.labels
    assert not user.state.classes


def test_a_pile_is_split_and_grown_and_no_photo_is_lost(user, mixed):
    open_piles(user, mixed)
    before, pile, photos = len(user.grid.piles), user.grid.pile_of(user.grid.current), set(user.grid.photos)
    user.click("Split")
    user.settle()
    half = user.grid.pile_of(user.grid.current)
    assert len(user.grid.piles) == before + 1
    assert set(half) < set(pile)
    user.click("Grow")
    user.settle()
    assert set(user.grid.pile_of(user.grid.current)) > set(half)
    assert sorted(user.grid.photos) == sorted(photos)


def test_the_photos_stay_where_they_are_once_the_user_has_begun(user, mixed):
    user.window.open_folder(mixed)
    user.until(lambda: user.workspace)
    user.bot.keyClick(user.grid, Qt.Key.Key_Right)
    user.settle()
    user.bot.wait(300)
    user.settle()
    assert user.session.browsing.order is Order.NAME
    user.choose(user.sort.browser.order_box, "Unlike any class")
    assert "no predictions to rank by" in banner(user)


def test_a_new_group_is_offered_and_one_name_makes_it_a_class(user, mixed):
    open_piles(user, mixed)
    user.choose(user.sort.browser.order_box, "Name")
    for name, step in (("fish", 3), ("windmill", 2)):
        own = [key for key in user.grid.photos if kinds(user, [key]) == [name]]
        user.session.do(edits.label_with_new_class(user.state, own[::step], name))
    user.until(lambda: "look like something new" in banner(user))
    user.click("Show them")
    user.settle()
    assert kinds(user, user.grid.photos).count("tool") >= 0.85 * len(user.grid.photos) > 15
    for _ in user.grid.piles:
        user.type("\ntool\n")
    user.click("Back to all")
    user.until(lambda: "No group of photos is left" in banner(user))
    assert user.predicted("tool3") == "tool"


def test_a_class_with_two_looks_is_split_with_its_labels(user, mixed):
    open_piles(user, mixed)
    user.choose(user.sort.browser.order_box, "Name")
    for name, wanted in (("tool", {"tool"}), ("either", {"fish", "windmill"})):
        own = [key for key in user.grid.photos if kinds(user, [key])[0] in wanted]
        user.session.do(edits.label_with_new_class(user.state, own, name))
    user.until(lambda: "two looks" in banner(user))
    if "either" not in banner(user):  # the tools differ much, too
        user.click("No")
    user.click("Show them")
    user.settle()
    user.type("\nfish\n")
    assert set(kinds(user, [key for key, ids in user.state.taught().items() if ids == (3,)])) == {"fish"}
    assert len(user.state.taught()) == len(user.state.photos)


def test_good_photos_alone_give_an_order_and_a_map(user, mixed):
    open_piles(user, mixed)
    user.session.do(
        edits.label_with_new_class(user.state, [user.id(f"windmill{n}") for n in range(6)], "good")
    )
    user.click("Make it the background")
    user.settle()
    user.click("Most unusual first")
    user.settle()
    assert "windmill" not in kinds(user, user.grid.photos[:40])
    user.until(lambda: user.inspector.canvas.layers.saliency is not None)


def test_the_map_keeps_subjects_apart_and_its_lasso_fills_the_grid(user, mixed):
    open_piles(user, mixed)
    view = user.view(3)
    user.until(lambda: view.area.pictured)
    area = view.area
    names = np.array(kinds(user, area.points.photos.tolist()))
    distances = np.linalg.norm(area.points.places[:, None] - area.points.places, axis=2) + 9 * np.eye(
        len(names)
    )
    assert np.mean(names[distances.argmin(axis=1)] == names) > 0.9
    user.session.do(edits.label_with_new_class(user.state, [user.id("fish0")], "fish"))
    user.until(lambda: "fish" in view.key.text())
    assert area.points.shades.any()
    user.settle()
    middle, low = area.width() // 2, area.height() - 1
    left = {
        int(photo) for row, photo in enumerate(area.points.photos) if area.box_of(row).center().x() < middle
    }
    user.bot.mousePress(area.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(1, 1))
    for corner in (QPoint(middle, 1), QPoint(middle, low), QPoint(1, low)):
        user.bot.mouseMove(area.viewport(), corner)
    user.bot.mouseRelease(area.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(1, low))
    user.settle()
    assert user.workspace.tabs.currentIndex() == 0
    assert set(user.grid.photos) == left
    assert 0 < len(left) < len(names)


def test_evaluate_leads_with_the_unlabelled_photos(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    view = user.view(1)
    user.until(lambda: "of the 15 unlabelled photos are sorted right" in view.trust.headline.text())
