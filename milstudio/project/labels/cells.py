"""What a cell of a label table says."""

import ast
import contextlib
import json
import re
from typing import Any

from milstudio.errors import InputError
from milstudio.files import Row, comparable, split_labels, unguard_cell

# A failed formula, in English and as Excel translates #N/A, and Wildlife Insights' word for no answer.
_ERROR = re.compile(
    r"#(N/[ABD]|NV|I/T|Н/Д|PUUTTUU!|SAKNAS!|HIÁNYZIK|YOK|NENÍ_K_DISPOZICI|N/D!"  # noqa: RUF001
    r"|(REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC)!|NAME\?)|<NA>|(?i:no cv result)"
)
_TICKS = frozenset("x y yes true t ja oui si sí wahr vrai + ✓ ✔ ✔️ √ ☑ ☒ ✅ ×".split())
_NO_TICKS = frozenset(["", *"n no false f nein non falsch faux - – ☐".split()])
_STRUCTURE = re.compile(r"""[\[{(]\s*["'\[{]|[\[{]\s*[\]}]$|\[[\d\s,]+\]$""")  # JSON, or as Python prints it
_LONGEST_PYTHON = 10_000  # characters


def cell(row: Row, column: int | None) -> str:
    """Return the text of a cell. It is empty for a missing column, or an error value such as #N/A."""
    text = unguard_cell(row.cells[column]) if column is not None and column < len(row.cells) else ""
    return "" if _ERROR.fullmatch(text) else text


def header_key(header: str) -> str:
    """Reduce a header to its letters a to z in lower case, so that "File Name" matches "file_name"."""
    return re.sub("[^a-z]", "", header.lower())


def tick(text: str) -> bool | None:
    """Read a cell as a tick: True for "x", "yes" or 1, False for "", "no" or 0, and None if unclear."""
    text = comparable(text)
    with contextlib.suppress(ValueError):
        return {1.0: True, 0.0: False, -1.0: False}.get(float(text.replace(",", ".")))
    return True if text in _TICKS else False if text in _NO_TICKS else None


def class_names(text: str, *, multi_label: bool) -> list[str]:
    """Return the class names in a cell. With `multi_label`, bars divide plain text into several.

    Lists are understood too, as labelling tools write them, and the JSON of Label Studio and Zooniverse.
    """
    if _STRUCTURE.match(text):
        for parse in (json.loads, ast.literal_eval)[: 1 + (len(text) <= _LONGEST_PYTHON)]:
            with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _named(parse(text))
        raise InputError(f"its cell holds JSON that is not understood: {text[:40]!r}")
    return split_labels(text) if multi_label else [text] if text else []


def _named(value: Any) -> list[str]:
    """Return the class names in a parsed list or JSON value, or raise `ValueError`."""
    if type(value) in (str, int):
        return [str(value)]
    if isinstance(value, list | tuple | set):
        tasks = [item for item in value if isinstance(item, dict) and "task" in item]
        if len(tasks) > 1:  # the answers to further questions name no class
            value = [task for task in tasks if "'choice':" in repr(task.get("value"))] or None
            return _named(value and [task["value"] for task in value])
        return [name for item in value for name in _named(item)]
    if isinstance(value, dict):
        for key, inner in value.items():
            if key == "taxonomy" and isinstance(inner, list):
                return [name for branch in inner for name in _named(branch)[-1:]]
            if (
                key in ("choice", "choices")
                or str(key).endswith("labels")
                or (key == "value" and "task" in value)
            ):
                return _named(inner)
    raise ValueError("no names")
