import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from milstudio.learners.table import PHOTO_LEARNERS
from tests.support.commands import python, refusal, run, table
from tests.support.driver import opened
from tests.support.photos import collection, disc, files_in, save, scene

CLASSIC = ("--features", "classic")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return collection(tmp_path_factory.mktemp("photos"))


@pytest.fixture(scope="module")
def model(photos, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "a.model"
    run("train", photos, *CLASSIC, "-o", path)
    return path


@pytest.mark.parametrize("learner", PHOTO_LEARNERS)
def test_predict_writes_its_table_and_a_map_for_every_class(photos, tmp_path, learner):
    run("train", photos, *CLASSIC, "--learner", learner, "-o", tmp_path / "m")
    save(tmp_path / "new/Größe 鹿/été #1.JPG", scene("red", 70, at=(0.3, 0.4)), orientation=6)
    outcome = run("predict", tmp_path / "m", tmp_path / "new", "--saliency", tmp_path / "maps")
    assert outcome.out.startswith("path,label,confidence,")
    ((path, row),) = outcome.rows.items()
    assert (path, row["label"]) == ("Größe 鹿/été #1.JPG", "red")
    assert 0.5 < float(row["confidence"]) <= 1
    maps = {f"{name}/{path}.png" for name in ("red", "green", "blue")}
    assert files_in(tmp_path / "maps") == maps | {".milstudio-saliency.json"}
    red, blue = (np.asarray(Image.open(tmp_path / "maps" / name / f"{path}.png")) for name in ("red", "blue"))
    assert (red.shape, red.dtype) == ((64, 96), np.uint8)
    assert red[disc(0.3, 0.4)].mean() > 128 > max(red[~disc(0.3, 0.4)].mean(), blue.mean())


def test_commands_create_nothing_among_the_photos(photos, model, tmp_path):
    assert "indexed 18 photos" in run("index", photos, *CLASSIC, "--jobs", 1).err
    assert not run("predict", model, photos, "-o", tmp_path / "a.csv").out
    assert (tmp_path / "a.csv").read_text() == run("predict", model, photos).out
    assert len(list(photos.rglob("*"))) == 3 + 18


def test_predict_ignores_a_project_s_labels_and_sees_added_photos(model, tmp_path):
    with opened(collection(tmp_path, ["red"], 2, seed=80)) as session:
        session.label("something else", "red/0.jpg")
    save(tmp_path / "added.jpg", scene("blue", 80))
    project = (tmp_path / ".milstudio/project.sqlite").read_bytes()
    for _ in range(2):
        rows = run("predict", model, tmp_path, "--saliency", tmp_path / "maps").rows
        assert {path: row["label"] for path, row in rows.items()} == {
            "added.jpg": "blue",
            "red/0.jpg": "red",
            "red/1.jpg": "red",
        }
    assert len(list(tmp_path.glob("maps/**/*.png"))) == 9
    assert (tmp_path / ".milstudio/project.sqlite").read_bytes() == project


def test_labels_come_from_the_table_else_the_project_else_the_subfolders(photos, tmp_path):
    def classes(*options):
        run("train", root, *CLASSIC, "-o", tmp_path / "m", *options)
        return {row["label"] for row in run("predict", tmp_path / "m", root).rows.values()}

    root = shutil.copytree(photos, tmp_path / "photos")
    assert classes() == {"red", "green", "blue"}
    with opened(root) as session:
        session.label("warm", "red/0.jpg")
        session.label("cold", "blue/0.jpg")
    assert classes() == {"warm", "cold"}
    (tmp_path / "t.csv").write_text("File;Species\nred\\0.jpg;NA\nblue\\0.jpg;007\n0.jpg;x\n")
    assert classes("--labels", tmp_path / "t.csv") == {"NA", "007"}
    assert "t.csv, line 4" in run("train", root, "--labels", tmp_path / "t.csv", "-o", tmp_path / "m").err


@pytest.mark.parametrize("split", [(), ("--shots", 2, "--repeats", 2), ("--folds", 2, "--tune")])
def test_evaluate_reports_and_repeats(photos, split):
    text = run("evaluate", photos, *CLASSIC, *split, "--json").out
    report = json.loads(text)
    assert 0.8 < report["accuracy"] <= 1
    assert 0.8 < report["auc"] <= 1
    assert text == run("evaluate", photos, *CLASSIC, *split, "--json").out


def test_evaluate_takes_a_bag_file(tmp_path):
    y = np.arange(20) % 2
    features = np.random.default_rng(0).normal(size=(60, 4)) + 5 * np.repeat(y, 3)[:, None]
    np.savez(tmp_path / "a.npz", X=features, bag=np.repeat(np.arange(20), 3), y=y)
    assert run("evaluate", tmp_path / "a.npz").out.startswith("accuracy 100.0%")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("trian", "neither a folder nor a command"),
        ("train {photos}", "-o"),
        ("index {tmp}/gone", "does not exist"),
        ("index {tmp}", "no photos"),
        ("index {photos} --weights {tmp}", "there is no model.safetensors"),
        ("index {photos} --jobs 0", "at least 1"),
        ("train {photos}/red -o {tmp}/m --features classic", "no photo has a label"),
        ("train {photos} -o {tmp} --features classic", "is a folder"),
        ("train {photos} -o {photos}/red/0.jpg", "never overwritten"),
        ("train {photos} -o {model}/m --features classic", "cannot write"),
        ("train {photos} -o {tmp}/m --labels {tmp}/gone.csv", "cannot read"),
        ("train {photos} -o {tmp}/m --labels {tmp}/m", "is the label table"),
        ("predict {photos}/red/0.jpg {photos}", "not a MIL Studio model"),
        ("predict {tmp}/gone {photos}", "cannot read"),
        ("predict {model} {photos} -o {model}", "is the model"),
        ("evaluate {photos} --shots 2 --folds 3", "not allowed with"),
        ("evaluate {photos} --learner migraph", "for bag files"),
        ("evaluate {tmp}/gone", "gone"),
        ("export {photos}", "required"),
        ("export {photos} --csv {tmp}/a.csv --short-names", "is for --xmp"),
    ],
)
def test_a_mistake_gets_one_clear_line(photos, model, tmp_path, line, message):
    words = [word.format(photos=photos, model=model, tmp=tmp_path) for word in line.split()]
    assert message in refusal(*words)
    assert not files_in(tmp_path)


