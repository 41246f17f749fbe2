"""Tables as camera-trap, labelling and statistics tools write them."""

import json
import zipfile

import openpyxl
import pytest

from milstudio.errors import InputError
from milstudio.files import tables, workbooks
from milstudio.project import TableOptions, read_labels

PHOTOS = ["a.jpg", "b.jpg", "day 1/c (2).jpg"]
FOX_OWL = {"a.jpg": "fox", "b.jpg": "owl"}


@pytest.fixture
def read(tmp_path):
    def read(content, paths=PHOTOS, root="photos", name="t.csv", multi_label=False, **options):
        if content is not None:
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        chosen = TableOptions(**options)
        return read_labels(tmp_path / name, tmp_path / root, paths, chosen, multi_label=multi_label).found

    return read


def plain(found):
    return {path: "|".join(names) for path, names in found.names.items()}


def quoted(value):
    return '"' + json.dumps(value).replace('"', '""') + '"'


@pytest.mark.parametrize(
    "table",
    [
        "File,DateTime,img_species,img_count\na.jpg,2024-05-01,fox,1\nb.jpg,2024-05-02,owl,2",
        "Datei,Label,Notiz\na.jpg,fox,x\nb.jpg,owl,y",
        "SourceFile,FileName,Subject\n./a.jpg,a.jpg,fox\n./b.jpg,b.jpg,owl",
        "Path,FileName,Label\nD:\\card,a.jpg,fox\nD:\\card,b.jpg,owl",
        "id,name,url,label\n1,x,https://example.org/a.jpg?key=1,fox\n2,y,https://example.org/b.jpg,owl",
        "filename,fox,owl\na.jpg,1,0\nb.jpg,0,1",
        "file;fox;owl;elk;notes\na.jpg;x;;;dark\nb.jpg;;✓;;",
        ",path,label_fox,label_owl\n0,a.jpg,True,False\n1,b.jpg,False,True",
        "annotator,choice,id,image\n1,fox,1,/data/upload/1/0a1b2c3d-a.jpg\n1,owl,2,/data/upload/1/ffff0000-b.jpg",
        f"image,label\na.jpg,{quoted({'choices': ['fox']})}\nb.jpg,{quoted([{'rectanglelabels': ['owl']}])}",
        f"image,label\na.jpg,['fox']\nb.jpg,{quoted([{'taxonomy': [['bird', 'owl']]}])}",
        "path,label\na.jpg,fox\nb.jpg,owl\nday 1/c (2).jpg,#N/A",
        "path;label\na.jpg;fox\nb.jpg;owl\nday 1/c (2).jpg;#NV",
        '"","path","label","n"\n"1","a.jpg","fox",1e3\n"2","b.jpg","owl",NA\n"3","day 1/c (2).jpg",NA,2',
    ],
)
def test_the_columns_and_cells_of_other_tools_give_the_plain_labels(read, table):
    found = read(table)
    assert (plain(found), found.problems) == (FOX_OWL, ())


@pytest.mark.parametrize("table", ['path,label\na.jpg,NA\nb.jpg,"x, y"', '"path","label"\n"a.jpg","NA"'])
def test_na_stays_a_class_unless_r_wrote_it_bare(read, table):
    assert plain(read(table))["a.jpg"] == "NA"


@pytest.mark.parametrize(
    "given",
    [
        "/data/local-files/?d=photos/day%201/c%20(2).jpg",
        "/data/upload/7/0a1b2c3d-c_2.jpg",
        "day%201/c (2).jpg",
    ],
)
def test_label_studios_paths_lead_to_the_photo(read, given):
    assert plain(read(f"image,choice\n{given},fox")) == {PHOTOS[2]: "fox"}


