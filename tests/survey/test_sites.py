from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.learners import Protocol
from milstudio.models import Bursts, PhotoModel, evaluate_photos
from milstudio.project import Site, edits, read_project, read_sites, shift_text, site_fields, survey_edits
from milstudio.review import Trust, suggested
from tests.support.commands import refusal, run
from tests.support.driver import opened
from tests.support.photos import collection
from tests.support.survey import burst, survey


def sites_of(root, **options):
    photos = Collection(root, features="classic", **options)
    photos.index()
    return sorted(survey_edits.site_names(photos.state))


@pytest.mark.parametrize(
    ("folders", "sites"),
    [
        ({"a": 1, "b": 2}, ["a", "b"]),
        ({"a/DCIM/100EK113": 1, "b/DCIM/100EK113": 2}, ["a", "b"]),
        ({"a/may": 1, "a/june": 1, "b/may": 2, "b/june": 2}, ["a", "b"]),
        ({"east/a": 1, "east/b": 2, "west/c": 3}, ["a", "b", "c"]),
        ({"2023/a": 1, "2024/a": 1, "2024/b": 2}, ["a", "b"]),
        ({"a/cam1": 1, "a/cam2": 2, "b/cam1": 3}, ["a/cam1", "b/cam1", "cam2"]),
        ({"": 1}, ["photos"]),
        ({"DCIM/100EK113": 1, "DCIM/101EK113": 1}, ["photos"]),
        ({"fox": 1, "deer": 1}, []),
    ],
)
def test_sites_are_the_folders_that_keep_their_scenes_to_themselves(tmp_path, folders, sites):
    for minute, (folder, scene) in enumerate(folders.items()):
        burst(tmp_path / "photos" / folder, scene, "ball", minute)
    assert sites_of(tmp_path / "photos") == sites


def test_ordinary_photos_have_no_sites_unless_a_person_says_so(tmp_path):
    root = collection(tmp_path, each=3)
    assert sites_of(root) == []
    assert sites_of(root, site_level=1) == ["blue", "green", "red"]
    assert "level 2" in refusal("index", root, "--site-level", 2)


def test_folders_that_are_classes_are_no_sites(tmp_path):
    survey(tmp_path, ("fox", "hare"), [("ball", 0)])
    assert sites_of(tmp_path, class_level=1) == []


def test_corrected_sites_and_clocks_are_kept_and_can_be_undone(tmp_path):
    survey(tmp_path, ("a", "bb", "ccc"), [("ball", 0)])
    with opened(tmp_path) as session:
        session.do(survey_edits.describe_sites(session.state, {"bb": Site(-3600)}))
        session.do(survey_edits.rename_sites(session.state, {"ccc": "BB"}))
        session.do(survey_edits.move_to_site(session.state, [session.photo("a/000-0.jpg")], "new"))
        session.settle()
        assert session.surveyor.sites == {"new": 1, "a": 3, "bb": 8}
        session.document.undo()
        session.settle()
        assert session.surveyor.sites == {"a": 4, "bb": 8}
        photo = session.state.photos[session.photo("ccc/000-1.jpg")]
    assert (photo.captured, read_project(tmp_path).survey.time_text(photo)) == (
        "2024-05-06T07:00:01",
        "2024-05-06T06:00:01",
    )


def test_evaluation_holds_sites_out_and_promises_nothing_for_one_without_labels(tmp_path):
    labels = survey(tmp_path, ("a", "bb", "ccc"))
    photos = Collection(
        tmp_path,
        {path: kind for path, kind in labels.items() if path[0] != "c" and "090" not in path},
        "classic",
    )
    photos.index()
    report = photos.evaluate()
    assert (report["sites"], report["new_site"]["tested"]) == (2, 32)
    dataset = photos.dataset()
    predictions, site = (
        PhotoModel(dataset).predict(),
        lambda key: dataset.state.photos[key].path.partition("/")[0],
    )
    trust = Trust(dataset, evaluate_photos(dataset, Protocol()), predictions, Bursts.find(dataset))
    assert trust.unvouched == {"ccc": 20}
    assert "ccc" not in map(site, trust.accepted(dict.fromkeys(trust.class_ids, 0.01)))
    assert site(suggested(dataset, predictions, list(dataset.frames))[0]) == "ccc"
    borrowed = {
        key: replace(photo, borrowed=key in dataset.examples) for key, photo in dataset.state.photos.items()
    }
    elsewhere = replace(dataset, state=replace(dataset.state, photos=borrowed))
    trust = Trust(elsewhere, evaluate_photos(dataset, Protocol()), predictions, Bursts())
    assert [trust.suggest(key) for key in trust.class_ids] == [None] * 3


def test_a_class_that_is_switched_off_keeps_its_labels_and_is_not_predicted(tmp_path):
    with opened(collection(tmp_path / "photos")) as session:
        session.teach()
        session.save_model(tmp_path / "m", lambda _: None)
        session.settle()
        session.do(edits.switch_class(session.state, session.class_id("red"), False))
        session.settle()
        assert session.verdicts()["red/0.jpg"] == "red" != session.verdicts()["red/5.jpg"]
        assert session.results().checked().rows
        session.document.undo()
        session.settle()
        assert session.verdicts()["red/5.jpg"] == "red"
    rows = run("predict", tmp_path / "m", tmp_path / "photos", "--without", "red").rows
    assert {row["label"] for row in rows.values()} == {"green", "blue"}


def test_a_table_of_sites_is_read_as_people_type_it(tmp_path):
    text = "Our sites\n\nStation;Lat (N);Long;Time zone;Start;End;Clock shift\n"
    (path := tmp_path / "a.csv").write_text(
        text + "Höhe;52,5;5°15'W;1;2024/05/01;2024-06-01;-1h 30min\nB;NA;;;;;\n", "utf-8"
    )
    assert {name: Site(**fields) for name, fields in read_sites(path).items()} == {
        "Höhe": Site(-5400, 52.5, -5.25, "+1", "2024-05-01T00:00:00", "2024-06-01T23:59:59"),
        "B": Site(),
    }


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a,95,5,UTC,,", "between -90 and 90"),
        ("a,52 E,5,UTC,,", "not in degrees"),
        ("a,52,5,Mars,,", "no time zone"),
        ("a,52,5,UTC,01/02/2024,", "year first"),
        ("a,52,5,UTC,,60", "needs a unit"),
        ("a,52,5,5,2,UTC,,1h", "more cells"),
        (",52,5,UTC,,", "no name"),
    ],
)
def test_a_row_that_would_be_a_guess_is_refused_with_its_line(tmp_path, row, cause):
    (path := tmp_path / "a.csv").write_text(f"site,latitude,longitude,timezone,start,clock_shift\n{row}\n")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_sites(path)


@given(st.integers(-(10**9), 10**9))
def test_a_shift_is_read_as_it_is_shown(seconds):
    assert site_fields({"clock_shift": shift_text(seconds)}) == {"clock_shift": seconds}