def test_a_legacy_code_page_prints_and_does_not_spoil_a_piped_table(model, tmp_path):
    save(tmp_path / "鹿.jpg", scene("red", 0))
    (tmp_path / "空.jpg").touch()
    script = (
        "import sys; from milstudio.cli import main\n"
        "for stream in (sys.stdout, sys.stderr): stream.reconfigure(encoding='cp1252', errors='strict')\n"
        "sys.exit(main())"
    )
    outcome = python("-c", script, "predict", model, tmp_path, PYTHONIOENCODING="")
    assert outcome.code == 0, outcome.err
    assert list(table(outcome.out)) == ["鹿.jpg"]
    assert "skipped \\u7a7a.jpg" in outcome.err


def test_progress_in_a_log_is_whole_lines_on_standard_error(photos, model, monkeypatch):
    monkeypatch.setattr("milstudio.cli.console._LOG_EVERY", 0)
    monkeypatch.setattr("milstudio.store.loop.REPORT_EVERY", 0)
    outcome = run("predict", model, photos)
    assert "Indexing 50%" in outcome.err.split("\n")
    assert len(outcome.rows) == 18


def test_help_loads_nothing_slow():
    outcome = python("-X", "importtime", "-m", "milstudio", "--help")
    assert "predict" in outcome.out
    assert not any(name in outcome.err for name in ("numpy", "PySide6", "PIL"))


def test_a_closed_pipe_does_not_stop_the_files_from_being_written(photos, model, tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "milstudio", "predict", model, photos, "--saliency", tmp_path]
    with os.fdopen(writer, "wb") as pipe:
        assert subprocess.run(command, stdout=pipe, stderr=pipe, timeout=300).returncode == 0
    assert len(list(tmp_path.rglob("*.png"))) == 3 * 18


def test_with_several_labels_predict_gives_the_confidence_of_the_class_that_it_names(photos, tmp_path):
    run("train", photos, *CLASSIC, "--multi-label", "-o", tmp_path / "m")
    (row,) = run("predict", tmp_path / "m", collection(tmp_path / "new", ["yellow"], 1)).rows.values()
    assert row["confidence"] == row[f"score:{row['label']}"]


def test_photos_without_any_class_are_copied_as_unsure(photos, tmp_path):
    (tmp_path / "t.csv").write_text("path,label\nred/0.jpg,red\n")
    run("export", photos, *CLASSIC, "--labels", tmp_path / "t.csv", "--folders", tmp_path / "out")
    assert (len(files_in(tmp_path / "out/red")), len(files_in(tmp_path / "out/_unsure"))) == (1, 17)


def test_a_class_with_one_label_is_too_few_to_test(tmp_path):
    photos = collection(collection(tmp_path, ["red", "blue"], 3), ["green"], 1)
    lines = run("evaluate", photos, "--features", "classic").out.splitlines()
    assert lines[0].startswith("accuracy 100.0%")
    assert lines[4].split(maxsplit=2) == ["green", "0", "too few to test"]


def test_past_the_limit_a_command_says_how_many_it_learns_from(tmp_path, monkeypatch):
    monkeypatch.setattr("milstudio.models.dataset.MOST_EXAMPLES", 4)
    photos = collection(tmp_path / "photos", ["red", "blue"], 3)
    assert "learning from 4 of 6" in run("train", photos, "--features", "classic", "-o", tmp_path / "m").err


def test_a_background_class_is_saved_in_the_model_and_gets_no_maps(tmp_path):
    photos, options = collection(tmp_path / "photos", each=3), ("--features", "classic", "--background")
    assert "is not one of the labelled classes: blue, green, red" in refusal(
        "evaluate", photos, *options, "pink"
    )
    run("train", photos, *options, "Green", "-o", tmp_path / "m")
    rows = run("predict", tmp_path / "m", photos, "--saliency", tmp_path / "maps").rows
    assert rows["green/0.jpg"]["label"] == "green"
    run("export", photos, *options, "green", "--masks", tmp_path / "masks")
    for folder in ("maps", "masks"):
        assert {path.name for path in (tmp_path / folder).glob("[!.]*")} == {"blue", "red"}
