"""Other tools' files give the objects of a clean table, or a message that names the cause."""

import json

import numpy as np
import pytest

from milstudio.errors import InputError
from milstudio.project import Change, Photo, State, import_objects, read_objects

PATHS = ["a/1.jpg", "b/1.jpg", "2.jpg", "3.jpg"]
CLEAN = {"a/1.jpg": [("Reh", 20, 10, 60, 50), ("no", 100, 0, 200, 100)], "2.jpg": []}
VOC = "<annotation><size><width>200</width><height>100</height></size>{}</annotation>"
BOX = (
    "<object><name>{}</name>"
    "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox></object>"
)


def coco(width=200, **more):
    scale = width / 200
    return json.dumps(
        {
            "images": [
                {"id": n, "file_name": path, "width": width, "height": 100 * scale}
                for n, path in enumerate(CLEAN)
            ],
            "categories": [{"id": 7, "name": "Reh"}, {"id": "8", "name": "no"}],
            "annotations": [
                {"image_id": 0, "category_id": 7, "bbox": [20 * scale, 10 * scale, 40 * scale, 40 * scale]}
                | more,
                {"image_id": "0", "category_id": 8, "bbox": [100 * scale, 0, 100 * scale, 100 * scale]},
            ],
        }
    )


def read(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    state = State()
    state.apply(Change(photos={key: Photo(key, path, 1, 1) for key, path in enumerate(PATHS, 1)}))
    file = read_objects(
        folder / next(iter(files)).partition("/")[0], state, folder / "photos", lambda _: (200, 100)
    )
    state.apply(import_objects(state, file))
    return {
        state.photos[key].path: [
            (state.classes[one.class_id].name, *np.multiply(one.spot.edges, (200, 100) * 2).round(3).tolist())
            for one in state.objects.get(key, ())
        ]
        for key in file.objects
    }, file.problems


@pytest.mark.parametrize(
    "files",
    [
        {"t.csv": "path,class,x0,y0,x1,y1\na/1.jpg,Reh,20,10,60,50\na/1.jpg,no,100,0,200,100\n2.jpg,,,,,\n"},
        {"t.csv": "a/1.jpg,Reh,20,10,60,50\na/1.jpg,no,100,0,200,100\na/1.jpg,no,100,0,200,100\n2.jpg\n"},
        {
            "t.csv": "\ufeffSurvey\nLabel;X min;Y min;X max;Y max;File name\n"
            "Reh;20,0;10;60;50;C:\\x\\a\\1.JPG\n"
            "no;100;0;203;100;C:\\x\\a\\1.JPG\nNA;NA;NA;NA;NA;2.jpg\n"
        },
        {"c.json": coco()},
        {"c.json": coco(width=100)},
        {
            "v/a/1.xml": VOC.format("".join(BOX.format(*row) for row in CLEAN["a/1.jpg"])),
            "v/2.xml": VOC.format(""),
        },
        {
            "y/data.yaml": "names: [Reh, no]",
            "y/labels/train/a/1.txt": "0 .2 .3 .2 .4\n1 .5 0 1 0 1 1 .5 1\n",
            "y/labels/val/2.txt": "",
        },
        {"y/classes.txt": "Reh\nno\n", "y/a_1.txt": "0 .2 .3 .2 .4 0.9\n\n1 .75 .5 .5 1\n", "y/2.txt": ""},
        {
            "m.json": json.dumps(
                {
                    "detection_categories": {"1": "no"},
                    "classification_categories": {"0": "Reh"},
                    "images": [
                        {
                            "file": "a/1.jpg",
                            "detections": [
                                {
                                    "category": "1",
                                    "conf": 0.9,
                                    "bbox": [0.1, 0.1, 0.2, 0.4],
                                    "classifications": [["0", 0.8]],
                                },
                                {"category": "1", "conf": 0.4, "bbox": [0.5, 0, 0.5, 1]},
                            ],
                        },
                        {
                            "file": "2.jpg",
                            "detections": [{"category": "1", "conf": 0.02, "bbox": [0, 0, 1, 1]}],
                        },
                    ],
                }
            )
        },
    ],
)
def test_each_form_gives_the_same_objects(tmp_path, files):
    assert read(tmp_path, files) == (CLEAN, ())


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"t.csv": "path,class\n2.jpg,fox\n"}, "needs the columns"),
        ({"t.csv": "path,class,x,y,width,height\n2.jpg,fox,5,5,9,9\n"}, "a corner or the middle"),
        ({"t.csv": "path,class,x,y\n2.jpg,fox,0.5,0.25\n"}, "fractions"),
        ({"t.csv": "path,class,x,y\n2.jpg,fox,5,5\n2.jpg,fox,five,5\n"}, "line 3: “five” is not a number"),
        ({"t.csv": "path;class;x;y\n2.jpg;fox;1.234;5\n"}, "thousands or decimals"),
        ({"t.csv": 'path,class,x,y\n2.jpg,fox,"1,234",5\n'}, "thousands or decimals"),
        (
            {"t.csv": "path,class,x,y\n2.jpg,fox,50,180\n"},
            "line 2: the object lies outside its photo of 200 x 100",
        ),
        ({"t.csv": "path,class,x0,y0,x1,y1\n2.jpg,fox,50,50,20,20\n"}, "from the top left"),
        ({"t.csv": "path,class,x,y\n2.jpg,fox,5,5\n,fox,9,9\n"}, "line 3: the object has no photo"),
        ({"t.csv": "path,class,x,y\n2.jpg,,5,5\n"}, "no class"),
        ({"t.csv": "path,class,x,y\n9.jpg,fox,5,5\n"}, "no photo has that name"),
        ({"c.json": coco().replace('"height": 100.0', '"height": 400')}, "upright it has 200 x 100"),
        ({"c.json": coco()[:-9]}, "not a valid (JSON|COCO|MegaDetector) file"),
        ({"c.json": "[]"}, "neither a COCO nor a MegaDetector"),
        ({"y/2.txt": "0 .5 .5 .1 .1"}, "names the classes"),
        ({"y/classes.txt": "fox", "y/2.txt": "3 .5 .5 .1 .1"}, "no number 3"),
        ({"y/classes.txt": "fox", "y/2.txt": "0 50 50 10 10"}, "outside its photo"),
        ({"v/2.xml": "<annotation>"}, "not a valid VOC file"),
    ],
)
def test_what_cannot_be_understood_is_refused_by_its_cause(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, files)


def test_a_photo_is_taken_whole_or_left_out(tmp_path):
    rows = "path,class,x,y\n3.jpg,fox,5,5\n2.jpg,fox,5,5\n2.jpg,owl,,\n1.jpg,fox,5,5\n"
    objects, problems = read(tmp_path, {"t.csv": rows})
    assert objects == {"3.jpg": [("fox", 5, 5, 5, 5)]}
    assert [problem.partition(" is")[0] for problem in problems] == ["1.jpg", "2.jpg"]
    with pytest.raises(InputError, match="is a crowd"):
        read(tmp_path, {"c.json": coco(iscrowd=1)})
