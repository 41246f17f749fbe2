"""Labels as other tools and people save them."""

import csv
import json
import unicodedata

import pytest

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.project import Source, State, TableOptions, edits, object_edits, read_labels
from milstudio.project.foreign import json_file
from tests.support.commands import refusal, run, table
from tests.support.photos import collection, save, scene

PATHS = [f"cam/{n}.jpg" for n in range(1, 13)]
BOX = {"category": "1", "conf": 0.9, "bbox": [0.2, 0.2, 0.5, 0.5]}


def read(tmp_path, content, name="t.csv", paths=PATHS, multi_label=False, **options):
    file = tmp_path / name
    file.parent.mkdir(exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return read_labels(file, tmp_path, paths, TableOptions(**options), multi_label=multi_label).found


def detections(*images):
    return {
        "detection_categories": {"1": "animal", "2": "person", "3": "vehicle"},
        "classification_categories": {"0": "fox"},
        "images": [{"file": file, "detections": boxes} for file, boxes in images],
    }


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.json", "utf-8"), ("a.txt", "utf-8-sig"), ("a.csv", "utf-16")]
)
def test_coco_camera_traps_is_known_by_its_content(tmp_path, name, encoding):
    coco = {
        "images": [{"id": path, "file_name": path} for path in PATHS[:3]],
        "categories": [{"id": 0, "name": "empty"}, {"id": 1, "name": "Bär"}],
        "annotations": [{"image_id": PATHS[n], "category_id": n} for n in (0, 1)],
    }
    found = read(tmp_path, json.dumps(coco, ensure_ascii=False).encode(encoding), name)
    assert (found.names, found.accepted) == ({PATHS[0]: ("empty",), PATHS[1]: ("Bär",)}, {})


def test_a_file_of_a_voc_or_yolo_folder_stands_for_it(tmp_path):
    voc = "<annotation><object><name>fox</name></object></annotation>"
    assert read(tmp_path, voc, "voc/1.xml").names == {PATHS[0]: ("fox",)}
    (tmp_path / "yolo").mkdir()
    (tmp_path / "yolo/classes.txt").write_text("fox\nowl\n")
    assert read(tmp_path, "1 0.5 0.5 0.2 0.2\n", "yolo/2.txt").names == {PATHS[1]: ("owl",)}
    assert read_labels(tmp_path / "yolo", tmp_path, PATHS).found.names == {PATHS[1]: ("owl",)}


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ({"shapes": [], "imagePath": PATHS[0]}, "LabelMe"),
        ([{"data": {"image": PATHS[0]}, "annotations": []}], "Label Studio"),
        ({PATHS[0]: "fox"}, "neither a COCO"),
        ('{"images": [', "not a valid JSON"),
        ('<?xml version="1.0"?>\n<annotations><image name="1.jpg"/></annotations>', "CVAT"),
        (b"SQLite format 3\0", "SQLite"),
        (b"PAR1", "Parquet"),
    ],
)
def test_other_structured_files_are_refused_by_name(tmp_path, content, name):
    with pytest.raises(InputError, match=name):
        read(tmp_path, content)


def test_json_past_its_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(json_file, "MOST_VALUES", 10)
    with pytest.raises(InputError, match="limit of 10 values"):
        read(tmp_path, "[" + "[]," * 9)


def test_a_detector_sets_empties_people_and_vehicles_aside_but_no_animal(tmp_path):
    person, faint = BOX | {"category": "2"}, BOX | {"conf": 0.1}
    fox = BOX | {"classifications": [["0", 0.6]]}
    boxes = [[], [faint], [person], [BOX | {"category": "3"}], [person, BOX | {"conf": 0.3}], [fox], None]
    found = read(tmp_path, detections(*zip(PATHS, boxes, strict=False)))
    said = {path: (*names, *found.accepted[path].doubt) for path, names in found.names.items()}
    assert said == {
        PATHS[0]: ("empty", 1, False),
        PATHS[1]: ("empty", 0.9, True),
        PATHS[2]: ("person", 0.9, False),
        PATHS[3]: ("vehicle", 0.9, False),
        PATHS[5]: ("fox", 0.6, True),
    }


def test_speciesnets_predictions_are_a_machines_word(tmp_path):
    said = [
        "id;mammalia;carnivora;canidae;vulpes;vulpes;red fox",
        "id;;;;;;blank",
        "id;;;;;;animal",
        "id;a;b;c;d;e;human",
    ]
    images = [
        {
            "filepath": f"/data/{tmp_path.name}/{path}",
            "prediction": name,
            "prediction_score": 0.95,
            "detections": [],
        }
        for path, name in zip(PATHS, said, strict=False)
    ]
    found = read(tmp_path, {"predictions": images})
    assert found.names == {PATHS[0]: ("red fox",), PATHS[1]: ("empty",), PATHS[3]: ("person",)}
    assert found.accepted.keys() == found.names.keys()


