"""Damage sound files at random and read them. Only our own errors may come of it."""

import contextlib
import functools
import io
import json
import random
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any
from xml.dom import minidom

import numpy as np
import openpyxl
import tifffile
from PIL import Image
from scipy import sparse
from scipy.io import savemat

from milstudio import read_bags, read_photo
from milstudio.errors import MilStudioError
from milstudio.export.rows import Results
from milstudio.export.table import export_table
from milstudio.export.xmp import write_keywords
from milstudio.features.blobs import parts_from_bytes, regions_from_bytes
from milstudio.models.io.examples import borrow, dataset_in_memory, restore_examples
from milstudio.models.io.model_file import read_model
from milstudio.models.photo_model import PhotoModel
from milstudio.project import TableOptions, identity, import_objects, read_objects
from milstudio.project.labels.importing import import_found
from milstudio.project.labels.table import read_labels
from milstudio.project.listing import File
from milstudio.project.project import Project
from milstudio.project.records import Origin, Photo
from milstudio.project.state import Change, State
from milstudio.store.cache import Cache
from milstudio.store.photos import PhotoStore
from tests.support.photos import save, scene

FIXTURES = Path(__file__).parent.parent / "fixtures"
MODEL, PROJECT = FIXTURES / "format-1.model", FIXTURES / "format-1.sqlite"
_MODELS = [MODEL, FIXTURES / "format-2.model", FIXTURES / "format-6.model"]
_PIECES = [
    *(bytes([c]) for c in b'\0\xff\x7f\x80",;|\t\n\r\\/<>&:='),
    b"\xff\xfe",
    b"&#0;",
    b"rdf:li",
    b"\xff" * 4,
]
_VALUES = [None, True, 0, -1, 2, 2**31, 2**62, 0.5, 1e308, float("nan"), "", " ", "../x", "deep", "conmil"]


def mutate(data: bytes, dice: random.Random) -> bytes:
    changed = bytearray(data)
    for _ in range(dice.choice([1, 1, 2, 4, 12])):
        at = dice.randrange(min(len(changed), dice.choice([200, len(data)])) + 1)
        start = dice.randrange(len(data))
        piece = dice.choice(
            [dice.randbytes(1), dice.choice(_PIECES), data[start : start + dice.randrange(60)]]
        )
        changed[at : at + dice.choice([len(piece)] * 6 + [0, 0, 9, len(data)])] = piece
    return bytes(changed)


def _mutate_json(value: Any, dice: random.Random) -> Any:
    if isinstance(value, dict | list) and value and dice.random() < 0.93:
        key = dice.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = _mutate_json(value[key], dice)
        return value
    return dice.choice([*_VALUES, "\udcff", 10**400, [], {}, [1, 2], [value]])