@pytest.mark.parametrize(
    "table",
    [
        "path,fox,owl\na.jpg,1,1\nb.jpg,0,1",
        f"path,label\na.jpg,{quoted({'choices': ['fox', 'owl']})}\nb.jpg,owl",
    ],
)
def test_two_choices_are_two_labels_or_a_reported_row(read, table):
    assert plain(read(table, multi_label=True)) == {"a.jpg": "fox|owl", "b.jpg": "owl"}
    assert "several are not allowed" in read(table).problems[0]


def test_a_taxonomy_gives_the_finest_name_and_keeps_blanks(read):
    rows = ["a.jpg,Mammalia,Vulpes,vulpes,Red Fox", "b.jpg,Aves,Parus,major,", "c (2).jpg,,,,Blank"]
    table = "\n".join(["filename,class,genus,species,common_name", *rows])
    assert list(plain(read(table)).values()) == ["Red Fox", "Parus major", "Blank"]
    assert list(plain(read(table, label_column="Class")).values()) == ["Mammalia", "Aves"]
    assert plain(read("file,class,species\na.jpg,Mammalia,Red Fox")) == {"a.jpg": "Red Fox"}
    assert plain(read("file,class,order,species\na.jpg,good,1,fox")) == {"a.jpg": "good"}


@pytest.mark.parametrize(
    "header", ["file,Art,Ort", "file,label,label", "file,species 1,species 2", "file,old_label,new_label"]
)
def test_an_unclear_class_column_is_not_guessed_and_can_be_chosen(read, header):
    table = f"{header}\na.jpg,fox,north\nb.jpg,owl,south"
    with pytest.raises(InputError, match=f"--label-column from 'file', '{header.split(',')[1]}'"):
        read(table)
    assert plain(read(table, label_column="2")) == FOX_OWL


def test_flags_beside_a_column_of_names_are_not_taken_for_classes(read):
    table = "File,Art,Dark,Delete\na.jpg,fox,true,false\nb.jpg,owl,false,true"
    with pytest.raises(InputError, match="not clear"):
        read(table)
    assert plain(read(table, label_column="dark,delete")) == {"a.jpg": "Dark", "b.jpg": "Delete"}


def test_the_photo_column_can_be_chosen(read):
    table = "file,renamed,label\nb.jpg,a.jpg,fox\na.jpg,b.jpg,owl"
    assert plain(read(table, path_column="renamed")) == FOX_OWL
    with pytest.raises(InputError, match="no column 'x'; it has 'file', 'renamed', 'label'"):
        read(table, path_column="x")


SURVEY = [
    ("north", "a.jpg", "fox"),
    ("north", "b.jpg", ""),
    ("south", "a.jpg", "elk"),
    ("south", "b.jpg", "elk"),
]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("RelativePath,File,Species", "{},{},{}"),
        ("Directory,FileName,Species", "D:\\survey\\{},{},{}"),
        ("deployment_id,filename,common_name", "{},{},{}"),
        ("path,label", "/old/survey/{}/{},{}"),
    ],
)
def test_a_surveys_table_gives_each_camera_its_own_rows(read, header, row):
    table = "\n".join([header, *(row.format(*cells) for cells in SURVEY)])
    found = read(table, root="survey/north")
    assert plain(found) == {"a.jpg": "fox"}
    assert ["matches no photo" in problem for problem in found.problems] == [True, True]


def test_rival_folders_of_which_none_is_this_one_are_refused(read):
    with pytest.raises(InputError, match="another folder"):
        read("path,label\nnorth/a.jpg,fox\nsouth/a.jpg,\nsouth/b.jpg,owl", root="card")


def test_one_folder_of_another_name_is_this_one_unless_the_disk_shows_otherwise(read, tmp_path):
    table = "path,label\nsouth/a.jpg,fox"
    assert "'south' in the table's paths was taken to be this folder" in read(table, root="north").notes
    for camera in ("north", "south"):
        (tmp_path / camera).mkdir()
        (tmp_path / camera / "a.jpg").write_text("a copy")
    assert plain(read(table, root="north")) == {"a.jpg": "fox"}
    (tmp_path / "south/a.jpg").write_text("another picture")
    with pytest.raises(InputError, match="another folder"):
        read(table, root="north")


