import logging

import pytest

from milstudio import Collection, MilStudioError
from milstudio.models import read_model
from tests.support.commands import refusal, run, table
from tests.support.photos import save, scene

CLASSIC = ("--features", "classic", "--jobs", "1")


@pytest.fixture
def split(tmp_path):
    for seed, part in enumerate(("train", "test")):
        for colour in ("red", "blue"):
            save(tmp_path / "photos" / part / colour / f"{colour}{seed}.jpg", scene(colour, seed))
    return tmp_path / "photos"


def test_the_commands_print_the_folders_that_they_used(split, tmp_path):
    train = ("train", split, "-o", tmp_path / "m.mil", *CLASSIC)
    assert "level 2\n  4 photos in 2 classes: blue (2), red (2)" in run(*train).err
    assert "test (2), train (2)" in run(*train, "--class-level", 1).err
    assert "at level 3" in refusal(*train, "--class-level", 3)
    assert "--labels" in refusal(*train, "--encoding", "cp1250")


def test_columns_and_encoding_can_be_named_and_the_tables_text_stays_text(split, tmp_path):
    (tmp_path / "t.csv").write_text("Bild;Art;Ort\nred0.jpg;Jeleń;x\nblue0.jpg;=1+1;y\n", "cp1250")
    export = ("export", split, "--csv", tmp_path / "out.csv", "--labels", tmp_path / "t.csv", *CLASSIC)
    assert "--label-column from 'Bild', 'Art', 'Ort'" in refusal(*export)
    said = run(*export, "--label-column", "art", "--path-column", "Bild", "--encoding", "cp1250").err
    assert "t.csv: photos from Bild; classes from Art\n  2 photos in 2 classes: =1+1 (1), Jeleń (1)" in said
    assert {row["label"] for row in table((tmp_path / "out.csv").read_text("utf-8")).values()} == {
        "'=1+1",
        "Jeleń",
    }


def test_a_collection_takes_the_same_choices_and_logs_what_it_understood(split, tmp_path, caplog):
    caplog.set_level(logging.INFO, "milstudio")
    assert set(Collection(split, class_level=1).labels.values()) == {"train", "test"}
    assert "choose class level 2" in caplog.text
    (tmp_path / "t.csv").write_text("a,b,c\nred0.jpg,fox,x\n")
    assert Collection(split, tmp_path / "t.csv", label_column="b").labels == {"train/red/red0.jpg": "fox"}


def test_a_margin_is_saved_with_the_model_and_checked(split, tmp_path):
    train = ("train", split, "-o", tmp_path / "m.mil", *CLASSIC)
    for flags, margin in [
        ((), None),
        (("--margin", "0,0,0,0"), (0,) * 4),
        (("--margin", "1,8,0,2"), (1, 8, 0, 2)),
    ]:
        run(*train, *flags)
        assert read_model(tmp_path / "m.mil").settings.features.margin == margin
    assert "such as 0,8,0,0" in refusal(*train, "--margin", "8")
    assert "from 0 to 45" in refusal(*train, "--margin", "0,50,0,0")
    with pytest.raises(MilStudioError, match="four whole percentages"):
        Collection(split, margin=8)
