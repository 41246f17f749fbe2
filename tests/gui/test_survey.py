"""A survey of fixed cameras in the window, from its sites to the package."""

import csv
from datetime import date, time

from PySide6.QtCore import QPoint, Qt

from milstudio.gui.survey.sites_dialog import SitesDialog
from milstudio.review import Period
from tests.support.survey import SITES, animal_clip, survey


def label_north(user):
    user.click("Yes")
    user.click("Stack them")
    user.settle()
    for name, kind in (("000", "ball"), ("020", "ball"), ("030", "box"), ("040", "empty")):
        user.select(f"north/{name}-0")
        user.type(f"/{kind}\n")
    user.settle()


def test_sites_are_shown_and_filtered_and_not_offered_as_classes(user, tmp_path):
    survey(tmp_path)
    user.open_classic(tmp_path)
    assert "sites of 2 fixed cameras" in user.sort.banner.text.text()
    assert (user.look("south/020-1").place, user.look("south/020-1").time) == ("south", "6 May 07:20")
    user.choose(user.sort.browser.site_box, "south")
    user.sort.browser.period.choose(Period(date(2024, 5, 6), date(2024, 5, 6), time(8), time(7, 10)))
    user.settle()
    assert {user.state.photos[key].path[:9] for key in user.grid.photos} == {"south/000", "south/090"}
    user.click("Sites…")
    form = user.dialog().findChild(SitesDialog)
    form.table.item(1, 2).setText("an hour")
    user.click("Save")
    assert "needs a unit" in form.fault.text()
    form.table.item(1, 2).setText("+1h")
    user.click("Save")
    user.settle()
    assert user.look("south/020-1").time == "6 May 08:20"


def test_a_visit_is_counted_by_key_and_the_package_asks_once(user, tmp_path, pick):
    survey(tmp_path / "photos")
    user.open_classic(tmp_path / "photos")
    label_north(user)
    user.choose(user.sort.browser.order_box, "Visit")
    assert user.grid.heading_of(user.grid.piles[0]) == "ball  ·  north  ·  2024-05-06 07:00"
    user.select("north/020-0")
    user.until(lambda: "07:00 to 07:20" in user.inspector.visit.text.text())
    found = int(user.inspector.visit.count.text().split()[1].rstrip("?"))
    user.type("++-")
    user.settle()
    assert user.inspector.visit.count.text() == f"Count {found + 1} ✓"
    user.export("Camtrap DP")
    form = user.dialog().findChild(SitesDialog)
    user.click("Export…")
    assert "north still lacks" in form.fault.text().lower()
    pick(tmp_path / "sites.csv").write_text(SITES)
    user.click("Read a table…")
    user.settle()
    pick(tmp_path / "first")
    user.click("Export…")
    user.settle()
    pick(tmp_path / "second")
    user.export("Camtrap DP")
    for name in ("first", "second"):
        with (tmp_path / name / "observations.csv").open() as file:
            assert next(row["count"] for row in csv.DictReader(file) if row["count"]) == str(found + 1)


def test_a_clip_plays_and_scrubs_and_a_click_goes_back_to_its_moment(user, tmp_path):
    for number, kind in enumerate(("ball", "box", "ball")):
        animal_clip(tmp_path / f"{number}.avi", 1, kind, at=2, seconds=5)
    user.open_classic(tmp_path)
    user.type("/ball\n/box\n")
    player = user.inspector.player
    user.until(lambda: len(player.timeline.bars) == 5)
    assert (player.isVisible(), player.timeline.second, player.picture) == (True, 2, None)
    user.click_at(player.timeline, QPoint(round(player.timeline.width() * 0.78), 10))
    user.until(lambda: player.timeline.second == 4 and user.inspector.canvas.layers.saliency is not None)
    assert user.inspector.canvas.layers.picture is player.picture
    user.click_at(user.inspector.canvas, user.inspector.canvas.rect().center())
    user.until(lambda: player.picture is None)
    assert user.inspector.marker.spot is None
    user.press(Qt.Key.Key_Space, Qt.KeyboardModifier.ShiftModifier)
    user.until(lambda: player.play.text() == "Pause" and 0 < player.timeline.second < 2)
    user.click("Pause")
    user.until(lambda: player.play.text() == "Play")
