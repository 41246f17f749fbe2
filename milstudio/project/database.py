"""The project file: one SQLite database."""

import contextlib
import functools
import hashlib
import json
import os
import secrets
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import starmap
from pathlib import Path
from types import NoneType
from typing import Any

from milstudio.errors import StorageError
from milstudio.files import legible
from milstudio.project.objects.records import (
    MOST_OBJECTS,
    Sample,
    checked_area,
    object_fields,
    read_object,
)
from milstudio.project.records import (
    LARGEST_ID,
    MOST_CLASSES,
    USUAL_CUTOFF,
    Label,
    Membership,
    Origin,
    Photo,
    PhotoClass,
    Settings,
)
from milstudio.project.state import Change, State
from milstudio.project.survey.records import Survey

FORMAT_VERSION = 9
_APPLICATION_ID = 0x4D494C53  # "MILS"
_FIRST_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = 1;
CREATE TABLE settings (json TEXT NOT NULL);
CREATE TABLE classes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, colour TEXT NOT NULL,
    key TEXT NOT NULL, is_none INTEGER NOT NULL);
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL, size INTEGER NOT NULL,
    modified INTEGER NOT NULL, digest TEXT, fingerprint TEXT, captured TEXT,
    missing_from INTEGER, borrowed INTEGER NOT NULL);
CREATE TABLE labels (
    photo INTEGER NOT NULL, class INTEGER NOT NULL, origin TEXT NOT NULL,
    PRIMARY KEY (photo, class)) WITHOUT ROWID;
CREATE TABLE marks (
    photo INTEGER NOT NULL, class INTEGER NOT NULL, x REAL NOT NULL, y REAL NOT NULL,
    present INTEGER NOT NULL);
CREATE INDEX marks_by_photo ON marks (photo);
CREATE TABLE thumbnails (photo INTEGER PRIMARY KEY, jpeg BLOB NOT NULL);
COMMIT;
"""
#: For each format version, the statements that upgrade the version before it.
#: Reading leaves a file as it is; the first write upgrades it.
_UPGRADES = {
    2: ["ALTER TABLE photos ADD COLUMN orientation INTEGER"],
    3: [
        "ALTER TABLE classes ADD COLUMN is_background INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE marks ADD COLUMN width REAL NOT NULL DEFAULT 0",
        "ALTER TABLE marks ADD COLUMN height REAL NOT NULL DEFAULT 0",
    ],
    4: [
        "ALTER TABLE classes ADD COLUMN description TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE labels ADD COLUMN confidence REAL",
    ],
    5: [
        "CREATE TABLE stamp (token TEXT NOT NULL)",
        "ALTER TABLE labels ADD COLUMN unsure INTEGER NOT NULL DEFAULT 0",
    ],
    6: [
        "CREATE TABLE bursts (photo INTEGER PRIMARY KEY, burst INTEGER NOT NULL, by_person INTEGER NOT NULL)"
    ],
    7: [
        "ALTER TABLE marks ADD COLUMN outline BLOB NOT NULL DEFAULT x''",
        "ALTER TABLE marks ADD COLUMN source TEXT NOT NULL DEFAULT 'drawn'",
        "ALTER TABLE classes ADD COLUMN cutoff REAL NOT NULL DEFAULT 0.5",
        "ALTER TABLE classes ADD COLUMN is_host INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE checked (photo INTEGER NOT NULL, x REAL, y REAL, width REAL, height REAL)",
        "CREATE INDEX checked_by_photo ON checked (photo)",
        "CREATE TABLE sample (json TEXT NOT NULL)",
    ],
    8: [
        "ALTER TABLE photos ADD COLUMN moment REAL",
        "ALTER TABLE photos ADD COLUMN length REAL",
        "ALTER TABLE photos ADD COLUMN sighting BLOB",
        "ALTER TABLE classes ADD COLUMN is_off INTEGER NOT NULL DEFAULT 0",
        "CREATE TABLE survey (json TEXT NOT NULL)",
    ],
    9: ["ALTER TABLE marks ADD COLUMN confidence REAL"],
}
_SURVEY_FROM = 8
_CHECKED_FROM = 7
_BURSTS_FROM = 6
_STAMPED_FROM = 5
_HEADER_BYTES = 100  # of an SQLite file: counters and modes, and no content
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_CONTENT_FAULTS = (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError)
_DRIVE_FAULTS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_READONLY,
)


class DamagedProjectError(StorageError):
    """The error for a file that is not a project, or is a damaged one."""


class OtherProjectError(StorageError):
    """The error for a project whose path no longer holds what was opened, as after a swap of cards."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"What is at {path} is not what was opened: it is another card, or was changed elsewhere. "
            "Nothing is written to it. Put back the card that you opened, or open the folder anew."
        )


