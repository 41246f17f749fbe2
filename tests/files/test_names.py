from hypothesis import given
from hypothesis import strategies as st

from milstudio.files.names import folder_names, guard_cell, join_labels, split_labels, unguard_cell

TRICKY = st.text("=+-@'\\|a1 ./", min_size=1, max_size=6)


@given(TRICKY)
def test_a_guarded_cell_is_no_formula_and_reads_back(text):
    assert unguard_cell(guard_cell(text)) == text
    assert guard_cell(text)[0] not in "=+-@" or text[1:].isdigit()


@given(st.lists(TRICKY.map(str.strip).filter(bool), max_size=4))
def test_several_labels_read_back(names):
    assert split_labels(join_labels(names)) == names


def test_folder_names_are_valid_everywhere_and_distinct():
    assert folder_names(["a/b", "a_b", "../up", "CON", "nul.txt", "dot.", "鹿"]) == {
        "a_b": "a_b",
        "a/b": "a_b (2)",
        "../up": "_._up",
        "CON": "_CON",
        "nul.txt": "_nul.txt",
        "dot.": "dot_",
        "鹿": "鹿",
    }
