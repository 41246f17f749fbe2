import shutil

import numpy as np
import pytest
from PIL import Image

from milstudio.errors import Cancelled
from milstudio.export.folders import export_folders
from milstudio.export.maps import export_masks
from milstudio.export.sidecars import export_sidecars
from milstudio.export.table import export_table
from milstudio.project import edits, import_found, read_labels
from milstudio.project.records import Origin
from milstudio.work import watched
from tests.support.commands import attempt, refusal, run, table
from tests.support.driver import labels_of, opened
from tests.support.photos import collection, disc, files_in, save, scene

NAMES = [
    "NA",
    "007",
    "Reh, männlich",
    "=1+1",
    "<b>x</b>",
    "../up",
    "a/b",
    "CON",
    'say "hi"',
    "a|b",
    "_unsure",
]


@pytest.fixture
def root(tmp_path):
    with opened(collection(tmp_path / "photos", ["red", "blue"], 5)) as session:
        session.teach(4)
    return tmp_path / "photos"


def test_awkward_class_names_round_trip_and_stay_inside(tmp_path):
    root = collection(tmp_path / "deep/photos", ["red"], len(NAMES))
    with opened(root) as session:
        for number, name in enumerate(NAMES):
            session.label(name, f"red/{number}.jpg")
        given, results = labels_of(session.state), session.results()
        export_table(results, tmp_path / "a.csv", overwrite=False)
        assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbf")
        assert table((tmp_path / "a.csv").read_text("utf-8"))["red/3.jpg"]["label"] == "'=1+1"
        before = files_in(tmp_path)
        export_folders(results, tmp_path / "deep/out", overwrite=False)
        export_masks(results, tmp_path / "deep/out", overwrite=False)
        added = [name.split("/") for name in files_in(tmp_path) - before if ".milstudio" not in name]
        assert {(*parts[:2], len(parts)) for parts in added} == {("deep", "out", 5)}
        assert (len(added), len({parts[2] for parts in added})) == (2 * len(NAMES), len(NAMES))
    shutil.rmtree(root / ".milstudio")
    with opened(root, live=False) as session:
        found = read_labels(tmp_path / "a.csv", root, [p.path for p in session.state.own_photos()]).found
        session.do(import_found(session.state, found, Origin.TABLE))
        assert (labels_of(session.state), found.problems) == (given, ())


def test_the_table_says_who_said_it_how_surely_and_when(root, tmp_path):
    save(root / "dated.jpg", scene("red", 20), captured="2024:05:06 07:08:09")
    with opened(root) as session:
        session.do(
            edits.accept(session.state, {session.photo("red/4.jpg"): (session.class_id("red"),)}, bulk=True)
        )
    run("export", root, "--csv", tmp_path / "a.csv")
    rows = table((tmp_path / "a.csv").read_text())
    assert (
        " ".join(rows["dated.jpg"])
        == "path label confidence source unsure captured score:blue score:red unusual"
    )
    assert [rows[path]["source"] for path in ("red/0.jpg", "red/4.jpg", "dated.jpg")] == [
        Origin.PERSON,
        Origin.ACCEPTED,
        "prediction",
    ]
    assert rows["dated.jpg"]["captured"] == "2024-05-06T07:08:09"
    assert rows["dated.jpg"]["confidence"] == rows["dated.jpg"]["score:red"]


def test_equal_names_in_two_folders_give_two_copies_and_two_masks(root, tmp_path):
    for camera, seed in (("camA", 30), ("camB", 31)):
        save(root / camera / "IMG_0001.JPG", scene("red", seed))
    with opened(root) as session:
        session.label("red", "camA/IMG_0001.JPG", "camB/IMG_0001.JPG")
    run("export", root, "--folders", tmp_path / "out")
    run("export", root, "--masks", tmp_path / "out")
    for path in ("camA/IMG_0001.JPG", "camB/IMG_0001.JPG"):
        assert (tmp_path / "out/red" / path).read_bytes() == (root / path).read_bytes()
        assert (tmp_path / "out/red" / f"{path}.png").exists()


