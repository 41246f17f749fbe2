"""Read Zooniverse's export, which has a row for each volunteer's answer, with photos and answer as JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from milstudio.errors import InputError
from milstudio.files import Row
from milstudio.project.labels.cells import cell, class_names, header_key
from milstudio.project.labels.path_matching import Finder
from milstudio.work import checkpoint

_COLUMNS = ("annotations", "subjectdata", "subjectids")


def is_export(header: Row) -> bool:
    """Return whether a table with this header is Zooniverse's export of classifications."""
    return set(_COLUMNS) <= set(map(header_key, header.cells))


def voted_rows(rows: Iterable[Row], finder: Finder, table: str) -> Iterator[Row]:
    """Turn the volunteers' answers into a table of photos and classes, by majority vote.

    It yields a header, then a row for each photo and each class that over half of its subject's answers name.
    A subject is the photos that Zooniverse shows together.
    """
    rows = iter(rows)
    columns = [*map([*map(header_key, next(rows).cells)].index, _COLUMNS)]
    answers: dict[str, list[list[str]]] = defaultdict(list)
    first: dict[str, tuple[int, list[str]]] = {}
    for row in rows:
        checkpoint()
        said, about, subject = (cell(row, column) for column in columns)
        try:
            answers[subject].append(class_names(said, multi_label=False))
            if subject not in first:
                texts = [
                    v
                    for facts in json.loads(about or "{}").values()
                    for v in facts.values()
                    if isinstance(v, str)
                ]
                first[subject] = (
                    row.line,
                    [text for text in texts if "." in text and finder.find(text).photos] or [subject],
                )
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(
                f"{table}, line {row.line}: its cells hold JSON that is not understood"
            ) from error
    yield Row(1, ["subject_data", "annotations"])
    for subject, (line, photos) in first.items():
        votes = Counter(name for names in answers[subject] for name in set(names))
        for name in sorted(name for name, count in votes.items() if 2 * count > len(answers[subject])):
            yield from (Row(line, [photo, name]) for photo in photos)