class Database:
    """A connection to a project's SQLite file. One thread at a time may use it.

    Each commit leaves a random stamp, and the next commit demands it. So nothing is written by row id
    into another project, nor into a copy of this one that has gone its own way.

    It keeps SQLite's rollback journal: a write-ahead log needs memory shared between processes,
    which a network drive does not give. `synchronous = EXTRA` also syncs the journal's removal,
    so a commit survives a drive being pulled straight afterwards. macOS needs `fullfsync` for that.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        with self._errors("open"):
            if not create and not path.is_file():
                raise StorageError(f"cannot open {path}: it is gone. Put back its card or drive.")
            _check_journal(path)
            self._sql = sqlite3.connect(path, timeout=10, check_same_thread=False)
            try:
                self._sql.executescript(
                    "PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON;"
                    "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;"
                )
                if create:
                    self._sql.executescript(_FIRST_SCHEMA)
                self._check_format()
                self.stamp = self._read_stamp()
                self._tried = ""  # the stamp of a commit that failed, and may be on the drive all the same
            except BaseException:
                self._sql.close()
                raise

    def close(self) -> None:
        self._sql.close()

    def load(self) -> State:
        with self._errors("read"), self._sql:
            self._sql.execute("BEGIN")
            if self._sql.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise ValueError("it fails SQLite's own check")
            return self._read_state()

    def write(self, changes: Iterable[Change]) -> None:
        """Commit the changes together, or none of them."""
        with self._errors("save"), self._sql:
            self._sql.execute("PRAGMA journal_mode = DELETE")  # another program may have left it in WAL
            self._sql.execute("BEGIN IMMEDIATE")
            self._require(self._read_stamp())
            _upgrade(self._sql, FORMAT_VERSION)
            for change in changes:
                self._write(change)
            self._tried = secrets.token_hex(16)
            self._sql.execute("DELETE FROM stamp")
            self._sql.execute("INSERT INTO stamp VALUES (?)", [self._tried])
        self.stamp = self._tried

    def reopened(self) -> "Database":
        """Open the file at this path anew. Raise `OtherProjectError` if its stamp is not ours."""
        found = Database(self.path)
        try:
            self._require(found.stamp)
        except OtherProjectError:
            found.close()
            raise
        return found

    def copy_to(self, path: Path) -> None:
        with self._errors("back up"), contextlib.closing(sqlite3.connect(path)) as target:
            self._sql.backup(target)

    def _require(self, stamp: str) -> None:
        if stamp not in (self.stamp, self._tried):
            raise OtherProjectError(self.path.parent)
        self.stamp = stamp

    def _read_stamp(self) -> str:
        """Return the last commit's stamp. Older formats have none, so a hash of their content serves."""
        if self._sql.execute("PRAGMA user_version").fetchone()[0] < _STAMPED_FROM:
            return hashlib.sha256(self._sql.serialize()[_HEADER_BYTES:]).hexdigest()
        return str(self._sql.execute("SELECT max(token) FROM stamp").fetchone()[0])

    def _check_format(self) -> None:
        (kind,), (version,) = (
            self._sql.execute(f"PRAGMA {p}").fetchone() for p in ("application_id", "user_version")
        )
        if kind != _APPLICATION_ID or version < 1:
            raise ValueError("it is not a MIL Studio project")
        if version > FORMAT_VERSION:
            raise StorageError(
                f"{self.path} was saved by a newer MIL Studio (format {version}); please update"
            )
        # A view, trigger or constraint in someone else's file would run their SQL along with ours.
        if _layout(self._sql) != _expected_layout(version):
            raise ValueError("its tables are not those of a project")

    def _read_state(self) -> State:
        rows, state = self._sql.execute, State()
        for (saved,) in rows("SELECT json FROM settings"):
            state.settings = Settings.from_json(json.loads(saved))
        state.classes = {known.id: known for known in starmap(_read_class, rows("SELECT * FROM classes"))}
        if len(state.classes) > MOST_CLASSES:
            raise ValueError(f"it has more than the limit of {MOST_CLASSES} classes")
        if rows("SELECT count(*) FROM marks").fetchone()[0] > MOST_OBJECTS:
            raise ValueError(f"it has more than the limit of {MOST_OBJECTS:,} objects")
        state.photos = {photo.id: photo for photo in map(_read_photo, rows("SELECT * FROM photos"))}
        labels, objects = defaultdict(list), defaultdict(list)
        for photo, key, *rest in rows("SELECT * FROM labels ORDER BY photo, class"):
            labels[state.photos[photo].id].append(_read_label(state.classes[key].id, *rest))
        for photo, key, *rest in rows("SELECT * FROM marks ORDER BY rowid"):
            objects[state.photos[photo].id].append(read_object(state.classes[key].id, *rest))
        state.labels = {photo: tuple(entries) for photo, entries in labels.items()}
        state.objects = {photo: tuple(entries) for photo, entries in objects.items()}
        state.thumbnails = {
            state.photos[key].id: jpeg
            for key, jpeg in rows("SELECT photo, CAST(jpeg AS BLOB) FROM thumbnails")
        }
        if rows("PRAGMA user_version").fetchone()[0] >= _BURSTS_FROM:
            stored = (row for row in rows("SELECT * FROM bursts") if row[0] in state.photos)
            state.bursts = {
                photo: Membership(int(burst), bool(by_person)) for photo, burst, by_person in stored
            }
        if rows("PRAGMA user_version").fetchone()[0] >= _CHECKED_FROM:
            checked = defaultdict(list)
            for photo, *area in rows("SELECT * FROM checked ORDER BY rowid"):
                checked[state.photos[photo].id].append(checked_area(*area))
            state.checked = {photo: tuple(areas) for photo, areas in checked.items()}
            for (saved,) in rows("SELECT json FROM sample"):
                state.sample = Sample.from_json(saved)
        if rows("PRAGMA user_version").fetchone()[0] >= _SURVEY_FROM:
            for (saved,) in rows("SELECT json FROM survey"):
                state.survey = Survey.from_json(saved)
        last = dict(rows("SELECT name, seq FROM sqlite_sequence"))
        state.next_class = max(last.get("classes", 0), *state.classes, 0) + 1
        state.next_photo = max(last.get("photos", 0), *state.photos, 0) + 1
        if not all(isinstance(key, int) and key < LARGEST_ID for key in (state.next_class, state.next_photo)):
            raise ValueError("its ids are out of range")
        return state

    def _write(self, change: Change) -> None:
        if change.settings:
            self._sql.execute("DELETE FROM settings")
            self._sql.execute("INSERT INTO settings VALUES (?)", [json.dumps(change.settings.to_json())])
        for table, value in (("sample", change.sample), ("survey", change.survey)):
            if value:
                self._sql.execute(f"DELETE FROM {table}")
                self._sql.execute(f"INSERT INTO {table} VALUES (?)", [value.to_json()])
        classes = [astuple(c) for c in change.classes.values() if c]
        photos = [_photo_row(photo) for photo in change.photos.values() if photo]
        labels = [
            (p, label.class_id, label.origin.value, label.confidence, label.unsure)
            for p, entries in change.labels.items()
            for label in entries
        ]
        objects = [
            (p, *object_fields(one), one.confidence)
            for p, entries in change.objects.items()
            for one in entries
        ]
        checked = [(photo, *area) for photo, areas in change.checked.items() for area in areas]
        thumbnails = [(photo, jpeg) for photo, jpeg in change.thumbnails.items() if jpeg]
        self._replace("classes", "id", change.classes, classes)
        self._replace("photos", "id", change.photos, photos)
        self._replace("labels", "photo", change.labels, labels)
        self._replace("marks", "photo", change.objects, objects)
        self._replace("checked", "photo", change.checked, checked)
        self._replace("thumbnails", "photo", change.thumbnails, thumbnails)
        bursts = change.burst_entries
        self._replace("bursts", "photo", bursts, [(photo, *held) for photo, held in bursts.items() if held])

    def _replace(
        self, table: str, column: str, keys: Iterable[int], rows: Sequence[tuple[object, ...]]
    ) -> None:
        self._sql.executemany(f"DELETE FROM {table} WHERE {column} = ?", ((key,) for key in keys))
        if rows:
            self._sql.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    @contextlib.contextmanager
    def _errors(self, verb: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, *_CONTENT_FAULTS) as error:
            if verb in ("open", "read") and getattr(error, "sqlite_errorcode", 0) & 0xFF not in _DRIVE_FAULTS:
                raise DamagedProjectError(f"{self.path} is damaged: {error}") from error
            raise StorageError(f"cannot {verb} {self.path}: {error}") from error


