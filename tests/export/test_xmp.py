import json
import subprocess
from xml.etree import ElementTree

import pytest

from milstudio.errors import StorageError
from milstudio.export.xmp import write_keywords

THEIRS = """<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:Label="a&#xA;b"
  xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/">
<dc:subject><rdf:Bag><rdf:li>holiday</rdf:li><rdf:li>owl</rdf:li></rdf:Bag></dc:subject>
<lr:hierarchicalSubject><rdf:Bag><rdf:li>trips|holiday</rdf:li></rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta>
<?xpacket end="w"?>"""
NAMES = ["<b>x</b>", "=1+1", "Reh, männlich", "a & 鹿"]


@pytest.fixture
def sidecar(tmp_path):
    (tmp_path / "a.xmp").write_text(THEIRS, "utf-8")
    return tmp_path / "a.xmp"


def keywords(path):
    return [item.text for item in ElementTree.parse(path).iterfind(".//{*}subject//{*}li")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_that_a_sidecar_holds_is_kept(sidecar, encoding):
    sidecar.write_text(THEIRS, encoding)
    write_keywords(sidecar, NAMES)
    assert keywords(sidecar) == ["holiday", "owl", *NAMES]
    assert set(ElementTree.parse(sidecar).find(".//{*}Description").attrib.values()) == {"", "4", "a\nb"}


def test_only_our_own_keywords_are_taken_back(sidecar):
    write_keywords(sidecar, [])
    assert sidecar.read_text("utf-8") == THEIRS
    write_keywords(sidecar, ["fox", "owl"])
    write_keywords(sidecar, ["deer"])
    assert keywords(sidecar) == ["holiday", "owl", "deer"]
    assert "fox" not in sidecar.read_text("utf-8")


@pytest.mark.exiftool
def test_exiftool_reads_new_and_merged_sidecars(sidecar):
    new = sidecar.with_name("b.jpg.xmp")
    for path in (new, sidecar):
        write_keywords(path, NAMES)
    read = subprocess.run(["exiftool", "-json", new, sidecar], capture_output=True, check=True)
    fresh, merged = json.loads(read.stdout)
    assert fresh["Subject"] == NAMES
    assert (merged["Rating"], merged["Subject"]) == (4, ["holiday", "owl", *NAMES])
    assert merged["HierarchicalSubject"] == ["trips|holiday", *NAMES]
    assert "Warning" not in fresh | merged


@pytest.mark.parametrize(
    "text",
    [
        THEIRS[:300],
        "<html/>",
        '<!DOCTYPE x [<!ENTITY e SYSTEM "other.txt">]><x>&e;</x>',
        "<a>" * 5000 + "</a>" * 5000,
    ],
    ids=["cut", "other", "entity", "deep"],
)
def test_a_sidecar_that_cannot_be_merged_is_left_as_it_is(sidecar, text):
    sidecar.write_text(text, "utf-8")
    with pytest.raises(StorageError, match="left as it is"):
        write_keywords(sidecar, ["fox"])
    assert sidecar.read_text("utf-8") == text


def test_a_linked_sidecar_is_not_written_through(sidecar):
    link = sidecar.with_name("b.xmp")
    try:
        link.symlink_to(sidecar)
    except OSError:
        pytest.skip("this system allows no links")
    with pytest.raises(StorageError, match="not a plain file"):
        write_keywords(link, ["fox"])
    assert sidecar.read_text("utf-8") == THEIRS
