"""A new sidecar hides nothing of its photo's, and `a.xmp` goes to its owner."""

import contextlib
import json
import shutil
import sqlite3
import subprocess
from xml.etree import ElementTree

import pytest
from PIL import Image

from milstudio import Collection
from milstudio.export.xmp import write_keywords
from tests.support.dng import save_dng
from tests.support.photos import save, scene

RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">{}</rdf:RDF>'
XMP = [
    "-XMP:Subject=holiday",
    "-XMP:HierarchicalSubject=trips|holiday",
    "-XMP:Rating=4",
    "-XMP:Description=At dusk",
]
IPTC = [
    "-IPTC:Keywords=Gerät",
    "-IPTC:Keywords==1+1",
    "-IPTC:Caption-Abstract=Schöne Grüße",
    "-IFD0:Rating=3",
]


def exiftool(*arguments):
    return subprocess.run(["exiftool", "-q", *arguments], capture_output=True, check=True).stdout


def listed(path, name):
    return [item.text for item in ElementTree.parse(path).iterfind(f".//{{*}}{name}//{{*}}li")]


def tagged(folder, suffixes, tags):
    photos = [folder / f"a.{suffix}" for suffix in suffixes]
    for photo in photos:
        save_dng(photo, scene("red", 0)) if photo.suffix == ".dng" else Image.fromarray(scene("red", 0)).save(
            photo
        )
    exiftool("-overwrite_original", *tags, *photos)
    for photo in photos:
        for keyword in ("owl", "fox"):
            write_keywords(photo.with_name(f"{photo.name}.xmp"), [keyword], photo)
    return photos


@pytest.mark.exiftool
def test_a_new_sidecar_starts_from_the_photos_xmp_but_not_its_developing(tmp_path):
    photos = tagged(tmp_path, ["jpg", "png", "tif", "webp", "dng"], [*XMP, "-XMP-crs:Exposure2012=1"])
    for photo, read in zip(photos, json.loads(exiftool("-json", *(f"{p}.xmp" for p in photos))), strict=True):
        assert (read["Rating"], read["Description"], read["Subject"]) == (4, "At dusk", ["holiday", "fox"])
        assert (read["HierarchicalSubject"], read["TagsList"]) == (
            ["trips|holiday", "fox"],
            ["trips/holiday", "fox"],
        )
        assert ("Exposure2012" in read, "Warning" in read) == (photo.suffix == ".dng", False)


@pytest.mark.exiftool
@pytest.mark.parametrize("charset", [[], ["-IPTC:CodedCharacterSet=UTF8"]])
def test_a_new_sidecar_starts_from_the_photos_iptc_and_exif(tmp_path, charset):
    photos = tagged(tmp_path, ["jpg", "tif", "dng"], [*charset, *IPTC])
    for read in json.loads(exiftool("-json", *(f"{photo}.xmp" for photo in photos))):
        assert read["Subject"] == read["HierarchicalSubject"] == read["TagsList"] == ["Gerät", "=1+1", "fox"]
        assert (read["Rating"], read["Description"]) == (3, "Schöne Grüße")


@pytest.mark.exiftool
@pytest.mark.skipif(not shutil.which("darktable-cli"), reason="darktable is not installed")
@pytest.mark.parametrize(
    ("tags", "stars", "keywords", "caption"),
    [(XMP, 4, {"trips|holiday"}, "At dusk"), (IPTC, 3, {"Gerät", "=1+1"}, "Schöne Grüße")],
)
def test_darktable_shows_what_the_photo_had_and_our_keyword(tmp_path, tags, stars, keywords, caption):
    (photo,), config = tagged(tmp_path, ["jpg"], tags), tmp_path / "darktable"
    places = ["--configdir", config, "--cachedir", config, "--library", config / "library.db"]
    command = ["darktable-cli", photo, tmp_path / "out.jpg", "--core", "--disable-opencl", *places]
    subprocess.run(command, capture_output=True, check=True)
    with contextlib.closing(sqlite3.connect(config / "library.db")) as sql:
        sql.execute("ATTACH ? AS data", [str(config / "data.db")])
        names = {
            name for (name,) in sql.execute("SELECT name FROM data.tags JOIN tagged_images ON id = tagid")
        }
        assert {name for name in names if not name.startswith("darktable")} == {*keywords, "fox"}
        assert sql.execute("SELECT flags & 7 FROM images").fetchall() == [(stars,)]
        assert (caption,) in sql.execute("SELECT value FROM meta_data").fetchall()


def test_a_sidecar_that_holds_only_our_keywords_gets_the_photos_too(tmp_path):
    xmp = '<rdf:Description xmlns:d="http://purl.org/dc/elements/1.1/" d:subject="holiday"/>'
    photo = save(tmp_path / "a.jpg", scene("red", 0), xmp=RDF.format(xmp).encode())
    write_keywords(tmp_path / "a.jpg.xmp", ["owl"])
    write_keywords(tmp_path / "a.jpg.xmp", ["fox"], photo)
    assert (
        listed(tmp_path / "a.jpg.xmp", "subject")
        == listed(tmp_path / "a.jpg.xmp", "TagsList")
        == ["holiday", "fox"]
    )


def test_a_short_name_is_the_raw_files_or_its_named_owners(tmp_path):
    pytest.importorskip("rawpy")
    labels = {}
    for seed, stem in enumerate(("pair", "named", "live")):
        labels[save(tmp_path / f"{stem}.jpg", scene("red", seed))] = "still"
        if stem != "live":
            labels[save_dng(tmp_path / f"{stem}.dng", scene("blue", seed))] = "raw"
    (tmp_path / "live.mov").write_bytes(b"\0\0\0\x14ftypqt  ")
    owner = '<rdf:Description xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:SidecarForExtension="JPG"/>'
    (tmp_path / "named.xmp").write_text(RDF.format(owner))
    tally = Collection(tmp_path, labels, "classic").export(xmp=True, short_names=True)
    assert {path.name: listed(path, "subject") for path in tmp_path.glob("*.xmp")} == {
        "pair.xmp": ["raw"],
        "pair.jpg.xmp": ["still"],
        "named.xmp": ["still"],
        "named.dng.xmp": ["raw"],
        "live.xmp": ["still"],
    }
    assert str(tally).startswith("5 sidecars (Lightroom will ignore 4")
