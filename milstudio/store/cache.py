"""The disposable store of thumbnails, regions and features."""

import contextlib
import hashlib
import json
import logging
import os
import shutil
import sqlite3
import threading
import time
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from milstudio.errors import StorageError, system_reason
from milstudio.files import SAMPLE_FOLDERS, cache_folder, shipped
from milstudio.memory import free_disk

SAMPLE_FEATURES = "deep_features.zip"
USUAL_LIMIT = 20 << 30
_KEPT_SHARE = 0.9  # of the entries' room is left after trimming, so that one trimming lasts a while
_TABLE_SHARE = 0.3  # of the limit, for the instance tables; the entries have the rest
_VERSION = 2  # raise it to empty every cache
_TABLES = "instance-tables"
_MOST_UNNOTED = 4096  # uses of keys that are gathered in memory before they are written
_SCHEMA = """
PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB);
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
"""
_EMPTY = "DELETE FROM entries; DELETE FROM uses;"
_log = logging.getLogger(__name__)


class Cache:
    """A store of bytes by key, in an SQLite file. Any thread may use it.

    An entry that cannot be read or kept counts as missing, and the caller makes it again. Past its size
    limit, the cache drops what was used longest ago. Keys that it does not hold are looked up in the features
    that ship with the sample photos.
    """

    def __init__(self, folder: Path | None = None, warn: Callable[[str], object] = _log.warning) -> None:
        """Use the cache in `folder`. `warn` is called the first time that something cannot be kept."""
        self.folder = folder or cache_folder()
        self.fault: str | None = None  # why something could not be kept
        self._warn, self._insists = warn, False
        self._path = self.folder / "cache.sqlite"
        self._lock = threading.Lock()
        self._sql: sqlite3.Connection | None = None
        self._unnoted: dict[str, float] = {}  # when each key was used, until that is written
        self._opened, self._has_tables = time.time(), False
        self._samples: list[zipfile.ZipFile] = []
        for name in SAMPLE_FOLDERS:
            with contextlib.suppress(OSError, zipfile.BadZipFile):
                self._samples.append(zipfile.ZipFile(shipped(name) / SAMPLE_FEATURES))

    def get(self, key: str, *companions: str) -> bytes | None:
        """Return the value of a key, or None. The `companions` are keys that also count as just used."""
        with self._guarded():
            sql = self._connection()
            row = sql.execute("SELECT checksum, value FROM entries WHERE key = ?", [key]).fetchone()
            if row and isinstance(row[1], bytes) and row[0] == zlib.crc32(row[1]):
                self._use((key, *companions))
                return row[1]
        with self._lock:
            for archive in self._samples:
                with contextlib.suppress(KeyError, OSError, zipfile.BadZipFile):
                    return archive.read(key)
        return None

    def __contains__(self, key: str) -> bool:
        with self._guarded():
            return bool(self._connection().execute("SELECT 1 FROM entries WHERE key = ?", [key]).fetchone())
        return False

    def get_small(self, keys: Sequence[str]) -> dict[str, bytes]:
        """Return the values of those keys that the cache holds. This suits many short values.

        The query returns them all in one row, since fetching each row would release the GIL.
        """
        query = """SELECT json_group_array(json_array(key, checksum, hex(value))) FROM entries
            WHERE key IN (SELECT value FROM json_each(?))"""
        with self._guarded():
            rows = json.loads(self._connection().execute(query, [json.dumps(keys)]).fetchone()[0])
            values = ((key, checksum, bytes.fromhex(digits)) for key, checksum, digits in rows)
            found = {key: value for key, checksum, value in values if checksum == zlib.crc32(value)}
            self._use(found)
            return found
        return {}

    def put(self, entries: Mapping[str, bytes]) -> None:
        rows = [(key, zlib.crc32(value), value) for key, value in entries.items()]
        with self._guarded(keeping=True), self._connection() as sql:
            sql.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)
            self._unnoted.update(dict.fromkeys(entries, time.time()))
            self._note_uses(sql)
            self._trim(sql)

    def table_folder(self, name: str) -> Path:
        """Return the folder for the instance table of this name, and mark it as just used."""
        folder = self.folder / _TABLES / hashlib.sha256(name.encode()).hexdigest()[:32]
        with contextlib.suppress(OSError):
            os.utime(folder)
        self._has_tables = True
        return folder

    @contextlib.contextmanager
    def insisting(self) -> Iterator[None]:
        """Within this context, raise `StorageError` instead of warning if something cannot be kept."""
        self._insists = True
        try:
            yield
        finally:
            self._insists = False

    def usage(self) -> tuple[int, int]:
        """Return the bytes that the cache holds, including the instance tables, and its limit."""
        with self._guarded():
            return _size(self._connection()) + sum(self._tables().values()), _limit(self._connection())
        return 0, USUAL_LIMIT

    def room(self) -> int:
        """Return the bytes that the entries may take, given the limit and the drive's free space."""
        used, limit = self.usage()
        free = free_disk(self.folder)
        return int(min((1 - _TABLE_SHARE) * limit, used + free))

    def set_limit(self, limit: int) -> None:
        """Set the size limit in bytes, and trim the cache to it.

        The limit is stored in the file, in whole megabytes, and so holds for every program that shares it.
        """
        with self._guarded(keeping=True), self._connection() as sql:
            sql.execute(f"PRAGMA user_version = {max(limit >> 20, 1)}")
            self._opened = time.time()
            self._note_uses(sql)
            self._trim(sql)
            self._trim_tables(_TABLE_SHARE * _limit(sql))

    def clear(self) -> None:
        with self._guarded(keeping=True):
            self._unnoted.clear()
            self._trim_tables(-1)
            self._connection().executescript(f"{_EMPTY} VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")

    def close(self) -> None:
        with self._guarded():
            if self._sql and self._unnoted:
                with self._sql:
                    self._note_uses(self._sql)
            if self._has_tables:
                self._trim_tables(_TABLE_SHARE * _limit(self._connection()))
        with self._lock:
            self._disconnect()
            while self._samples:
                self._samples.pop().close()

    def _use(self, keys: Iterable[str]) -> None:
        self._unnoted.update(dict.fromkeys(keys, time.time()))
        if len(self._unnoted) > _MOST_UNNOTED:
            with contextlib.suppress(sqlite3.Error), self._connection() as sql:
                self._note_uses(sql)

    def _note_uses(self, sql: sqlite3.Connection) -> None:
        uses, self._unnoted = self._unnoted, {}
        sql.executemany("INSERT OR REPLACE INTO uses VALUES (?, ?)", uses.items())

    def _trim(self, sql: sqlite3.Connection) -> None:
        if _size(sql) <= (room := (1 - _TABLE_SHARE) * (limit := _limit(sql))):
            return
        oldest = "SELECT key, ifnull(time, 0) FROM entries LEFT JOIN uses USING (key) ORDER BY 2"
        for key, used in sql.execute(oldest).fetchall():
            if _size(sql) <= _KEPT_SHARE * room:
                break
            sql.execute("DELETE FROM entries WHERE key = ?", [key])
            sql.execute("DELETE FROM uses WHERE key = ?", [key])
            if used > self._opened:
                self._fail(f"they pass its limit of {limit / 2**30:.3g} GB")

    def _tables(self) -> dict[Path, int]:
        """Return the size of each instance table's folder, the one that was used longest ago first."""
        sizes = {}
        for folder in (self.folder / _TABLES).glob("[0-9a-f]" * 32):
            with contextlib.suppress(OSError):  # another program has just dropped it
                sizes[folder.stat().st_mtime, folder] = sum(file.stat().st_size for file in folder.rglob("*"))
        return {folder: sizes[used, folder] for used, folder in sorted(sizes)}

    def _trim_tables(self, room: float) -> None:
        """Delete the tables that were used longest ago, until the rest fit into `room` bytes.

        A program that has a deleted table open can still read it.
        """
        total = sum((tables := self._tables()).values())
        for folder, size in tables.items():
            if total > room:
                shutil.rmtree(folder, ignore_errors=True)
                total -= size

    def _fail(self, reason: str) -> None:
        fault = f"the cache in {self.folder} cannot keep these photos' features: {reason}"
        if self._insists:
            raise StorageError(fault)
        if self.fault is None:
            self.fault = fault
            self._warn(fault)

    def _connection(self) -> sqlite3.Connection:
        if self._sql is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._sql = sqlite3.connect(self._path, timeout=5, check_same_thread=False)
            self._sql.executescript(_SCHEMA)
            if _pragma(self._sql, "application_id") != _VERSION:
                self._sql.executescript(f"{_EMPTY} PRAGMA application_id = {_VERSION};")
        return self._sql

    def _disconnect(self) -> None:
        if self._sql is not None:
            with contextlib.suppress(sqlite3.Error):
                self._sql.close()
            self._sql = None

    @contextlib.contextmanager
    def _guarded(self, *, keeping: bool = False) -> Iterator[None]:
        """Hold the lock, and swallow database and file errors. A corrupt database is deleted.

        If the block is `keeping` something, any other failure is reported.
        """
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                _log.debug("the cache at %s failed: %s", self._path, error)
                self._disconnect()
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                    with contextlib.suppress(OSError):
                        for suffix in ("", "-wal", "-shm"):
                            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
                        return
                if keeping:
                    self._fail(system_reason(error) if isinstance(error, OSError) else str(error))


def _size(sql: sqlite3.Connection) -> int:
    pages, free, size = (_pragma(sql, name) for name in ("page_count", "freelist_count", "page_size"))
    return (pages - free) * size


def _limit(sql: sqlite3.Connection) -> int:
    return _pragma(sql, "user_version") << 20 or USUAL_LIMIT


def _pragma(sql: sqlite3.Connection, name: str) -> int:
    return int(sql.execute(f"PRAGMA {name}").fetchone()[0])