def _read_class(
    key: int,
    name: str,
    colour: str,
    quick_key: str,
    none: int,
    background: int = 0,
    description: str = "",
    cutoff: float = USUAL_CUTOFF,
    host: int = 0,
    off: int = 0,
) -> PhotoClass:
    flags = bool(none), bool(background)
    return PhotoClass(
        key, legible(name), colour, quick_key, *flags, description, cutoff, bool(host), bool(off)
    )


def _read_label(class_id: int, origin: str, confidence: float | None = None, unsure: int = 0) -> Label:
    if confidence is not None and not 0 <= confidence <= 1:
        raise ValueError("a label's confidence is out of range")
    return Label(class_id, Origin(origin), confidence, bool(unsure))


def _photo_row(p: Photo) -> tuple[object, ...]:
    file = p.path.encode("utf-8", "surrogatepass"), p.size, p.modified
    facts = p.digest, p.fingerprint, p.captured, p.missing_from, p.borrowed
    return p.id, *file, *facts, p.orientation, p.moment, p.length, p.sighting


def _read_photo(row: tuple[Any, ...]) -> Photo:
    key, path, size, modified, digest, fingerprint, captured, missing_from, borrowed, *later = row
    path = path.decode("utf-8", "surrogatepass")
    typed = (
        type(size) is type(modified) is int
        and {type(missing_from), *map(type, later[:1])} <= {int, NoneType}
        and all(second is None or 0 <= second < 1e6 for second in later[1:3])
        and {*map(type, later[3:])} <= {bytes, NoneType}
        and {type(digest), type(fingerprint), type(captured)} <= {str, NoneType}
    )
    # A borrowed photo's path is only a name. With a digest, it is never looked for on disk.
    placed = digest is not None if borrowed else not {"", ".."} & set(path.split("/"))
    if not (typed and placed and key > 0):
        raise ValueError(f"photo {key} is not valid")
    facts = digest, fingerprint, captured, missing_from, bool(borrowed)
    return Photo(key, path, size, modified, *facts, *later)


