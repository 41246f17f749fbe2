"""What a cell of a label table says."""

import contextlib
import json
import re
from typing import Any

from milstudio.files import Row, comparable, split_labels, unguard_cell

# A failed formula, in English and as Excel translates #N/A, and Wildlife Insights' word for no answer.
_ERROR = re.compile(
    r"#(N/[ABD]|NV|I/T|Н/Д|PUUTTUU!|SAKNAS!|HIÁNYZIK|YOK|NENÍ_K_DISPOZICI|N/D!"  # noqa: RUF001
    r"|(REF|VALUE|NUM|NULL|DIV/0|SPILL|CALC)!|NAME\?)|<NA>|(?i:no cv result)"
)
_TICKS = frozenset("x y yes true t ja oui si sí wahr vrai + ✓ ✔ ✔️ √ ☑ ☒ ✅ ×".split())
_NO_TICKS = frozenset(["", *"n no false f nein non falsch faux - – ☐".split()])
_PYTHON_LIST = re.compile(r"\[('[^']*'(, ?'[^']*')*)\]")


def cell(row: Row, column: int | None) -> str:
    text = unguard_cell(row.cells[column]) if column is not None and column < len(row.cells) else ""
    return "" if _ERROR.fullmatch(text) else text


def header_key(header: str) -> str:
    return re.sub("[^a-z]", "", header.lower())


def tick(text: str) -> bool | None:
    """None for what is neither a tick nor the lack of one."""
    text = comparable(text)
    with contextlib.suppress(ValueError):
        return {1.0: True, 0.0: False, -1.0: False}.get(float(text.replace(",", ".")))
    return True if text in _TICKS else False if text in _NO_TICKS else None


def class_names(text: str, *, multi_label: bool) -> list[str]:
    """Labelling tools write lists, and Label Studio wraps them in JSON."""
    if listed := _PYTHON_LIST.fullmatch(text):
        return re.findall("'([^']*)'", listed[1])
    if text.startswith(('{"', '["', "[{", "[]")):
        try:
            return _named(json.loads(text))
        except (ValueError, RecursionError):
            pass
    return split_labels(text) if multi_label else [text] if text else []


def _named(value: Any) -> list[str]:
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [name for item in value for name in _named(item)]
    if isinstance(value, dict):
        for key, inner in value.items():
            if key == "taxonomy" and isinstance(inner, list):
                return [name for branch in inner for name in _named(branch)[-1:]]
            if key == "choices" or key.endswith("labels"):
                return _named(inner)
    raise ValueError("no names")
