import csv
import json
from dataclasses import replace

import pytest

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.project import Origin, Photo, State, edits, survey_edits
from tests.support.commands import refusal
from tests.support.survey import SITES, survey


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "sites.csv").write_text(SITES)
    return survey(tmp_path / "photos", ("north", "south"))


@pytest.fixture
def photos(tmp_path, labels):
    return Collection(tmp_path / "photos", labels, "classic")


def test_bursts_within_the_gap_are_one_visit(tmp_path, photos):
    photos.export(visits=tmp_path / "a.csv")
    fields = "Species", "DateTimeOriginal", "n_images", "delta.time.mins", "FileName"
    assert [tuple(map(row.get, fields)) for row in rows(tmp_path / "a.csv") if row["Station"] == "north"] == [
        ("ball", "2024-05-06 07:00:00", "8", "0", "000-0.jpg"),
        ("ball", "2024-05-06 08:30:00", "4", "90", "090-0.jpg"),
        ("box", "2024-05-06 07:30:00", "4", "0", "030-0.jpg"),
    ]
    assert photos.export(visits=tmp_path / "b.csv", gap=10).written == 8
    assert photos.export(visits=tmp_path / "c.csv", gap=70, leave_out=["box"]).written == 2


def test_a_persons_count_stands_for_the_whole_visit(tmp_path, photos):
    state, ball = photos.state, edits.find_class(photos.state, "ball").id
    first, later = (
        next(p.id for p in state.own_photos() if p.path == f"north/{name}-0.jpg") for name in ("000", "020")
    )
    state.apply(survey_edits.count_visit(state, [first, later], first, ball, 9))
    state.apply(survey_edits.count_visit(state, [first, later], later, ball, 7))
    photos.export(visits=tmp_path / "a.csv")
    corrected, other = rows(tmp_path / "a.csv")[:2]
    assert (corrected["count"], corrected["count_source"], other["count_source"]) == (
        "7",
        "person",
        "objects",
    )


def test_merging_classes_adds_up_what_a_person_counted_in_one_photo():
    state = State(photos={1: Photo(1, "a.jpg", 0, 0)})
    for key, (name, count) in enumerate({"stag": 2, "hind": 3}.items(), 1):
        state.apply(edits.add_class(state, name))
        state.apply(survey_edits.count_visit(state, [1], 1, key, count))
    state.apply(edits.merge_classes(state, 1, 2))
    assert state.survey.counts[1][2] == 5


def test_a_class_is_left_out_with_its_whole_burst(tmp_path, labels):
    photos = Collection(tmp_path / "photos", labels | {"north/040-1.jpg": "person"}, "classic")
    photos.export(csv=tmp_path / "a.csv", leave_out=["Person"])
    assert {row["path"] for row in rows(tmp_path / "a.csv")} == {
        p for p in labels if not p.startswith("north/040")
    }
    with pytest.raises(InputError, match="not one of the classes"):
        photos.export(csv=tmp_path / "b.csv", leave_out=["people"])


def test_a_package_is_whole_and_reads_back_to_the_same_labels(tmp_path, labels):
    labels = {path: "=box" if kind == "box" else kind for path, kind in labels.items() if "090" not in path}
    photos = Collection(tmp_path / "photos", labels, "classic")
    state, ball = photos.state, edits.find_class(photos.state, "ball").id
    accepted = next(p.id for p in state.own_photos() if p.path == "north/090-0.jpg")
    state.apply(edits.accept(state, {accepted: (ball,)}, bulk=True, doubts={accepted: (0.75, False)}))
    state.survey = replace(state.survey, taxa={ball: "Pila rubra"})
    photos.export(camtrap_dp=(package := tmp_path / "package"), sites=tmp_path / "sites.csv")
    deployments, media, observations = (
        rows(package / f"{name}.csv") for name in ("deployments", "media", "observations")
    )
    assert [(row["locationID"], row["latitude"], row["deploymentStart"]) for row in deployments] == [
        ("north", "52.1", "2024-05-06T07:00:00+02:00"),
        ("south", "-33.9", "2024-05-06T07:00:00+02:00"),
    ]
    assert [len(table[0]) for table in (deployments, media, observations)] == [24, 11, 28]
    assert {row["mediaID"] for row in media} == {row["mediaID"] for row in observations}
    assert {(row["observationType"], row["scientificName"]) for row in observations} == {
        ("animal", "Pila rubra"),
        ("animal", "'=box"),
        ("blank", ""),
    }
    assert (
        len({row["eventID"] for row in observations if row["count"]})
        == sum(bool(row["count"]) for row in observations)
        > 3
    )
    description = json.loads((package / "datapackage.json").read_text())
    assert {"scientificName": "Pila rubra", "vernacularNames": {"eng": "ball"}} in description["taxonomic"]
    again = Collection(tmp_path / "photos", package / "observations.csv", "classic")
    assert again.labels == labels
    assert [label[1:3] for label in again.state.labels[accepted]] == [(Origin.ACCEPTED, 0.75)]


def test_a_species_that_was_corrected_in_the_package_is_read_as_corrected(tmp_path, photos):
    photos.export(camtrap_dp=(package := tmp_path / "package"), sites=tmp_path / "sites.csv")
    (table := package / "observations.csv").write_text(table.read_text().replace(",,box,", ",,crate,"))
    assert Collection(tmp_path / "photos", table, "classic").labels["north/030-0.jpg"] == "crate"
    with pytest.raises(InputError, match="not as MIL Studio wrote it"):
        photos.export(camtrap_dp=package, overwrite=True)


def test_a_package_names_the_sites_that_lack_their_place(tmp_path, labels):
    (tmp_path / "sites.csv").write_text(SITES.rpartition("south")[0])
    arguments = (
        "--features",
        "classic",
        "--class-level",
        1,
        "--site-level",
        1,
        "--sites",
        tmp_path / "sites.csv",
    )
    assert "time zone of south" in refusal(
        "export", tmp_path / "photos", "--camtrap-dp", tmp_path / "a", *arguments
    )
