"""A lecture is saved to a file and opened again, and can start from nothing but the camera."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from milstudio.demo import DEMOS
from tests.gui.test_new_class_on_the_spot import names, paste
from tests.support.photos import collection

FIXTURE = Path(__file__).parents[1] / "fixtures" / "lecture-1.millecture"


def lecture(user):
    view = user.view(2)
    view.lecture.allow_timing(False)
    return view


def do(user, command):
    user.menu(command)
    user.settle()


def rows(view):
    lines = view.boards["combined"].rows.lines
    return {role.of.name: [photo.digest for photo in lines[role.of.id]] for role in view.roles}


def titles(view):
    return [step.title for step in view.lecture.steps]


@pytest.fixture
def saved(user, photos, pick, tmp_path):
    """The view, after steps of the experiment, a pasted class and a forgotten one were saved."""
    user.open_classic(photos)
    view = lecture(user)
    for _ in range(2):
        user.click("Step")
    user.settle()
    paste(user, "=pink & <b>")
    user.settle()
    view.shelf.buttons[0].click()
    pick(tmp_path / "talk.millecture")
    do(user, "Save the lecture")
    return view


def test_it_reopens_where_it_was_though_photos_were_renamed_and_labelled(user, saved, photos):
    before = rows(saved), titles(saved)
    assert user.window.close_folder()  # the pasted picture is safe, so nothing is asked
    (photos / "fish").rename(photos / "moved")
    user.open(photos)
    user.select("tool1")
    user.type("/something else\n")
    view = lecture(user)
    do(user, "Open a lecture")
    assert (rows(view), titles(view)) == before
    assert view.choices.scenario.currentText() == "Saved: talk"
    assert not view.note.isVisible()
    user.click("Reset")
    assert titles(view) == []
    user.click("Step")
    do(user, "Save the lecture")  # the steps that are still to come are kept
    do(user, "Open a lecture")
    assert titles(view) == before[1][:1]
    for _ in before[1]:
        view.step()
    user.settle()
    assert (rows(view), titles(view)) == before
    user.choose(view.choices.scenario, "A new class at each phase")
    assert names(view).count("=pink & <b>") == 1


def test_a_missing_photo_is_named_and_the_rest_opens(user, saved, photos):
    before, gone = titles(saved), saved.roles[1].training[0]
    (photos / gone.path).unlink()
    do(user, "Rescan")
    do(user, "Open a lecture")
    assert f"lacks 1 photo of it, such as {gone.path}" in user.dismiss()
    assert (titles(saved), [len(role.photos) for role in saved.roles]) == (before, [8, 7, 8, 1])
    assert len(saved.lecture.frames) == len(before)


def test_in_another_folder_the_added_pictures_are_still_there(user, saved, tmp_path):
    user.open_classic(collection(tmp_path / "other"))
    view = lecture(user)
    do(user, "Open a lecture")
    assert "made in the folder “photos”" in user.dismiss()
    assert names(view) == ["=pink & <b>"]


def test_going_back_over_the_opening_adds_no_picture_twice(user, saved):
    do(user, "Open a lecture")
    for _ in range(len(titles(saved)) + 1):
        saved.back()
    user.settle()
    assert saved.choices.scenario.currentText() == "A new class at each phase"
    assert (len(titles(saved)), len(saved.roles[-1].photos)) == (4, 1)


def test_opening_asks_before_a_recording_is_lost(user, saved):
    paste(user, "more")
    user.settle()
    user.menu("Open a lecture")
    assert "1 recorded or pasted picture" in user.dismiss()
    assert "more" in names(saved)
    user.menu("Open a lecture")
    user.click("Discard and open")
    user.settle()
    assert "more" not in names(saved)


def test_a_damaged_file_is_refused_by_name_or_opens(user, saved, pick, tmp_path):
    with zipfile.ZipFile(tmp_path / "talk.millecture") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    rng, refused = np.random.default_rng(0), 0
    for _ in range(25):
        holder = manifest = json.loads(members["manifest.json"])
        key = rng.choice(["classes", "classes", "steps", "steps", "method", "reached"])
        while isinstance(inner := holder[key], dict | list) and inner and rng.random() < 0.8:
            holder, key = (
                inner,
                list(inner if isinstance(inner, dict) else range(len(inner)))[rng.integers(len(inner))],
            )
        holder[key] = [None, -1, 10**9, "x", [], {}, [[]], 1.5][rng.integers(8)]
        with zipfile.ZipFile(pick(tmp_path / "damaged.millecture"), "w") as archive:
            for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
                archive.writestr(name, content)
        do(user, "Open a lecture")
        if user.messages():
            text = user.dismiss()
            assert "is damaged" in text or "folder lacks" in text
            refused += 1
    assert refused > 15


def test_a_lecture_of_format_1_opens(user, photos, pick, tmp_path):
    user.open_classic(photos)
    view = lecture(user)
    pick(Path(shutil.copy(FIXTURE, tmp_path)))
    do(user, "Open a lecture")
    assert titles(view) == ["Taught fish and tool", "Taught windmill", "Taught =pink & <b>", "Forgot fish"]
    assert [len(role.photos) for role in view.roles] == [8, 8, 8, 1]


def test_the_camera_lecture_starts_with_no_classes_and_reopens_in_any_folder(
    user, pick, video, tmp_path, photos
):
    user.click("Try the camera lecture")
    user.until(lambda: user.workspace and 2 in user.workspace.views)
    user.workspace.learning.use_features("classic")
    view = lecture(user)
    assert (view.camera.isVisible(), names(view), user.state.photos) == (True, [], {})
    pick(video)
    user.click("Video")
    user.until(lambda: view.camera.view.canvas.layers.picture)
    view.camera.name.setText("disc")
    user.click("Hold to record")
    paste(user, "pink")
    user.until(lambda: view.camera.view.headline.text().startswith("disc, "))
    user.click("Stop")
    pick(tmp_path / "talk.millecture")
    do(user, "Save the lecture")
    user.open_classic(photos)
    view = lecture(user)
    do(user, "Open a lecture")
    assert titles(view) == ["Taught disc", "Taught pink"]


def test_a_bag_is_an_intact_photo_until_it_is_taken_apart(user):
    user.window.open_demo(DEMOS["scenes"])
    user.settle()
    view = lecture(user)
    view.step()
    view.tabs.setCurrentIndex(1)
    user.settle()
    side = view.bags.views[0]
    assert (side.spread, side.shows_graph) == (0, False)
    intact = side.grab().toImage()
    user.click("Graph")
    assert side.grab().toImage() != intact
    user.click("Take apart")
    user.until(lambda: side.spread > 0.3)
