"""Bursts are found once and kept, and a person can split and join them."""

import csv

import pytest

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.models import Likeness
from milstudio.project import edits
from tests.support.driver import opened
from tests.support.photos import clock, save, trap_frame


def shoot(root, numbers):
    """Three frames of each visit, a second apart."""
    for number in numbers:
        pixels = trap_frame(("red", "blue")[number // 3 % 2], number // 3, number % 3)
        save(root / f"IMG_{number:02}.jpg", pixels, captured=clock(600 * (number // 3) + number % 3))


def bursts(session):
    found = session.finder.bursts.among(photo.id for photo in session.state.own_photos())
    return sorted([int(session.state.photos[key].path[4:6]) for key in frames] for frames in found)


@pytest.fixture
def card(tmp_path):
    shoot(tmp_path / "card", range(12))
    return tmp_path / "card"


def test_they_are_not_searched_again_and_a_late_frame_joins_its_burst(card, monkeypatch):
    shoot(card, [12, 13])
    with opened(card) as session:
        found = bursts(session)
    assert found == [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 11], [12, 13]]
    with monkeypatch.context() as patch:
        patch.setattr(Likeness, "_runs", None)
        with opened(card) as session:
            assert bursts(session) == found
    shoot(card, [14])
    with opened(card) as session:
        assert bursts(session)[-1] == [12, 13, 14]


def test_a_split_and_a_join_are_undone_saved_and_read_by_the_fit_and_the_export(card, tmp_path):
    with opened(card) as session:
        found, ids = bursts(session), [session.photo(f"IMG_{number:02}.jpg") for number in range(12)]
        session.label("red", "IMG_00.jpg", "IMG_06.jpg")
        session.label("blue", "IMG_03.jpg", "IMG_09.jpg")
        for change in (lambda: session.finder.split(ids[11]), lambda: session.finder.join([ids[0], ids[7]])):
            session.do(change())
            session.settle()
        changed = [[0, 1, 2, 6, 7, 8], [3, 4, 5], [9, 10], [11]]
        assert bursts(session) == changed
        assert session.trainer.model.explain(ids[0], session.frames[ids[0]]).alone
        for step, expected in ((session.document.undo, found), (session.document.redo, changed)):
            step(), step()
            session.settle()
            assert bursts(session) == expected
        with pytest.raises(InputError, match="not its first"):
            session.finder.split(ids[3])
        with pytest.raises(InputError, match="two or more bursts"):
            session.finder.join(ids[3:5])
    Collection(card).export(bursts=tmp_path / "bursts.csv")
    rows = csv.DictReader((tmp_path / "bursts.csv").read_text().splitlines())
    assert [int(row["frames"]) for row in rows] == [6, 3, 2, 1]


def test_a_persons_bursts_follow_moved_photos_and_take_no_new_frame(card):
    (card / "IMG_02.jpg").rename(late := card.parent / "IMG_02.jpg")
    with opened(card) as session:
        session.do(session.finder.split(session.photo("IMG_01.jpg")))
        session.settle()
    late.rename(card / late.name)
    (card / "IMG_01.jpg").rename(card / "IMG_01 again.jpg")
    with opened(card) as session:
        assert bursts(session)[:3] == [[0], [1], [2]]


def test_frames_that_a_regrouping_leaves_behind_stay_together(card):
    with opened(card) as session:
        session.do(edits.regroup_bursts(session.state, [[session.photo("IMG_00.jpg")]], "split burst"))
        session.settle()
        assert bursts(session)[:2] == [[0], [1, 2]]