def test_a_detectors_boxes_teach_nothing_until_a_person_confirms_them(tmp_path):
    root = collection(tmp_path / "photos", ("red", "blue"), 3)
    (file := tmp_path / "md.json").write_text(json.dumps(detections(("red/0.jpg", [BOX]), ("red/1.jpg", []))))
    photos = Collection(root, {"blue/0.jpg": "blue"}, "classic", objects=file)
    state, ids = photos.state, {photo.path: key for key, photo in photos.state.photos.items()}
    (box,) = state.objects[ids["red/0.jpg"]]
    assert (box.source, box.confidence, state.checked) == (Source.DETECTED, 0.9, {})
    assert state.is_accepted(ids["red/1.jpg"])
    assert photos.labels == {"blue/0.jpg": "blue"}
    photos.index()
    assert (photos.dataset().marks, photos.dataset().object_lesson) == ({}, None)
    Collection(root, {}, "classic", objects=file).export(coco=tmp_path / "a.json")
    (exported,) = json.loads((tmp_path / "a.json").read_text())["annotations"]
    assert (exported["origin"], exported["score"]) == ("detected", 0.9)
    state.apply(object_edits.check(state, ids["red/0.jpg"], []))
    assert [one.source for one in photos.dataset().marks[ids["red/0.jpg"]]] == [Source.CONFIRMED]


@pytest.mark.parametrize(
    "flag", ["--csv", "--coco", "--yolo", "--megadetector", "--folders", "--masks", "--bursts", "--xmp"]
)
def test_what_is_exported_can_be_imported(tmp_path, flag):
    root, target = collection(tmp_path / "photos", ("red", "blue"), 4), tmp_path / "out"
    run("export", root, "--features", "classic", flag, *[target] * (flag != "--xmp"))
    paths = Collection(root, {}, "classic").paths
    photos = Collection(root, root if flag == "--xmp" else target, "classic")
    given = {
        photos.state.photos[key].path: photos.state.classes[own[0].class_id].name
        for key, own in photos.state.labels.items()
    }
    assert given == {path: path.partition("/")[0] for path in paths}


def test_our_coco_keeps_predictions_apart_from_labels(tmp_path):
    root, labels = (
        collection(tmp_path / "photos", ("red", "blue"), 4),
        {"red/0.jpg": "red", "blue/0.jpg": "blue"},
    )
    Collection(root, labels, "classic").export(coco=tmp_path / "a.json")
    again = Collection(root, tmp_path / "a.json", "classic")
    assert again.labels == labels
    assert len(again.state.labels) > 2
    run("export", root, "--labels", tmp_path / "a.json", "--features", "classic", "--csv", tmp_path / "a.csv")
    assert table((tmp_path / "a.csv").read_text())["red/1.jpg"]["source"] == "accepted"


def test_our_counts_label_the_photos_that_were_checked(tmp_path):
    found = read(
        tmp_path,
        "path,checked,unsure,width,count:pea,area:pea,count:bean\n1.jpg,yes,no,9,12,5,0\n2.jpg,no,no,9,3,5,0\n",
    )
    assert found.names == {PATHS[0]: ("pea",)}


TAGS = ["forest", "water", "road", "forest water", "forest road", "road water", "forest road water"]


def tagged(cells):
    return "image_name,tags\n" + "".join(f'{n},"{cell}"\n' for n, cell in enumerate(cells, 1))


@pytest.mark.parametrize("mark", [" ", ";", ", "])
def test_several_labels_in_a_cell_are_split_or_hinted_at(tmp_path, mark):
    text = tagged(cell.replace(" ", mark) for cell in TAGS)
    assert dict(read(tmp_path, text, multi_label=True).counts()) == {"forest": 4, "road": 4, "water": 4}
    assert "--multi-label" in " ".join(read(tmp_path, text).notes)
    assert len(read(tmp_path, text, multi_label=True, separator="|").counts()) == 7


def test_names_of_several_words_stay_whole_unless_the_separator_is_named(tmp_path):
    text = tagged(["red fox", "grey fox", "red deer", "Reh, männlich"])
    found = read(tmp_path, text, multi_label=True)
    assert len(found.counts()) == 4
    assert "--label-separator" in " ".join(found.notes)
    assert read(tmp_path, text, multi_label=True, separator=" ").names[PATHS[0]] == ("red", "fox")


