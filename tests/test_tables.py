"""Feature sets and learners are rows of their tables. No other code knows them by name."""

import ast
from pathlib import Path

import milstudio
from milstudio.features.sets import FEATURE_SETS
from milstudio.learners.table import LEARNERS

TABLES = {"features/sets.py", "learners/table.py"}


def test_no_name_of_a_feature_set_or_learner_stands_outside_its_table():
    root = Path(milstudio.__file__).parent
    names = FEATURE_SETS.keys() | {name for name, kind in LEARNERS.items() if kind.sorts_photos}
    found = {
        path.relative_to(root).as_posix()
        for path in root.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and node.value in names
    }
    assert found == TABLES