@functools.cache
def _members(model: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(model) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


_TABLES = [
    'Title\nFile,Class,source\na/1.jpg,"Reh, männlich",person\nC:\\b\\1.jpg,x|y,accepted\n2.png,NA,\n',
    "a/1.jpg\tfox\n2.png\towl\n",
    "File,Directory,site,class,genus,species,common_name\n1.jpg,x/a,a,Aves,Parus,major,\n2.png,,b,,,,Blank\n",
    '"","file","label_fox","label_owl"\n"1","a/1.jpg",1,NA\n"2","2.png",0,1\n',
    'image,choice\n/upload/0a1b2c3d-2.png,"{""choices"": [""é""]}"\n/local-files/?d=a%2F1.jpg,[\'owl\']\n',
]
_PACKAGE = {
    "media.csv": "mediaID,deploymentID,timestamp,filePath\nm,d,,a/1.jpg\nn,d,2024-05-01T06:00:00Z,2.png\n",
    "observations.csv": "observationID,deploymentID,mediaID,eventStart,eventEnd,observationType,"
    "scientificName\no,d,m,,,blank,\np,d,,2024-05-01T05:00:00Z,2024-05-01T08:00:00+01:00,animal,Vulpes\n",
}
_BAG_TEXTS = {
    "a.data": "".join(f"M{bag},M{bag}_{n},{n},2.5,{bag % 2}.\n" for bag in range(4) for n in range(2)),
    "a.csv": "1,a,2,3\n1,a,4,5\n0,b,6,7\n",
    "a.arff": "@attribute b relational\n@attribute f real\n@end b\n@attribute c {a}\n@data\n'1\\n2',a % c\n",
}


def _must_import(table: Path, dice: random.Random) -> None:
    state, paths = State(), ["a/1.jpg", "b/1.jpg", "2.png"]
    state.apply(Change(photos={i: Photo(i, path, 1, 1) for i, path in enumerate(paths, 1)}))
    options = TableOptions(*(dice.choice([None] * 9 + ["1", "2", "2,3"]) for _ in range(2)))
    found = read_labels(table, table.parent, paths, options, multi_label=dice.random() < 0.5).found
    assert import_found(state, found, Origin.TABLE).labels
    "".join([*found.summary(), *found.problems]).encode()


def _label_table(folder: Path, dice: random.Random) -> None:
    text = dice.choice(_TABLES).replace(",", dice.choice(",,;"))
    (folder / "t.csv").write_bytes(mutate(text.encode(dice.choice(["utf-8", "utf-16", "cp1252"])), dice))
    _must_import(folder / "t.csv", dice)


_COCO = {
    "images": [{"id": 1, "file_name": "2.png", "width": 90, "height": 60}],
    "categories": [{"id": 1, "name": "fox"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "bbox": [1, 2, 30, 9], "segmentation": [[1, 2, 9, 2, 5, 8]]}
    ],
}
_DETECTIONS = {
    "info": {"detector_metadata": {"typical_detection_threshold": 0.3}},
    "detection_categories": {"1": "animal"},
    "classification_categories": {"0": "fox"},
    "images": [
        {
            "file": "2.png",
            "detections": [{"category": "1", "conf": 1, "bbox": [0, 0, 1, 1], "classifications": [["0", 1]]}],
        }
    ],
}
_SPECIES = {
    "predictions": [
        {
            "filepath": "2.png",
            "prediction": "id;a;b;fox",
            "prediction_score": 0.9,
            "detections": [{"label": "animal", "conf": 0.9, "bbox": [0, 0, 0.5, 0.5]}],
        }
    ]
}
_OBJECT_FILES = [
    {
        "x/2.png.xmp": '<x xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><li>fox</li></dc:subject></x>'
    },
    {
        "z.csv": 'annotations,subject_data,subject_ids\n"[{""task"":1,""value"":[{""choice"":""fox""}]}]",'
        '"{""7"":{""f"":""2.png""}}",7\n'
    },
    {"t.csv": "path,class,x0,y0,x1,y1\n2.png,fox,1,2,30,40.5\na/1.jpg,,,,,\n"},
    {"y/data.yaml": "names:\n  0: fox\n", "y/2.txt": "0 .5 .5 .2 .1\n0 .1 .1 .5 .1 .3 .4\n"},
    {
        "v/2.xml": "<annotation><size><width>90</width><height>60</height></size>"
        "<object><name>fox</name><bndbox>"
        "<xmin>1</xmin><ymin>2</ymin><xmax>30</xmax><ymax>40</ymax></bndbox></object></annotation>"
    },
]


def _objects(folder: Path, dice: random.Random) -> None:
    content = json.loads(json.dumps(dice.choice([_COCO, _DETECTIONS, _SPECIES])))
    files = (
        {"o.json": json.dumps(_mutate_json(content, dice))}
        if dice.random() < 0.5
        else dice.choice(_OBJECT_FILES)
    )
    damaged = dice.choice([*files, *["other"] * ("o.json" in files)])
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(mutate(text.encode(), dice) if name == damaged else text.encode())
    if dice.random() < 0.5:
        return _must_import(folder / name.partition("/")[0], dice)
    state = State()
    state.apply(
        photos := Change(photos={i: Photo(i, p, 1, 1) for i, p in enumerate(["a/1.jpg", "2.png"], 1)})
    )
    file = read_objects(folder / name.partition("/")[0], state, folder, lambda _: (90, 60))
    change = import_objects(state, file)
    "".join([file.summary(), *file.problems]).encode()
    shutil.rmtree(folder / ".milstudio", ignore_errors=True)
    with contextlib.closing(Project(folder)) as project:
        _must_save(project, replace(change, photos=photos.photos))
    return None


def _camtrap_dp(folder: Path, dice: random.Random) -> None:
    damaged = dice.choice(list(_PACKAGE))
    for name, text in _PACKAGE.items():
        (folder / name).write_bytes(mutate(text.encode(), dice) if name == damaged else text.encode())
    _must_import(folder / dice.choice(list(_PACKAGE)), dice)


@functools.cache
def _sound_workbook(folder: Path) -> dict[str, bytes]:
    book = openpyxl.Workbook()
    for row in (["File", "Class"], ["a/1.jpg", 7], ["2.png", date(2024, 5, 1)], ["b/1.jpg", "=A1"]):
        book.active.append(row)
    book.save(folder / "sound.xlsx")
    return {name: data for name, data in _members(folder / "sound.xlsx").items() if "docProps" not in name}


def _workbook(folder: Path, dice: random.Random) -> None:
    members = dict(_sound_workbook(folder))
    name = dice.choice([*members, *["xl/worksheets/sheet1.xml"] * 9])
    values = re.split(
        b'((?<=")[^"<> =]+(?=")|(?<=>)[^<>]+(?=<))', members[name]
    )  # most changes of bytes are no XML
    values[dice.randrange(1, len(values), 2)] = str(
        dice.choice([*_VALUES, "XFD9", "A9999999", "s", "d"])
    ).encode()
    members[name] = dice.choice([mutate(members[name], dice), b"".join(values)])
    with zipfile.ZipFile(folder / "t.xlsx", "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    if dice.random() < 0.1:
        (folder / "t.xlsx").write_bytes(mutate((folder / "t.xlsx").read_bytes()[::-1], dice)[::-1])
    _must_import(folder / "t.xlsx", dice)


def _bag_file(folder: Path, dice: random.Random) -> None:
    name, matlab = dice.choice([*_BAG_TEXTS] * 4 + ["a.mat"]), io.BytesIO()
    cells = np.array([[np.ones((2, 3)), "fox"], [np.ones((1, 3)), 1]], object)
    flat = {"x": sparse.csc_matrix(np.eye(3)), "bag_ids": [1, 1, 2], "labels": [0, 1]}
    savemat(matlab, dice.choice([{"data": cells}, flat]), do_compression=dice.random() < 0.2)
    head, body = b"MATLAB 5.0".ljust(116) + matlab.getvalue()[116:128], matlab.getvalue()[128:]
    (folder / name).write_bytes(
        mutate(_BAG_TEXTS[name].encode(), dice) if name in _BAG_TEXTS else head + mutate(body, dice)
    )
    bags, y = read_bags(folder / name)
    assert len(bags) == len(y)
    assert all(bag.size and bag.shape[1] == bags[0].shape[1] and np.isfinite(bag).all() for bag in bags)


def _embedded(folder: Path, dice: random.Random) -> None:
    """Whatever a photo holds, its new sidecar is sound."""
    xmp = (
        b'<x:xmpmeta xmlns:x="x"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><r:Description '
        b'xmlns:l="http://ns.adobe.com/lightroom/1.0/" xmlns:d="http://purl.org/dc/elements/1.1/" '
        b'd:subject="a">'
        b"<l:hierarchicalSubject><r:Bag><r:li>b|c</r:li></r:Bag></l:hierarchicalSubject></r:Description>"
        b"</r:RDF></x:xmpmeta>"
    )
    iptc = b"\x1c\x02\x19\0\3\xe4bc\x1c\x02\x78\0\2de"
    xmp, iptc = (dice.choice([data, mutate(data, dice) + b" "]) for data in (xmp, iptc))
    tags = [(700, "B", len(xmp), xmp), (33723, "B", len(iptc), iptc)]
    tifffile.imwrite(folder / "a.tif", np.zeros((2, 2), np.uint8), extratags=tags)
    if dice.random() < 0.3:
        (folder / "a.tif").write_bytes(mutate((folder / "a.tif").read_bytes(), dice))
    (folder / "new.xmp").unlink(missing_ok=True)
    write_keywords(folder / "new.xmp", ["<fox>"], folder / "a.tif")
    assert "&lt;fox&gt;" in minidom.parseString((folder / "new.xmp").read_bytes()).toxml()


def _sidecar(folder: Path, dice: random.Random) -> None:
    text = (
        '<?xml version="1.0" encoding="utf-8"?><x xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:RDF><rdf:Description rdf:about="" xmlns="" '
        'xmlns:dc="http://purl.org/dc/elements/1.1/" dc:title="a">'
        "<dc:subject><rdf:Bag><rdf:li>owl</rdf:li><!-- note --><rdf:li><![CDATA[<]]></rdf:li></rdf:Bag>"
        "</dc:subject></rdf:Description></rdf:RDF></x>"
    )
    pieces = re.split("(?=<)", text)
    for _ in range(dice.randrange(3)):  # most changes of bytes are no XML, so also move whole tags
        start = dice.randrange(len(pieces))
        run = pieces[start : start + dice.randrange(1, 9)]
        del pieces[start : start + dice.choice([0, len(run)])]
        pieces.insert(dice.randrange(len(pieces) + 1), "".join(run))
    (folder / "a.xmp").write_bytes(dice.choice([mutate(text.encode(), dice), "".join(pieces).encode()]))
    write_keywords(folder / "a.xmp", ["<fox>"])
    assert "&lt;fox&gt;" in minidom.parseString((folder / "a.xmp").read_bytes()).toxml()


def _blobs(folder: Path, dice: random.Random) -> None:
    members = _members(dice.choice(_MODELS))
    regions, parts = members["0/regions"], members["0/parts"]
    with contextlib.suppress(ValueError):  # what they promise; the model reader makes it our error
        regions_from_bytes(mutate(regions, dice))
    with contextlib.suppress(ValueError):
        damaged = dice.choice([mutate(parts, dice), zlib.compress(mutate(zlib.decompress(parts), dice), 1)])
        assert parts_from_bytes(damaged).region_map.ndim == 2


def _model(folder: Path, dice: random.Random) -> None:
    """A model that is accepted must also predict, draw and go into a project."""
    members, buffer = dict(_members(dice.choice(_MODELS))), io.BytesIO()
    name = dice.choice(["manifest.json"] * 4 + [name for name in members if name.startswith("0/")] + [""])
    if name == "manifest.json":
        members[name] = json.dumps(_mutate_json(json.loads(members[name]), dice)).encode()
    elif name == "0/parts":
        members[name] = zlib.compress(mutate(zlib.decompress(members[name]), dice), 1)
    elif name:
        members[name] = mutate(members[name], dice)
    with zipfile.ZipFile(buffer, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    (folder / "m").write_bytes(buffer.getvalue() if name else mutate(buffer.getvalue()[::-1], dice)[::-1])
    with contextlib.closing(Cache(folder)) as cache:
        model = restore_examples(read_model(folder / "m"), PhotoStore(folder, cache))
    fitted = PhotoModel(model)
    assert np.isfinite(fitted.predict().decide([1]).probabilities).all()
    assert all(np.isfinite(fitted.maps(model.analysis(1)).values(key)).all() for key in fitted.class_ids)
    shutil.rmtree(folder / ".milstudio", ignore_errors=True)
    with contextlib.closing(Project(folder)) as project:
        _must_save(project, borrow(State(), model))


def _project(folder: Path, dice: random.Random) -> None:
    """A project that is accepted must also be matched to files, exported and saved."""
    shutil.rmtree(folder / ".milstudio", ignore_errors=True)
    (file := folder / ".milstudio/project.sqlite").parent.mkdir()
    data = bytearray(
        dice.choice([PROJECT, FIXTURES / "format-3.sqlite", FIXTURES / "format-7.sqlite"]).read_bytes()
    )
    if dice.random() < 0.5:
        for at in dice.sample([at for at in range(0, len(data), 3) if data[at]], dice.choice([1, 2, 8])):
            data[min(at + dice.randrange(3), len(data) - 1)] = dice.randrange(256)
        file.write_bytes(data)
    else:
        file.write_bytes(data)
        with contextlib.closing(sqlite3.connect(file)) as sql, contextlib.suppress(sqlite3.Error), sql:
            table = dice.choice(
                [
                    "settings",
                    "classes",
                    "photos",
                    "labels",
                    "marks",
                    "thumbnails",
                    "sqlite_sequence",
                    "checked",
                    "sample",
                ]
            )
            column = dice.choice(sql.execute(f"SELECT * FROM {table}").description)[0]
            sql.execute(
                f"UPDATE OR REPLACE {table} SET {column} = ?", [dice.choice([*_VALUES, b"\xff", b"a"])]
            )
    with contextlib.closing(Project(folder)) as project:
        state = project.load()
        results = Results.of(PhotoModel(dataset_in_memory(state, {})), PhotoStore(folder, Cache(folder)), ())
        export_table(results, folder / "rows.csv", overwrite=True)
        change = identity.reconcile(state, [File("new.jpg", 1, 1)])
        state.apply(change)
        identity.suspects(state)
        project.write([change, identity.reunite(state)])


def _must_save(project: Project, change: Change) -> None:
    try:
        project.write([change])
        project.load()
    except MilStudioError as error:
        raise AssertionError("an accepted model spoils a project") from error


@functools.cache
def _photos(folder: Path) -> list[bytes]:
    pixels = scene("red", 0)[:24, :32]
    files = [
        save(folder / f"a.{s}", pixels, 6, "2024:01:02 03:04:05") for s in ("jpg", "png", "webp", "avif")
    ]
    for name, mode in {"b.gif": "P", "b.bmp": "P", "b.tif": "CMYK", "c.tif": "F", "b.png": "LA"}.items():
        files.append(folder / name)
        Image.fromarray(pixels).convert(mode).save(files[-1])
    with contextlib.suppress(ImportError):
        import pillow_heif

        pillow_heif.from_pillow(Image.fromarray(pixels)).save(folder / "a.heic")
        files.append(folder / "a.heic")
    planes = np.moveaxis(pixels, 2, 0).astype(np.uint16)
    for name, values, options in (
        ("d.tif", planes, {"imagej": True, "metadata": {"axes": "CYX"}}),
        ("e.tif", planes, {"photometric": "rgb", "planarconfig": "separate", "compression": "lzw"}),
        ("f.tif", pixels.astype(np.float32), {"photometric": "rgb", "tile": (16, 16)}),
    ):
        tifffile.imwrite(folder / name, values, **options)
        files.append(folder / name)
    return [files[0].read_bytes()[:-2] + bytes(20), *(file.read_bytes() for file in files)]


def _photo(folder: Path, dice: random.Random) -> None:
    path = folder / dice.choice(["photo.jpg"] * 9 + ["photo.dng"])
    path.write_bytes(mutate(dice.choice(_photos(folder)), dice))
    pixels = read_photo(path)
    assert (pixels.dtype, pixels.shape[2], max(pixels.shape) <= 256) == (np.uint8, 3, True)


TARGETS: dict[str, Callable[[Path, random.Random], None]] = {
    "labels": _label_table,
    "objects": _objects,
    "camtrap": _camtrap_dp,
    "workbook": _workbook,
    "bags": _bag_file,
    "xmp": _sidecar,
    "embedded": _embedded,
    "blobs": _blobs,
    "model": _model,
    "project": _project,
    "photo": _photo,
}


def accepts(target: str, folder: Path, seed: int) -> bool:
    """Whether the file damaged by this seed was read. Any other outcome than our refusal raises."""
    try:
        TARGETS[target](folder, random.Random(seed))
    except MilStudioError:
        return False
    return True
