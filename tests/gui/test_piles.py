"""The grid's piles and stacks, and the list of classes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QLineEdit

from milstudio.gui.common.text import key_names
from milstudio.gui.sort.grid_layout import GridLayout
from milstudio.project import BurstMode, edits
from tests.support.photos import camera_card, save

Key = Qt.Key


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 12), min_size=1, max_size=5), st.integers(1, 6), st.sampled_from([0, 25]))
def test_a_click_finds_the_tile_that_is_painted_there(counts, across, heading):
    layout = GridLayout(counts, across, (100, 90), heading)
    corners = [layout.corner(place) for place in range(sum(counts))]
    assert [layout.nearest(x + 99, y + 89) for x, y in corners] == list(range(sum(counts)))
    assert layout.height == corners[-1][1] + 90
    assert layout.between(0, layout.height) == slice(0, sum(counts))


def test_keys_and_mouse_move_and_select(user, photos):
    user.open(photos)
    grid, across = user.grid, user.grid.tiles.across
    user.press(Key.Key_Down)
    user.press(Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
    assert grid.selected() == grid.photos[across : across + 2]
    user.select("fish0", Qt.KeyboardModifier.ControlModifier)
    assert grid.selected() == [grid.photos[0], *grid.photos[across : across + 2]]
    user.press(Key.Key_End)
    assert user.workspace.shared.photo == grid.photos[-1] in grid.visible()


def test_piles_have_headings_and_a_click_on_a_class_shows_it_and_labels_nothing(user, photos):
    user.open(photos)
    user.teach("fish", "tool", "windmill")
    user.choose(user.sort.browser.order_box, "Class")
    grid, rows, before = user.grid, user.sort.classes.rows, user.labels()
    assert [grid.heading_of(pile) for pile in grid.piles] == [
        f"{n}  ·  8 photos" for n in ("fish", "tool", "windmill")
    ]
    user.click_at(grid.viewport(), QPoint(40, grid.tiles.tops[1] + 10))
    assert sorted(user.names(grid.selected())) == [f"tool{number}" for number in range(8)]
    user.until(lambda: [row.counts for row in rows.values()] == ["3 labels, 5 predicted"] * 3)
    fish = rows[user.class_id("fish")]
    for shown in (8, 24):
        user.click_at(fish, fish.rect().center())
        user.settle()
        assert (len(grid.photos), user.labels()) == (shown, before)
    user.select("tool7")
    user.click_at(fish, QPoint(12, 15))
    assert user.labels()["tool7"] == "fish"


def test_bursts_are_stacked_labelled_as_one_and_share_a_prediction(user, tmp_path):
    user.open_classic(camera_card(tmp_path / "card", ["red", "blue", "empty"] * 4))
    user.click("Stack them")
    user.settle()
    assert (len(user.grid.photos), user.look("0-0").frames) == (12, 3)
    user.type("/red\n/blue\n/empty\n123123")
    user.class_menu("empty", "Background")
    user.settle()
    assert [user.labels()[f"1-{frame}"] for frame in range(3)] == ["blue"] * 3
    user.select("0-0")
    user.type(",")
    assert user.names([user.workspace.shared.photo]) == ["0-2"]
    assert [card.caption for card in user.inspector.filmstrip.strip.cards] == ["red"] * 3
    user.inspector.filmstrip.single.setChecked(True)
    user.type("3")
    assert [user.labels()[f"0-{frame}"] for frame in range(3)] == ["red", "red", "empty"]
    for visit in (1, 3, 4, 6, 7):
        user.session.do(edits.label(user.state, [user.id(f"{visit}-2")], user.class_id("empty")))
    user.settle()
    assert [user.predicted(f"10-{frame}") for frame in range(3)] == ["blue"] * 3
    assert user.predicted("11-0") == "empty"
    user.menu("One prediction for each burst")
    user.settle()
    assert (user.predicted("10-2"), len(user.grid.photos)) == ("empty", 12)
    user.type("n")
    user.settle()
    assert user.id("10-2") not in user.grid  # a frame with the animal is on top
    user.select("10-0")
    user.type("\n")
    assert [user.labels()[f"10-{frame}"] for frame in range(3)] == ["blue"] * 3
    user.click("Bursts")
    user.settle()
    assert (len(user.grid.photos), user.state.settings.bursts) == (36, BurstMode.APART)


def test_the_duplicates_view_lists_each_set_of_copies(user, photos):
    with Image.open(photos / "tool/tool2.jpg") as original:
        save(photos / "small.jpg", np.asarray(original.reduce(2)))
        save(photos / "mirror.jpg", np.asarray(original.reduce(2))[:, ::-1])
    (photos / "same.jpg").write_bytes((photos / "fish/fish1.jpg").read_bytes())
    user.open_classic(photos)
    user.choose(user.sort.browser.show_box, "Duplicates")
    assert sorted(user.names(user.grid.photos)) == ["fish1", "mirror", "same", "small", "tool2"]
    assert sorted(user.grid.heading_of(pile) for pile in user.grid.piles) == ["2 copies", "3 copies"]


def test_many_classes_have_letters_and_a_search_and_a_taken_name_offers_to_merge(user, photos):
    user.open(photos)
    for number in range(11):
        user.session.do(edits.add_class(user.state, f"kind {number}"))
    user.type("qw")
    assert user.labels() == {"fish0": "kind 9", "fish1": "kind 10"}
    user.bot.keyClicks(user.sort.classes.search, "D 1")
    assert [row.of.name for row in user.sort.classes.rows.values() if row.isVisible()] == [
        "kind 1",
        "kind 10",
    ]
    user.class_menu("kind 10", "Rename")
    user.dialog().findChild(QLineEdit).setText("Kind 9")
    user.click("Rename")
    user.click("Merge")
    assert (user.labels(), len(user.state.classes)) == ({"fish0": "kind 9", "fish1": "kind 9"}, 10)


@pytest.mark.parametrize(
    ("platform", "text", "scan_code", "virtual_key", "expected"),
    [
        ("linux", "é", 11, 0, "2"),  # French
        ("win32", "+", 2, 0, "1"),  # Czech
        ("darwin", "š", 0, 20, "3"),
        ("win32", "й", 16, 0, "Q"),  # Russian
        ("linux", "ς", 25, 0, "W"),  # Greek
        ("darwin", "ц", 0, 13, "W"),
        ("linux", "a", 24, 0, "A"),  # French, where Q is on a US keyboard
    ],
)
def test_keys_label_on_other_keyboards(
    user, photos, monkeypatch, platform, text, scan_code, virtual_key, expected
):
    user.open(photos)
    for number in range(18):
        user.session.do(edits.add_class(user.state, f"kind {number}"))
    user.settle()
    plain = Qt.KeyboardModifier.NoModifier
    event = QKeyEvent(QEvent.Type.KeyPress, ord(text.upper()), plain, scan_code, virtual_key, 0, text)
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", platform)
        QApplication.sendEvent(user.grid, event)
        assert key_names("Ctrl+Z") == ("Cmd+Z" if platform == "darwin" else "Ctrl+Z")
    assert user.state.classes[user.class_id(user.labels()["fish0"])].key == expected


def test_enter_on_a_pile_is_a_person_s_word_only_if_all_of_it_was_on_screen(user, photos):
    def accepted():
        return {name for name in user.labels() if user.state.is_accepted(user.id(name))}

    def confirm(pile):
        user.click_at(grid.viewport(), QPoint(40, grid.tiles.tops[pile] - bar.value() + 10))
        user.press(Key.Key_Return)
        user.settle()

    user.open(photos)
    user.teach("fish", "tool", "windmill")
    grid, bar = user.grid, user.grid.verticalScrollBar()
    grid.zoom(9)
    user.choose(user.sort.browser.order_box, "Class")
    confirm(0)
    assert accepted() == {f"fish{number}" for number in range(3, 8)}
    for height in range(0, grid.tiles.tops[1], 200):
        bar.setValue(height)
        user.until(lambda: grid.seen.issuperset(grid.visible()))
    bar.setValue(0)
    confirm(0)
    assert (accepted(), len(user.labels())) == (set(), 14)
    user.menu("Select all")
    user.press(Key.Key_Return)
    assert len(accepted()) == 10
