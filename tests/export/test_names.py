"""Names of classes and files stay text in what is exported."""

import csv
import random

import pytest

from milstudio import Collection
from milstudio.errors import InputError
from milstudio.files import guard_cell, unguard_cell
from milstudio.project import State, edits
from tests.support.commands import run
from tests.support.photos import collection


@pytest.mark.parametrize("name", ["a\x00b", "a\x07", "\x1b[1m", "a\x7f", "a\x90b", "a\uffff"])
def test_a_control_character_is_refused_in_a_name(tmp_path, name):
    with pytest.raises(InputError, match="control character"):
        edits.add_class(State(), name)
    collection(tmp_path / "photos", ["red"], each=1)
    (photo,) = (tmp_path / "photos").rglob("*.*")
    with pytest.raises(InputError, match="control character"):
        Collection(tmp_path / "photos", {f"red/{photo.name}": name}, features="classic")


def test_no_formula_starts_where_a_semicolon_divides_cells(tmp_path):
    photos, table = tmp_path / "photos", tmp_path / "out.csv"
    collection(photos, ["red", "blue"], each=3)
    (photos / "red").rename(photos / "a;=1+1")
    run("export", photos, "--features", "classic", "--csv", table)
    lines = table.read_text().splitlines()
    assert sum('"a;' in line for line in lines) == 3
    for delimiter in ",;\t":
        assert not any(cell.startswith("=") for row in csv.reader(lines, delimiter=delimiter) for cell in row)
    assert set(Collection(photos, table, features="classic").labels.values()) == {"a;=1+1", "blue"}


def test_any_guarded_text_comes_back_as_it_was():
    dice = random.Random(0)
    for _ in range(5000):
        text = "".join(dice.choices("a1;=-@+'\" \t\n\r", k=dice.randint(0, 6)))
        assert unguard_cell(guard_cell(text)) == text


def test_a_class_keeps_the_zeros_that_a_spreadsheet_dropped(tmp_path):
    collection(tmp_path / "photos", ["red"], each=1)
    (tmp_path / "t.csv").write_text("path,label,source,score:007,score:owl\nred/0,7,person,0.9,0.1\n")
    assert [*Collection(tmp_path / "photos", tmp_path / "t.csv").labels.values()] == ["007"]
