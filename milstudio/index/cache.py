"""The disposable store of thumbnails, regions and features."""

import contextlib
import logging
import sqlite3
import threading
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from milstudio.files import cache_folder, shipped

SAMPLE_FEATURES = "deep_features.zip"
_log = logging.getLogger(__name__)


class Cache:
    """Bytes by key, for any thread. It never raises: what cannot be read or kept is made again.

    The features that ship with the sample photos answer for keys that it does not hold.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._path = (folder or cache_folder()) / "cache.sqlite"
        self._lock = threading.Lock()
        self._sql: sqlite3.Connection | None = None
        self._samples: zipfile.ZipFile | None = None
        with contextlib.suppress(OSError, zipfile.BadZipFile):
            self._samples = zipfile.ZipFile(shipped("sample_images") / SAMPLE_FEATURES)

    def get(self, key: str) -> bytes | None:
        with self._guarded():
            row = (
                self._connection()
                .execute("SELECT checksum, value FROM entries WHERE key = ?", [key])
                .fetchone()
            )
            if row and isinstance(row[1], bytes) and row[0] == zlib.crc32(row[1]):
                return row[1]
        with self._lock, contextlib.suppress(KeyError, OSError, zipfile.BadZipFile):
            return self._samples.read(key) if self._samples else None
        return None

    def put(self, entries: Mapping[str, bytes]) -> None:
        rows = [(key, zlib.crc32(value), value) for key, value in entries.items()]
        with self._guarded(), self._connection() as sql:
            sql.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def close(self) -> None:
        with self._lock:
            self._disconnect()
            if self._samples:
                self._samples.close()
                self._samples = None

    def _connection(self) -> sqlite3.Connection:
        if self._sql is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._sql = sqlite3.connect(self._path, timeout=5, check_same_thread=False)
            self._sql.executescript(
                "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, checksum INTEGER, value BLOB);"
            )
        return self._sql

    def _disconnect(self) -> None:
        if self._sql is not None:
            with contextlib.suppress(sqlite3.Error):
                self._sql.close()
            self._sql = None

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.Error, OSError) as error:
                _log.debug("the cache at %s failed: %s", self._path, error)
                self._disconnect()
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in (
                    sqlite3.SQLITE_CORRUPT,
                    sqlite3.SQLITE_NOTADB,
                    sqlite3.SQLITE_ERROR,
                ):
                    for suffix in ("", "-wal", "-shm"):
                        with contextlib.suppress(OSError):
                            Path(f"{self._path}{suffix}").unlink()
