"""Class names made safe for spreadsheets and for file systems."""

import re
from collections.abc import Iterable

from milstudio.files.text import comparable

#: Where a formula would start: in a cell, or in what follows a sign at which some spreadsheets divide cells.
_FORMULA = re.compile(r"""^(?='*[=+\-@\t\r])|(?<=[;\t\r\n])(?=['" ]*[=+\-@])""")
_GUARD = re.compile(f"(?:{_FORMULA.pattern})'")
_NEGATIVE = re.compile(r"-[1-9][0-9]*")
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def guard_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return text if _NEGATIVE.fullmatch(text) else _FORMULA.sub("'", text)


def unguard_cell(text: str) -> str:
    """Remove the apostrophes that `guard_cell` has put in."""
    return _GUARD.sub("", text)


def join_labels(names: Iterable[str]) -> str:
    """Join class names into one cell with bars between them. A bar within a name is escaped."""
    return "|".join(name.replace("\\", "\\\\").replace("|", "\\|") for name in names)


def split_labels(cell: str) -> list[str]:
    """Split a cell into class names at its bars, undoing `join_labels`."""
    names = (re.sub(r"\\([\\|])", r"\1", name).strip() for name in re.findall(r"(?:\\.|[^|])+", cell))
    return [name for name in names if name]


def listed_names(text: str) -> list[str]:
    """Return the distinct names in a typed or pasted list.

    Commas, semicolons, tabs and line breaks divide them. Quotes keep a name whole.
    """
    found = re.findall(r"""\s*(?:["“„]([^"“”]*)["“”]|([^,;，、\t\r\n\u2028\u2029]+))""", text)  # noqa: RUF001
    return list(dict.fromkeys(name for quoted, bare in found if (name := (quoted or bare).strip())))


def folder_names(names: Iterable[str]) -> dict[str, str]:
    """Map each name to a folder name that is valid on every system, and distinct even ignoring case."""
    names = list(names)
    folders: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(names, key=lambda name: _safe(name) != name):  # valid names keep theirs
        folder, copies = _safe(name), 1
        while comparable(folder) in taken:
            copies += 1
            folder = f"{_safe(name)} ({copies})"
        taken.add(comparable(folder))
        folders[name] = folder
    return folders


def _safe(name: str) -> str:
    safe = re.sub(
        r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$',
        "_",
        name.encode("utf-8", "replace")[:200].decode("utf-8", "ignore"),
    )
    return f"_{safe}" if not safe or _RESERVED.fullmatch(safe) else safe
