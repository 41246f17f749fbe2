"""An export replaces what the last one wrote, and nothing else."""

import json
import shutil
import signal
import sys

import pytest

from milstudio import Collection
from milstudio.errors import Cancelled, MilStudioError
from milstudio.project import edits
from milstudio.work import watched
from tests.support.commands import python, refusal, run
from tests.support.driver import opened
from tests.support.photos import collection, files_in

LABELS = {f"{kind}/{n}.jpg": kind for kind in ("red", "blue") for n in range(5)}
CORRECTED = LABELS | {"red/0.jpg": "blue"}


@pytest.fixture
def root(tmp_path):
    return collection(tmp_path / "photos", ["red", "blue"], 5)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def export(root, labels, kind, out, **options):
    return Collection(root, labels, "classic").export(
        **{kind: out}, **{"overwrite": kind == "yolo"} | options
    )


def contents(folder):
    return {name: (folder / name).read_bytes() for name in files_in(folder) if not name.startswith(".")}


@pytest.mark.parametrize("kind", ["folders", "masks", "yolo"])
def test_a_second_export_equals_a_fresh_one_beside_the_users_files(root, out, tmp_path, kind):
    export(root, LABELS | {"blue/4.jpg": "rare"}, kind, out)
    mine = dict.fromkeys(("red/red/mine.jpg", "images/train/mine.jpg", "notes.txt"), b"mine")
    for name in mine:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(b"mine")
    moved = shutil.copytree(out, tmp_path / "moved", copy_function=shutil.copyfile)
    assert export(root, CORRECTED, kind, moved).problems == []
    export(root, CORRECTED, kind, tmp_path / "fresh")
    assert contents(moved) == contents(tmp_path / "fresh") | mine
    assert not (moved / "rare").exists()


@pytest.mark.parametrize("kind", ["folders", "masks", "yolo"])
def test_an_export_that_is_cancelled_leaves_the_earlier_one_whole(root, out, kind):
    def stop_at_the_first_file(_):
        if files_in(out) != names:
            raise Cancelled

    export(root, LABELS, kind, out)
    before, names = contents(out), files_in(out)
    with watched(stop_at_the_first_file), pytest.raises(Cancelled):
        export(root, dict.fromkeys(LABELS, "blue") | {"blue/0.jpg": "red"}, kind, out)
    assert (contents(out), files_in(out)) == (before, names)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGKILL")
def test_the_next_export_mends_one_that_was_killed_while_its_files_were_moved(root, out, tmp_path):
    export(root, LABELS, "yolo", out)
    (tmp_path / "killed.py").write_text(
        "import os, signal, sys\n"
        "from milstudio import Collection\n"
        "from milstudio.export import delivery\n"
        "def move(new, path, real=delivery.replace_file, moved=[]):\n"
        "    moved.append(real(new, path))\n"
        "    if len(moved) == 7: os.kill(os.getpid(), signal.SIGKILL)\n"
        "delivery.replace_file = move\n"
        "Collection(sys.argv[1], None, 'classic').export(yolo=sys.argv[2], overwrite=True, split=(1, 9))\n"
    )
    before = contents(out)
    assert python(tmp_path / "killed.py", root, out).code == -signal.SIGKILL
    assert before.keys() <= contents(out).keys()
    export(root, LABELS, "yolo", out)
    assert contents(out) == before


def test_yolo_keeps_boxes_that_the_user_drew_or_corrected(root, out):
    export(root, LABELS, "yolo", out)
    (corrected,) = out.glob("labels/*/red_1.txt")
    for path in (corrected, out / "labels/train/mine.txt"):
        path.write_text("1 0.5 0.5 0.1 0.1\n")
    with (out / "data.yaml").open("a") as description:
        description.write("path: /data\n")
    tally = export(root, CORRECTED, "yolo", out, split=(20, 80))
    assert (str(tally), tally.problems) == ("9 photos (1 that you edited stayed)", [])
    assert corrected.read_text() == (out / "labels/train/mine.txt").read_text() == "1 0.5 0.5 0.1 0.1\n"
    assert [path.parent.name for path in out.glob("*/*/red_1.*")] == [corrected.parent.name] * 2
    assert "path: /data" in (out / "data.yaml").read_text()


def test_yolo_does_not_renumber_the_users_boxes(root, out):
    export(root, LABELS, "yolo", out)
    (out / "labels/train/mine.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    before = contents(out)
    with pytest.raises(MilStudioError, match="numbers have changed"):
        export(root, LABELS | {"red/0.jpg": "amber"}, "yolo", out)
    assert contents(out) == before


def test_copies_of_another_card_and_last_copies_stay(root, out, tmp_path):
    other = collection(tmp_path / "other", ["red", "blue"], 7, seed=20)
    export(root, LABELS, "folders", out)
    first = contents(out)
    tally = export(other, None, "folders", out)
    assert (tally.written, len(tally.problems)) == (4, 10)
    (root / "red/4.jpg").unlink()
    tally = export(root, None, "folders", out)
    assert "1 earlier file stayed" in str(tally)
    assert first.items() <= contents(out).items()
    assert len(contents(out)) == 14


@pytest.mark.parametrize("name", ["../mine.txt", "/mine.txt", "link/mine.txt"])
def test_a_record_cannot_name_files_outside_its_folder(root, out, tmp_path, name):
    export(root, LABELS, "yolo", out)
    (mine := tmp_path / "mine.txt").write_text("mine")
    if sys.platform != "win32":
        (out / "link").symlink_to(tmp_path)
    record = json.loads((out / ".milstudio-yolo.json").read_text())
    given = str(mine) if name.startswith("/") else name
    record["files"].append([given, 4, mine.stat().st_mtime_ns, "", "", "", ""])
    (out / ".milstudio-yolo.json").write_text(json.dumps(record))
    export(root, LABELS, "yolo", out)
    assert mine.exists()
    (out / ".milstudio-yolo.json").write_text("{")
    assert "cannot be read" in refusal("export", root, "--features", "classic", "--yolo", out, "--overwrite")


def test_a_cleared_label_loses_its_keyword(root):
    with opened(root, live=False) as session:
        session.teach(5)
        run("export", root, "--xmp", "--only", "labelled")
        assert ">red<" in (root / "red/0.jpg.xmp").read_text()
        session.do(edits.clear_labels(session.state, [session.photo("red/0.jpg")]))
        session.settle()
    run("export", root, "--xmp", "--only", "labelled")
    assert ">red<" not in (root / "red/0.jpg.xmp").read_text()
