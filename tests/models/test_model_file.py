import json
import zipfile
import zlib
from dataclasses import replace

import numpy as np
import pytest

from milstudio.errors import StorageError
from milstudio.files import archive
from milstudio.models.io.model_file import read_model, write_model
from tests.support.commands import run
from tests.support.fuzzing import MODEL
from tests.support.photos import collection, files_in

MARK = {"class_id": 1, "x": 0.5, "y": 0.5, "present": True}


def edited(path, change):
    with zipfile.ZipFile(MODEL) as old, zipfile.ZipFile(path, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(members.pop("manifest.json"))
        change(manifest, members)
        for name, data in {"manifest.json": json.dumps(manifest), **members}.items():
            new.writestr(name, data)
    return path


def test_equal_models_are_equal_files(tmp_path):
    write_model(tmp_path / "a", read_model(MODEL))
    write_model(tmp_path / "b", read_model(tmp_path / "a"))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m, _: m.update(version=99), "newer MIL Studio"),
        (lambda m, _: m.update(format="other"), "not a MIL Studio model"),
        (lambda m, _: m.update(classes=m["classes"] * 1000), "limit of 1000 classes"),
        (lambda m, _: m.update(examples=m["examples"] * 5000), "limit of 10000 examples"),
        (lambda m, _: m.update(examples=m["examples"][:1]), "two classes"),
        (lambda m, _: m["classes"][0].update(name=m["classes"][1]["name"].upper()), "are the same"),
        (lambda m, _: m["classes"][0].update(name="\udcff"), "needs a name"),
        (
            lambda m, _: m["examples"][0].update(marks=[{"class_id": 1, "x": "nan", "y": 0, "present": 1}]),
            "inside its photo",
        ),
        (
            lambda _, members: members.update({"0/thumbnail.jpg": bytes(100_000_001)}),
            "limit of 100,000,000 bytes",
        ),
        (lambda m, _: m["examples"][0].update(marks=[MARK] * 250_001), "limit of 250,000 objects"),
        (
            lambda m, _: m["examples"][0].update(marks=[MARK] * 600_000),
            "manifest.json is larger than the limit",
        ),
        (lambda _, members: members.pop("0/parts"), "damaged"),
        (
            lambda _, members: members.update({"0/regions": members["0/regions"][:-2] + b"\xff\xff"}),
            "not valid",
        ),
    ],
)
def test_a_faulty_model_is_refused_untouched(tmp_path, change, message):
    before = edited(tmp_path / "m", change).read_bytes()
    with pytest.raises(StorageError, match=message):
        read_model(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == before


def test_only_the_attention_of_cells_may_pass_a_thousand(tmp_path):
    model = read_model(MODEL.with_name("format-2.model"))
    first, regions = model.examples[0], model.examples[0].analysis.regions

    def rewritten(**changes):
        analysis = replace(first.analysis, regions=replace(regions, **changes))
        write_model(
            tmp_path / "m", replace(model, examples=(replace(first, analysis=analysis), *model.examples))
        )
        return read_model(tmp_path / "m").examples[0].analysis.regions

    keen = replace(regions.cells, attention=np.full_like(regions.cells.attention, 1020))
    assert rewritten(cells=keen).cells.attention.max() == 1020
    for faulty in ({"whole": regions.whole + 1020}, {"cells": replace(keen, attention=10 * keen.attention)}):
        with pytest.raises(StorageError, match="not valid"):
            rewritten(**faulty)


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED", 1000)
    with pytest.raises(StorageError, match="unpacks to more than the limit"):
        read_model(MODEL)


def test_names_in_a_model_lead_nowhere(tmp_path):
    def change(manifest, members):
        manifest["classes"][0]["name"] = "../../up"
        manifest["examples"][0]["name"] = members["../loose"] = "../../outside.jpg"

    photos, model = collection(tmp_path / "photos", ["red"], 1), edited(tmp_path / "m", change)
    run("predict", model, photos, "--saliency", tmp_path / "a/b/maps")
    assert {name for name in files_in(tmp_path) if not name.startswith("a/b/maps/")} == {
        "m",
        "photos/red/0.jpg",
    }


def test_features_of_another_version_are_made_anew_from_the_thumbnails(tmp_path):
    model = edited(tmp_path / "m", lambda manifest, _: manifest.update(algorithm=0))
    rows = run("predict", model, collection(tmp_path / "photos", ["red", "blue"], 1, seed=50)).rows
    assert [row["label"] for row in rows.values()] == ["blue", "red"]


def test_what_is_packed_inside_a_member_counts_against_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED", 3 << 20)
    packed = zlib.compress(bytes(1 << 20))
    edited(tmp_path / "m", lambda _, members: members.update({f"{n}/parts": packed for n in range(4)}))
    assert (tmp_path / "m").stat().st_size < 100_000
    with pytest.raises(StorageError, match="unpacks to more than the limit"):
        read_model(tmp_path / "m")


def test_a_control_character_in_a_saved_name_becomes_a_symbol(tmp_path):
    edited(tmp_path / "m", lambda m, _: m["classes"][0].update(name="a\x07b"))
    assert read_model(tmp_path / "m").classes[0].name == "a␇b"
