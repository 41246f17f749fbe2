import pytest

from milstudio.errors import InputError
from milstudio.files import tables
from milstudio.project.labels import table as label_table
from milstudio.project.labels.table import read_labels

PATHS = ["camA/IMG_1.JPG", "camB/IMG_1.JPG", "camB/e\u0301te\u0301.jpg", "c.png"]
CLEAN = 'path,label\ncamA/IMG_1.JPG,NA\ncamB/IMG_1.JPG,007\ncamB/été.jpg,"Reh, männlich"\n'
LABELS = {PATHS[0]: ("NA",), PATHS[1]: ("007",), PATHS[2]: ("Reh, männlich",)}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_labels(tmp_path / "t.csv", tmp_path / "photos", PATHS, **options).found

    return read


def divided_by(separator):
    return CLEAN.replace(", ", "\1").replace(",", separator).replace("\1", ", ").replace('"', "")


FORMS = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "semicolons": divided_by(";"),
    "tabs": divided_by("\t"),
    "sep line": "sep=;\n" + divided_by(";"),
    "title": "Survey 2024, north\n\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,\n\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "backslashes": CLEAN.replace("/", "\\"),
    "absolute": CLEAN.replace("cam", "/media/card/cam"),
    "drive": CLEAN.replace("cam", "D:/photos/cam").replace("/", "\\"),
    "bare name": CLEAN.replace("camB/é", "é"),
    "no suffix": CLEAN.replace(".JPG", ""),
    "other case": CLEAN.replace("IMG", "img"),
    "hard spaces": CLEAN.replace(" ", "\xa0"),
    "decomposed": CLEAN.replace("ä", "a\u0308"),
    "no header": CLEAN.removeprefix("path,label\n"),
    "header again": CLEAN + CLEAN,
    **{
        h: CLEAN.replace("path,label", h)
        for h in ("File,Class", "Filename,Species", "Image, Label", "Bild,Art")
    },
    "folder column": "File,RelativePath,Species\nIMG_1.JPG,camA,NA\n"
    'IMG_1.JPG,camB,007\nété.jpg,camB,"Reh, männlich"',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_labels(read, form):
    found = read(FORMS[form])
    assert (found.names, found.problems) == (LABELS, ())


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("gone.jpg,fox", "line 5: 'gone.jpg' matches no photo"),
        ("IMG_1.JPG,fox", "line 5: 'IMG_1.JPG' could be any of 2 photos"),
        ("c.png,Reh, weiblich", "line 5: there are more cells"),
        ("c.png,fox\nc.png,owl", "lines 5, 6: 'c.png' has different labels"),
        ('c.png,"fox\nd.png,owl\n', "several lines"),
        ("c.png,\x1b[32mfox", "control characters"),
        ("c.png," + "x" * 201, "limit of 200"),
    ],
)
def test_a_row_that_cannot_be_used_is_reported_by_line(read, row, problem):
    found = read(CLEAN + row)
    assert found.names == LABELS
    assert len(found.problems) == 1
    assert problem in found.problems[0]


def test_several_labels_come_from_bars_or_repeated_rows(read):
    found = read("path,label\nc.png,fox|owl\nc.png,Fox \nc.png,a\\|b\n", multi_label=True)
    assert found.names == {"c.png": ("fox", "owl", "a|b")}


def test_predictions_do_not_come_back_as_labels(read):
    found = read("path,label,source\nc.png,fox,accepted\ncamA/IMG_1.JPG,owl,prediction\n")
    assert (found.names, found.accepted.keys()) == ({"c.png": ("fox",)}, {"c.png"})
    assert "'prediction'" in found.problems[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        ("x,y,z", "needs a column"),
        ("path,label", "column is empty"),
        (b"PK\3\4", "save it as CSV"),
        ("path,label\nx.jpg,fox", "line 2"),
        (b"a\0\0\0", "not a text"),
    ],
)
def test_a_useless_table_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("module", "limit"),
    [
        (label_table, "MOST_LINES"),
        (label_table, "MOST_COLUMNS"),
        (tables, "MOST_TABLE_BYTES"),
        (tables, "MOST_ROW_BYTES"),
    ],
)
def test_limits_are_named(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="limit of"):
        read(CLEAN)