def test_thumbnails_and_masks_are_upright_and_aligned_in_every_orientation(root, tmp_path):
    large = np.asarray(Image.fromarray(scene("red", 40, at=(0.25, 0.35))).resize((384, 256)))
    paths = [save(root / f"{turn}.jpg", large, turn).name for turn in range(1, 9)]
    with opened(root) as session:
        session.label("red", *paths)
        for path in paths:
            thumbnail = session.store.thumbnail(session.state.photos[session.photo(path)])
            assert thumbnail.shape == (171, 256, 3)
            assert thumbnail[60, 64, 0] > 2 * int(thumbnail[60, 64, 1])
    run("export", root, "--masks", tmp_path / "masks")
    for path in paths:
        with Image.open(tmp_path / "masks/red" / f"{path}.png") as image:
            assert (image.mode, image.size) == ("L", (384, 256))
            mask = np.asarray(image)[2::4, 2::4]
        assert mask[disc(0.25, 0.35)].mean() > mask[~disc(0.25, 0.35)].mean() + 80


def test_nothing_is_overwritten_unasked(root, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    assert "--overwrite" in refusal("export", root, "--csv", tmp_path / "a.csv")
    assert "never overwritten" in refusal("export", root, "--csv", root / "red/0.jpg", "--overwrite")
    for _ in range(2):
        run("export", root, "--folders", tmp_path / "out")
    (copy := tmp_path / "out/red/red/0.jpg").write_text("mine")
    assert "could not write 1" in refusal("export", root, "--folders", tmp_path / "out")
    assert copy.read_text() == (tmp_path / "a.csv").read_text() == "mine"
    run("export", root, "--folders", tmp_path / "out", "--overwrite")
    assert copy.read_bytes() == (root / "red/0.jpg").read_bytes()


def test_an_export_inside_the_photo_folder_is_not_indexed(root):
    for target in (root, root / "red", root.parent):
        assert "choose another" in refusal("export", root, "--folders", target)
    run("export", root, "--folders", root / "sorted")
    run("export", root, "--masks", root / "more/masks")
    with opened(root) as session:
        assert len(session.state.photos) == 10


def test_sidecars_keep_their_naming_and_spare_another_file_s(root):
    empty = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/>'
    for name in ("0.xmp", "1.jpg.xmp", "2.xmp", "2.NEF"):
        (root / "red" / name).write_text(empty)
    before = {name: (root / name).read_bytes() for name in files_in(root) if name.endswith(".jpg")}
    run("export", root, "--xmp")
    written = {path.name for path in root.glob("red/[0-3]*.xmp") if ">red<" in path.read_text()}
    assert written == {"0.xmp", "1.jpg.xmp", "2.jpg.xmp", "3.jpg.xmp"}
    run("export", root, "--xmp", "--short-names")
    assert (root / "red/3.xmp").exists()
    assert (root / "red/2.xmp").read_text() == empty
    assert all((root / name).read_bytes() == data for name, data in before.items())


def test_one_bad_file_does_not_stop_an_export(tmp_path):
    root = collection(tmp_path / "photos", ["red", "blue"], 2)
    (root / "red/broken.jpg").touch()
    run("export", root, "--features", "classic", "--masks", tmp_path / "masks")
    (root / "blue/0.jpg.xmp").write_text("<cut")
    outcome = attempt("export", root, "--features", "classic", "--xmp")
    assert (outcome.code, outcome.err.splitlines()[-1]) == (
        1,
        "milstudio: exported 3 sidecars, and could not write 1; left out 1 file that cannot be read",
    )


@pytest.mark.parametrize("kind", ["folders", "masks", "sidecars"])
def test_an_export_reports_progress_and_can_be_cancelled(root, tmp_path, kind):
    def stop_halfway(fraction):
        if (fraction or 0) >= 0.3:
            raise Cancelled

    with opened(root) as session:
        results, out, before = session.results(), tmp_path / "out", files_in(tmp_path)
        with watched(stop_halfway), pytest.raises(Cancelled):
            if kind == "folders":
                export_folders(results, out, overwrite=False)
            elif kind == "masks":
                export_masks(results, out, overwrite=False)
            else:
                export_sidecars(results)
        assert len(files_in(tmp_path) - before) == (3 if kind == "sidecars" else 0)