def _upgrade(sql: sqlite3.Connection, goal: int) -> None:
    (current,) = sql.execute("PRAGMA user_version").fetchone()
    for version in range(current + 1, goal + 1):
        for statement in _UPGRADES[version]:
            sql.execute(statement)
        sql.execute(f"PRAGMA user_version = {version}")


def _layout(sql: sqlite3.Connection) -> set[tuple[str, str, str]]:
    found = sql.execute("SELECT type, name, sql FROM sqlite_master")
    return {row for row in found if not (row[0] == "table" and row[1] in ("sqlite_stat1", "sqlite_stat4"))}


@functools.cache
def _expected_layout(version: int) -> set[tuple[str, str, str]]:
    with contextlib.closing(sqlite3.connect(":memory:")) as sql:
        sql.executescript(_FIRST_SCHEMA)
        _upgrade(sql, version)
        return _layout(sql)


def _check_journal(path: Path) -> None:
    """Refuse a journal that names a super-journal: a file anywhere, which SQLite would read and delete."""
    with contextlib.suppress(OSError), Path(f"{path}-journal").open("rb") as journal:
        journal.seek(-len(_JOURNAL_MAGIC), os.SEEK_END)
        if journal.read() == _JOURNAL_MAGIC:
            raise ValueError("its journal belongs to another program")
