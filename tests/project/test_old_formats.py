"""Files of each format, which every later version must open whole. Never write the fixtures anew."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from milstudio.features import Spot
from milstudio.features.backbones.weights import Weights
from milstudio.features.sets import FeatureSettings
from milstudio.files.places import shipped
from milstudio.models.io.model_file import read_model
from milstudio.project import WHOLE_PHOTO, Plot, Sample, Site, Source, Survey, pack_outline
from milstudio.project.database import FORMAT_VERSION
from milstudio.project.objects.records import Object
from milstudio.project.project import read_project
from milstudio.project.records import PhotoClass, Settings
from tests.support.commands import run, table
from tests.support.driver import opened
from tests.support.fuzzing import FIXTURES, MODEL
from tests.support.trays import trays, use_colour_network

SETTINGS = Settings(FeatureSettings("classic", 6, (0, 5, 0, 0)), "hsr", False, "object", 1.5, 0.5, 3)
CLASSES = (PhotoClass(1, "blue", "#e69f00", "1"), PhotoClass(2, "red", "#56b4e9", "2"))
MARK = Object(2, 0.125, 0.25, False)
SURVEY = Survey(
    False,
    1,
    True,
    {"": "top", "blue": "north", "red": "south"},
    {},
    {"north": Site(-3600, 52.5, 5.25, "+01:00")},
    10.0,
    {1: {1: 3}},
    "A survey",
    "A. Person",
    "targeted",
    {1: "Cervus elaphus"},
)
TRIANGLE = pack_outline([np.array([(0.125, 0.25), (0.5, 0.25), (0.125, 0.75)])])
BRUSHED = Object(2, 0, 0, source=Source.CONFIRMED).with_outline(TRIANGLE)


def test_a_model_of_format_1_opens_whole():
    model = read_model(MODEL)
    assert (model.settings, model.classes) == (SETTINGS, CLASSES)
    assert [(one.name, one.classes, one.objects) for one in model.examples] == [
        ("blue/0.jpg", (1,), ()),
        ("blue/1.jpg", (1,), ()),
        ("red/0.jpg", (2,), (MARK,)),
        ("red/1.jpg", (2,), ()),
    ]
    rows = run("predict", MODEL, FIXTURES / "format-1-photos").rows
    assert [row["label"] for path, row in rows.items() if "/" in path] == ["blue"] * 3 + ["red"] * 3


def test_a_model_of_format_2_opens_whole():
    model = read_model(FIXTURES / "format-2.model")
    assert model.settings == Settings()
    assert model.classes == (replace(CLASSES[0], background=True), CLASSES[1])
    assert [example.objects for example in model.examples] == [
        (),
        (),
        (replace(MARK, width=0.25, height=0.125),),
        (),
    ]


def test_a_model_of_format_6_opens_whole_and_counts(tmp_path, monkeypatch):
    use_colour_network(monkeypatch)
    model = read_model(FIXTURES / "format-6.model")
    assert [(len(one.objects), one.checked) for one in model.examples] == [
        (n, (WHOLE_PHOTO,)) for n in (4, 5)
    ]
    assert (model.settings.counting, model.settings.levels, model.classes[0].cutoff) == (True, (0,), 0.375)
    assert sorted(model.examples[0].evidence) == [1, 2]
    run("predict", FIXTURES / "format-6.model", trays(tmp_path / "photos", 3), "--counts", tmp_path / "a.csv")
    assert table((tmp_path / "a.csv").read_text())["2.png"]["count:red"] == "3"


def test_a_model_of_format_7_keeps_its_sightings_and_sites():
    examples = read_model(FIXTURES / "format-7.model").examples
    assert [example.site for example in examples] == [1, 1, 2, 2]
    assert [bool(example.analysis.regions.sighting.presence[0] > 0) for example in examples] == [
        True,
        False,
    ] * 2


@pytest.mark.weights
@pytest.mark.parametrize("name", ["format-1-deep.model", "format-2.model"])
def test_a_deep_model_sorts_on_whichever_version_analysed_it(name):
    rows = run("predict", FIXTURES / name, FIXTURES / "format-1-photos").rows
    examples = [f"{label}/{number}.jpg" for label in ("blue", "red") for number in range(2)]
    assert [rows[path]["label"] for path in examples] == ["blue", "blue", "red", "red"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_project_opens_whole_and_finds_its_photos_by_their_pixels(tmp_path, version):
    root = shutil.copytree(FIXTURES / "format-1-photos", tmp_path / "photos", copy_function=shutil.copyfile)
    (root / ".milstudio").mkdir()
    fixture = FIXTURES / f"format-{version}.sqlite"
    file = shutil.copyfile(fixture, root / ".milstudio/project.sqlite")
    assert len(read_project(root).labels) == 10
    assert file.read_bytes() == fixture.read_bytes()  # reading upgrades nothing
    with (root / "red/0.jpg").open("ab") as photo:
        photo.write(b"other bytes, the same pixels")
    with opened(root) as session:
        state = session.state
        assert state.settings == replace(
            SETTINGS,
            learner="conmil",
            multi_label=True,
            focus="context",
            bursts="stacked" if version >= 4 else "apart",
        )
        assert state.ordered_classes() == [
            replace(CLASSES[0], cutoff=0.25, host=True) if version >= 7 else CLASSES[0],
            CLASSES[1],
            PhotoClass(
                3,
                "Reh, männlich",
                "#009e73",
                "3",
                description="a roe buck" if version >= 4 else "",
                off=version >= 8,
            ),
            PhotoClass(4, "None of these", "#8a8f98", "0", none=True, background=version >= 3),
        ]
        assert {
            row.photo.path: ([one.id for one in row.classes], row.source)
            for row in session.rows()
            if row.photo.id in state.labels
        } == {
            "blue/0.jpg": ([1], "table"),
            "blue/1.jpg": ([1], "folder"),
            "dated.jpg": ([4], "person"),
            "red/0.jpg": ([2, 3], "person"),
            "red/1.jpg": ([2], "accepted"),
        }
        assert state.labels[session.photo("red/1.jpg")][0].confidence == (0.875 if version >= 4 else None)
        assert state.labels[session.photo("red/1.jpg")][0].unsure == (version >= 5)
        size = (0.25, 0.5) if version >= 3 else ()
        assert state.objects == {
            session.photo("blue/0.jpg"): (Object(1, 0.5, 0.5, True, *size),),
            11: (MARK,),
        } | ({session.photo("red/0.jpg"): (BRUSHED,)} if version >= 7 else {})
        plot = Plot(session.photo("red/0.jpg"), Spot(0.25, 0.5, 0.5, 1.0), 0.5, ((2, 3),))
        assert state.checked == ({plot.photo: (plot.area,)} if version >= 7 else {})
        assert state.sample == (Sample((plot,), (), {2: 7}, 2, 7) if version >= 7 else Sample())
        assert state.photos[session.photo("dated.jpg")].captured == "2024-05-06T07:08:09"
        assert state.survey == (SURVEY if version >= 8 else Survey())
        joined = session.finder.bursts.of(session.photo("blue/0.jpg"))
        assert (session.photo("red/0.jpg") in joined) == (version >= 6)
        assert [photo.path for photo in state.photos.values() if photo.missing_from] == ["gone.jpg"]
        assert (state.next_class, len(state.thumbnails), len(session.trainer.model.dataset.examples)) == (
            6,
            4,
            8,
        )
    assert read_project(root) == state


def test_an_older_deep_model_opens_without_the_weights(tmp_path, monkeypatch):
    monkeypatch.setattr(Weights, "find", lambda *_: None)
    monkeypatch.setenv("MILSTUDIO_CACHE_DIR", str(tmp_path))
    outcome = run("predict", FIXTURES / "format-1-deep.model", shipped("sample_images") / "bird")
    assert "older model" in outcome.err
    assert {row["label"] for row in outcome.rows.values()} <= {"blue", "red"}
    assert len(outcome.rows) == len(list((shipped("sample_images") / "bird").iterdir()))