@pytest.mark.parametrize("given", ["media.csv", "observations.csv"])
def test_camtrap_dp_is_joined_by_file_and_by_event(read, tmp_path, given):
    (tmp_path / "media.csv").write_text(
        "mediaID,deploymentID,timestamp,filePath,fileName\n"
        "m1,d,2024-05-01T06:00:00+02:00,media/a.jpg,a.jpg\n"
        "m2,d,2024-05-01T06:00:01+02:00,https://example.org/77/file,b.jpg\n"
        "m3,d,2024-05-01T09:00:00+02:00,day 1/c (2).jpg,\n"
    )
    (tmp_path / "observations.csv").write_text(
        "observationID,deploymentID,mediaID,eventStart,eventEnd,observationType,scientificName\n"
        "o1,d,,2024-05-01T04:00:00Z,2024-05-01T04:00:05Z,animal,Vulpes vulpes\n"
        "o2,d,m1,2024-05-01T04:00:00Z,2024-05-01T04:00:00Z,blank,NA\n"
        "o3,e,,2024-05-01T07:00:00Z,2024-05-01T07:00:05Z,animal,Meles meles\n"
        "o4,d,,2024-05-01T07:00:00Z,2024-05-01T07:00:05Z,unclassified,\n"
    )
    assert plain(read(None, name=given)) == {"a.jpg": "blank", "b.jpg": "Vulpes vulpes"}
    (other,) = {"media.csv", "observations.csv"} - {given}
    (tmp_path / other).unlink()
    with pytest.raises(InputError, match=f"{other} must be beside it"):
        read(None, name=given)


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", ["Écureuil", "Hérisson"]),
        ("cp1252", ["Rådjur", "Älg"]),
        ("cp1252", ["Onça", "Tamanduá"]),
        ("cp1252", ["Grevy’s zebra", "Weißstorch"]),
        ("cp1250", ["Łoś", "Żubr"]),
        ("cp1250", ["Tchoř", "Zajíc polní"]),
        ("cp1251", ["Лисица", "Волк"]),
        ("cp1253", ["Αλεπού", "Λύκος"]),
        ("cp932", ["キツネ", "タヌキ"]),
        ("utf-8", ["🦊", "é"]),
    ],
)
def test_the_code_page_is_found_or_said_to_be_unsure(read, encoding, names):
    table = "path;label\r\n" + "x.jpg;\r\n" * 30_000 + "a.jpg;{}\r\nb.jpg;{}\r\n".format(*names)
    found = read(table.encode(encoding))
    assert list(plain(found).values()) == names or any("an unsure guess" in note for note in found.notes)
    assert any("read as" in note for note in found.notes) == (encoding != "utf-8")


def test_a_named_encoding_overrides_and_a_wrong_one_is_refused(read):
    table = "path,label\na.jpg,Gerät".encode("mac_roman")
    assert plain(read(table, encoding="mac_roman")) == {"a.jpg": "Gerät"}
    for wrong, message in (("utf-8", "not text in utf-8"), ("klingon", "not an encoding"), ("hex", "not an")):
        with pytest.raises(InputError, match=message):
            read(table, encoding=wrong)


@pytest.fixture
def workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in (
        ["Survey"],
        [],
        ["File", "Class"],
        ["a.jpg", 7],
        ["b.jpg", 7.0],
        ["c (2).jpg", "#N/A"],
        ["x", "y"],
    ):
        book.active.append(row)
    book.active["B4"].number_format = "000"
    book.active = book.create_sheet("Notes")
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_a_workbook_is_read_as_its_first_sheet(read, workbook):
    found = read(None, name=workbook.name)
    assert (plain(found), found.problems) == (
        {"a.jpg": "007", "b.jpg": "7"},
        ("line 7: 'x' matches no photo",),
    )


