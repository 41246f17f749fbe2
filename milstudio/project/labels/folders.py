"""Take classes from the names of subfolders."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from milstudio.files import comparable, counted, printable
from milstudio.project.labels.found import FoundLabels
from milstudio.project.records import LONGEST_NAME

_SPLIT = re.compile(
    r"(.*[ _-])?(train(ing)?|val(id(ation)?)?|test(ing)?|dev|eval)([ _-]?(set|data|images|\d+))?"
)


def class_level(paths: Iterable[str]) -> int:
    """Return the depth of the class folders: 2 if they lie under `train`, `test` and the like, else 1."""
    inner = _subfolders(paths, 1)
    splits = all(_SPLIT.fullmatch(comparable(name)) for name in inner)
    return 2 if splits and len(set().union(*inner.values())) > 1 else 1


def class_folder(path: str, level: int) -> str | None:
    """Return the name of the folder at depth `level` in a photo's path, as a class name, or None."""
    name = "".join(path.split("/")[:-1][level - 1 : level])
    return printable(name)[:LONGEST_NAME] if comparable(name) else None


def folder_labels(paths: Collection[str], level: int, labelled: Collection[str] = ()) -> FoundLabels:
    """Label each photo at `paths` by its folder at depth `level`, unless it is `labelled` already."""
    wanted = [path for path in paths if path not in labelled]
    names: dict[str, tuple[str, ...]] = {p: (name,) for p in wanted if (name := class_folder(p, level))}
    notes = []
    inner = _subfolders(paths, level)
    uses = Counter(name for folders in inner.values() for name in folders)
    if len(repeated := sorted(name for name, count in uses.items() if count > max(1, len(inner) / 2))) > 1:
        some = ", ".join(map(printable, repeated[:5])) + ", …" * (len(repeated) > 5)
        notes.append(
            f"these folders repeat the subfolders {some}; "
            f"if those are the classes, choose class level {level + 1}"
        )
    if len(wanted) > len(names):
        notes.append(f"no label for {counted(len(wanted) - len(names), 'photo')} outside those folders")
    if len(paths) > len(wanted):
        notes.append(f"no change to {counted(len(paths) - len(wanted), 'photo')} with a label")
    return FoundLabels(names, f"classes from the subfolders at level {level}", tuple(notes))


def _subfolders(paths: Iterable[str], level: int) -> dict[str, set[str]]:
    """Return, for the name of each folder at depth `level`, the names of the folders directly in it."""
    inner: dict[str, set[str]] = defaultdict(set)
    for folder in {path.rpartition("/")[0] for path in paths} - {""}:
        if len(parts := folder.split("/")) >= level:
            inner[parts[level - 1]].update(parts[level : level + 1])
    return inner