def test_zooniverses_volunteers_vote(tmp_path):
    with (file := tmp_path / "z.csv").open("w", newline="") as out:
        rows = csv.writer(out)
        rows.writerow(["classification_id", "annotations", "subject_data", "subject_ids"])
        for subject, about, name in [
            (70, "1.jpg", "FOX"),
            (70, "1.jpg", "FOX"),
            (70, "1.jpg", "OWL"),
            (2, "x", "OWL"),
        ]:
            said = [
                {"task": "T0", "value": [{"choice": name, "answers": {}}]},
                {"task": "T1", "value": "Yes"},
            ]
            rows.writerow([500, json.dumps(said), json.dumps({subject: {"Filename": about}}), subject])
    assert read_labels(file, tmp_path, PATHS).found.names == {PATHS[0]: ("FOX",), PATHS[1]: ("OWL",)}


@pytest.mark.parametrize("cell", ['{""x"": 1}', '[{""cut"": ', "{'a': [1]}"])
def test_a_cell_of_json_never_becomes_a_class(tmp_path, cell):
    with pytest.raises(InputError, match="JSON that is not understood"):
        read(tmp_path, f'path,label\n1.jpg,"{cell}"\n')


@pytest.mark.parametrize(
    "header", [",image_id,breed", "Unnamed: 0,specimen,breed", "id,photo_no,label", "no,id,label"]
)
def test_row_numbers_do_not_name_the_photos(tmp_path, header):
    found = read(
        tmp_path, "\n".join([header, *(f"{n - 1},{n},{('fox', 'owl')[n % 2]}" for n in (5, 2, 1, 4, 3, 6))])
    )
    assert found.names == {f"cam/{n}.jpg": (("fox", "owl")[n % 2],) for n in range(1, 7)}


def test_two_columns_of_numbers_that_could_name_the_photos_are_refused(tmp_path):
    with pytest.raises(InputError, match="--path-column"):
        read(tmp_path, "1,2,fox\n2,3,owl\n3,4,fox\n")


@pytest.mark.parametrize(
    "header", ["label,label_name", "class,species", "category_id,category_name", "label,breed"]
)
def test_class_names_go_before_their_numbers(tmp_path, header):
    found = read(
        tmp_path,
        "\n".join([f"file,{header}", *(f"{n}.jpg,{n % 2},{('fox', 'owl')[n % 2]}" for n in range(1, 7))]),
    )
    assert dict(found.counts()) == {"fox": 3, "owl": 3}


def test_a_list_of_names_makes_a_class_of_each():
    added = edits.add_classes(State(), 'fox, owl;Fox\nred deer\t"Reh, männlich"').classes
    assert [known.name for known in added.values()] == ["fox", "owl", "red deer", "Reh, männlich"]


def test_a_mapping_matches_names_whose_accents_are_apart(tmp_path):
    save(tmp_path / unicodedata.normalize("NFD", "Käfer.jpg"), scene("red", 0))
    assert list(Collection(tmp_path, {"Käfer.jpg": "beetle"}, "classic").labels.values()) == ["beetle"]


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("mac-roman", ["Käfer", "Möwe", "Bär"]), ("shift_jis", ["キツネ", "タヌキ", "ニホンジカ"])],
)
def test_a_guessed_encoding_is_said_and_any_can_be_chosen(tmp_path, encoding, names):
    data = ("path,label\n" + "".join(f"{n}.jpg,{name}\n" for n, name in enumerate(names, 1))).encode(encoding)
    guessed, chosen = read(tmp_path, data), read(tmp_path, data, encoding=encoding)
    assert [name for (name,) in chosen.names.values()] == names
    assert guessed.names == chosen.names or "unsure" in guessed.notes[0]
    assert "read as" in guessed.notes[0]


def test_plain_ascii_raises_no_doubt(tmp_path):
    assert read(tmp_path, "path,label\n1.jpg,fox\n", paths=PATHS[:1]).notes == ()


def test_a_detectors_classes_do_not_train_a_model(tmp_path):
    root = collection(tmp_path / "photos", ("red", "blue"), 2)
    (file := tmp_path / "md.json").write_text(
        json.dumps(detections(("red/0.jpg", []), ("blue/0.jpg", [BOX | {"category": "2"}])))
    )
    assert "accepted in bulk" in refusal(
        "train", root, "--labels", file, "--features", "classic", "-o", tmp_path / "m"
    )