def test_a_workbook_past_a_limit_is_refused(read, workbook, monkeypatch):
    monkeypatch.setattr(workbooks, "MOST_SHEET_ROWS", 5)
    with pytest.raises(InputError, match="limit of 5 rows"):
        read(None, name=workbook.name)
    monkeypatch.setattr(workbooks, "MOST_ROW_BYTES", 20)
    with pytest.raises(InputError, match="a row beyond the limit"):
        read(None, name=workbook.name)
    monkeypatch.setattr(tables, "MOST_TABLE_BYTES", 1 << 20)
    with zipfile.ZipFile(workbook, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/more.xml", bytes(2 << 20))
    with pytest.raises(InputError, match="unpacks to more than the limit of 1 MB"):
        read(None, name=workbook.name)


def test_a_table_of_another_folder_gives_twenty_lines_and_a_count(read):
    rows = "".join(f"other{n}.jpg,owl\n" for n in range(3000))
    problems = read(f"path,label\n{rows}a.jpg,fox").problems
    assert (len(problems), problems[-1]) == (21, "2,980 more rows left out, 3,000 in all")
    with pytest.raises(InputError, match=r"'other0\.jpg' matches no photo; 3,000 rows left out"):
        read(f"path,label\n{rows}")


def test_one_odd_cell_among_ticks_costs_its_row_and_not_its_class(read):
    found = read("file,fox,owl\na.jpg,1e0,0\nb.jpg,0,2\nc (2).jpg,maybe,0")
    assert (plain(found), found.problems) == (
        FOX_OWL,
        ("line 4: 'maybe' under 'fox' is neither a tick nor empty",),
    )


def test_camtrap_dp_takes_peoples_rows_first_and_no_machines(read, tmp_path):
    names = "detected unclassified vague corrected machine".split()
    (tmp_path / "media.csv").write_text(
        "mediaID,deploymentID,timestamp,filePath\n"
        + "".join(f"{name},d,2024-05-01T06:0{n}:00Z,{name}.jpg\n" for n, name in enumerate(names))
    )
    (tmp_path / "observations.csv").write_text(
        "observationID,deploymentID,mediaID,eventID,eventStart,eventEnd,observationType,scientificName,"
        "classificationMethod\n"
        "1,d,,e1,2024-05-01T06:00:00Z,2024-05-01T06:03:00Z,animal,Vulpes vulpes,human\n"
        "2,d,detected,,,,animal,,machine\n"
        "3,d,unclassified,e1,,,unclassified,,\n"
        "4,d,vague,e1,,,animal,,human\n"
        "5,d,corrected,e1,,,animal,Canis lupus,machine\n"
        "6,d,corrected,e1,,,blank,,human\n"
        "7,d,machine,e2,,,animal,Sus scrofa,machine\n"
    )
    found = read(None, paths=[f"{name}.jpg" for name in names], name="media.csv")
    assert plain(found) == {f"{name}.jpg": "Vulpes vulpes" for name in names[:3]} | {"corrected.jpg": "blank"}
    assert found.problems == ("line 6: a machine's rows are no labels, 1 in all",)


def test_wildlife_insights_gives_only_what_people_identified(read):
    found = read(
        "filename,identified_by,is_blank,class,genus,species,common_name\n"
        "a.jpg,Computer vision,0,Mammalia,Sus,scrofa,Wild Boar\n"
        "a.jpg,A. Person,0,Mammalia,Vulpes,vulpes,Red Fox\n"
        "b.jpg,Computer Vision,1,,,,Blank\n"
        "c (2).jpg,,0,No CV Result,No CV Result,No CV Result,No CV Result\n"
    )
    assert plain(found) == {"a.jpg": "Red Fox"}
    assert "a machine's rows are no labels, 2 in all" in found.problems[0]
