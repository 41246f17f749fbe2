"""A table that comes back to a project, or goes to another one."""

import csv

import pytest

from milstudio import Collection
from milstudio.project import Origin, edits, import_found, merge_found, read_labels
from tests.support.commands import run, table
from tests.support.driver import labels_of, opened
from tests.support.photos import camera_card, collection


@pytest.fixture
def root(tmp_path):
    return collection(tmp_path / "photos", ["red", "blue"], 6)


@pytest.fixture
def exported(root, tmp_path):
    """The photos 0 and 1 have labels, 2 to 4 were accepted, and 5 is predicted."""
    with opened(root) as session:
        session.teach(2)
        session.accept([session.photo(f"{kind}/{n}.jpg") for kind in ("red", "blue") for n in (2, 3, 4)])
    run("export", root, "--csv", tmp_path / "labels.csv")
    return tmp_path / "labels.csv"


def edit(path, changes, *, keep=None, delimiter=",", comma=False, header=str):
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines()))
    for row in rows:
        row["label"] = changes.get(row["path"], row["label"])
        row |= {key: row[key].replace(".", ",") for key in row if comma and key != "path"}
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, keep or list(rows[0]), delimiter=delimiter, extrasaction="ignore")
        writer.writerow({name: header(name) for name in writer.fieldnames})
        writer.writerows(rows)


def found_in(path, session):
    return read_labels(path, session.store.root, [photo.path for photo in session.state.own_photos()]).found


def origins(session, *paths):
    return [session.state.labels[session.photo(path)][0].origin for path in paths]


def test_old_guesses_do_not_replace_corrections(root, exported):
    with opened(root, live=False) as session:
        session.label("blue", "red/2.jpg", "red/5.jpg")
        before = dict(session.state.labels)
        merge = merge_found(session.state, found_in(exported, session), Origin.TABLE)
        assert (merge.agreed, merge.new) == (9, 0)
        assert [(one.photo, one.theirs) for one in merge.differences] == [
            (session.photo("red/2.jpg"), (("red",), True))
        ]
        session.do(merge.change())
        assert session.state.labels == before
    assert Collection(root, exported).labels["red/2.jpg"] == "blue"


@pytest.mark.parametrize("saved", [{}, {"delimiter": ";", "comma": True}, {"header": str.title}])
@pytest.mark.parametrize("project", ["same", "new"])
def test_a_changed_row_is_a_persons(root, exported, tmp_path, project, saved):
    changes = {"red/2.jpg": "blue", "red/3.jpg": "pink", "red/5.jpg": "blue"}
    edit(exported, changes, **saved)
    if project == "new":
        root = collection(tmp_path / "theirs", ["red", "blue"], 6)
    assert changes.items() <= Collection(root, exported, "classic").labels.items()
    with opened(root, live=False) as session:
        session.do(import_found(session.state, found_in(exported, session), Origin.TABLE))
        assert changes.items() <= labels_of(session.state).items()
        assert origins(session, *changes, "red/4.jpg") == [Origin.TABLE] * 3 + [Origin.ACCEPTED]
        assert "blue/5.jpg" not in labels_of(session.state)


def test_without_the_scores_the_project_still_knows_a_changed_row(root, exported):
    edit(exported, {"red/2.jpg": "blue"}, keep=["path", "label", "confidence", "source"])
    with opened(root, live=False) as session:
        session.do(import_found(session.state, found_in(exported, session), Origin.TABLE))
        assert origins(session, "red/2.jpg", "red/3.jpg") == [Origin.TABLE, Origin.ACCEPTED]


def test_a_guess_that_the_model_has_come_to_doubt_stays_a_guess(root, exported, tmp_path):
    with opened(root) as session:
        wrong = {session.photo("red/5.jpg"): (session.class_id("blue"),)}
        session.do(edits.accept(session.state, wrong, bulk=True, doubts={next(iter(wrong)): (0.8, False)}))
    run("export", root, "--csv", exported, "--overwrite")
    theirs = collection(tmp_path / "theirs", ["red", "blue"], 6)
    run("export", theirs, "--labels", exported, "--features", "classic", "--csv", tmp_path / "b.csv")
    row = table((tmp_path / "b.csv").read_text("utf-8"))["red/5.jpg"]
    assert (row["label"], row["source"], row["confidence"], row["unsure"]) == (
        "blue",
        "accepted",
        "0.8000",
        "yes",
    )


def test_two_people_differ_and_nothing_is_lost_unless_it_is_chosen(root, exported):
    edit(exported, {"red/0.jpg": "pink", "red/1.jpg": "rose"})
    with opened(root, live=False) as session:
        merge = merge_found(session.state, found_in(exported, session), Origin.TABLE)
        assert not merge.change()
        session.do(merge.change({session.photo("red/1.jpg")}))
        assert [labels_of(session.state)[f"red/{n}.jpg"] for n in (0, 1)] == ["red", "rose"]
        assert [known.name for known in session.state.ordered_classes()] == ["blue", "red", "rose"]


def test_predictions_of_several_labels_stay_predictions(tmp_path):
    root = collection(tmp_path / "photos", ["red", "blue", "red+blue"], 4)
    labels = {f"{kind}/{n}.jpg": kind.split("+") for kind in ("red", "blue", "red+blue") for n in range(3)}
    Collection(root, labels, "classic").export(csv=tmp_path / "a.csv")
    for several in (True, False):
        assert (
            Collection(root, tmp_path / "a.csv", "classic", multi_label=several).labels.keys()
            == labels.keys()
        )


@pytest.mark.parametrize("columns", [10, 12])
def test_the_table_of_bursts_labels_every_frame(tmp_path, columns):
    visits = ["red", "blue", "empty"] * 3
    root = camera_card(tmp_path / "photos/north", visits).parent
    labels = {f"north/{n}-0.jpg": kind for n, kind in enumerate(visits[:6])}
    labels |= {f"north/{n}-{frame}.jpg": "empty" for n in (2, 5) for frame in range(3)}
    Collection(root, labels, "classic", background="empty").export(bursts=tmp_path / "a.csv")
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    rows[-1][4] = "hare"
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(row[:columns] for row in rows)
    expected = dict(enumerate(visits[:6])) | ({8: "hare"} if columns == 12 else {})
    assert Collection(root, tmp_path / "a.csv", "classic").labels == {
        f"north/{n}-{frame}.jpg": kind for n, kind in expected.items() for frame in range(3)
    }


def test_a_burst_whose_frames_cannot_be_told_is_reported(tmp_path):
    (tmp_path / "a.csv").write_text("folder,frames,class,first,last\n,2,fox,a.jpg,c.jpg\n,1,owl,d.jpg,d.jpg")
    found = read_labels(tmp_path / "a.csv", tmp_path, ["a.jpg", "b.jpg", "c.jpg", "d.jpg"]).found
    assert found.names == {"d.jpg": ("owl",)}
    assert found.problems == ("line 2: its 2 frames are not the 3 photos from its first to its last",)
