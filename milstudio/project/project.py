"""A project's folder: its database, the lock on it and its backups."""

import contextlib
import shutil
import tempfile
import threading
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from milstudio.errors import StorageError
from milstudio.files import PARTIAL_PREFIX, is_samples, replace_file
from milstudio.project.database import DamagedProjectError, Database, OtherProjectError
from milstudio.project.listing import Listing, scan
from milstudio.project.location import DATABASE, INSIDE, is_same_card, outside_project, project_folder
from milstudio.project.state import Change, State

BACKUPS = 5
_JOURNALS = (f"{DATABASE}-journal", f"{DATABASE}-wal")
_BACKUP_PATTERN = "backup-*.sqlite"


class Project:
    """A project opened for writing, and locked against other windows. Any thread may use it."""

    def __init__(self, photos: Path, folder: Path | None = None) -> None:
        self._photos, self.folder = photos.resolve(), folder or project_folder(photos)
        self._lock, self._turn = _acquire(self.folder), threading.Lock()
        try:
            self.is_new = not (self.folder / DATABASE).exists()
            if self.is_new and any(self.folder.glob(_BACKUP_PATTERN)):
                raise DamagedProjectError(f"{self.folder / DATABASE} is gone, but it has backups")
            if self.is_new:
                self._create(None if folder else photos)
            with contextlib.suppress(OSError):
                for leftover in self.folder.glob(f"{PARTIAL_PREFIX}*"):  # of a process that was killed
                    leftover.unlink()
            self._database = Database(self.folder / DATABASE)
        except BaseException:
            self._lock.release()
            raise

    @property
    def stamp(self) -> str:
        """A token that changes with every commit to the database."""
        return self._database.stamp

    def load(self) -> State:
        with self._turn:
            return self._database.load()

    def write(self, changes: Iterable[Change]) -> None:
        """Commit the changes together. After a failure, reopen the database and try once more."""
        changes = list(changes)
        with self._turn:
            try:
                self._database.write(changes)
            except StorageError:  # a drive that was unplugged and is back needs the file opened anew
                self._reopen()
                self._database.write(changes)

    def scan(self, state: State) -> Listing:
        """List the folder's photos. Raise `OtherProjectError` if another memory card is at its path."""
        listing = scan(self._photos)
        with self._turn:
            self._database.reopened().close()
        if self.folder.parent != self._photos and not is_same_card(self._photos, state, listing.files):
            raise OtherProjectError(self._photos)
        return listing

    def back_up(self) -> None:
        """Copy the database, and keep the newest few copies."""
        with self._turn, contextlib.closing(self._database.reopened()) as database:
            try:
                partial = self._partial()
                database.copy_to(partial)
                replace_file(partial, self.folder / f"backup-{_now()}.sqlite")
                for old in sorted(self.folder.glob(_BACKUP_PATTERN))[:-BACKUPS]:
                    old.unlink()
            except OSError as error:
                raise StorageError(f"cannot back up the project: {error}") from error

    def close(self) -> None:
        with self._turn:
            self._database.close()
            self._unlock()

    def _reopen(self) -> None:
        """Open the database again and retake the lock, which a drive forgets when it is unplugged."""
        reopened = self._database.reopened()
        try:
            self._unlock()
            self._lock = _acquire(self.folder)
        except StorageError:
            reopened.close()
            raise
        self._database.close()
        self._database = reopened

    def _unlock(self) -> None:
        with contextlib.suppress(OSError):
            self._lock.release()

    def _create(self, photos: Path | None) -> None:
        """Create the database file: a copy of the project inside `photos` if there is one, else empty.

        A copy is how a read-only folder's own project is carried on elsewhere.
        """
        partial = self._partial()
        try:
            if photos and (photos / INSIDE / DATABASE).is_file() and not is_samples(photos):
                _copy_journals(photos / INSIDE, self.folder)
                shutil.copyfile(photos / INSIDE / DATABASE, partial)
                self.is_new = False
            else:
                Database(partial, create=True).close()
            replace_file(partial, self.folder / DATABASE)
        except OSError as error:
            raise StorageError(f"cannot create a project in {self.folder}: {error.strerror}") from error

    def _partial(self) -> Path:
        """Return the path for a copy of the database in the making, and delete what was left there."""
        partial = self.folder / f"{PARTIAL_PREFIX}copy"
        for leftover in self.folder.glob(f"{partial.name}*"):
            leftover.unlink()
        return partial


def read_project(photos: Path) -> State | None:
    """Return the saved state of a folder's project, or None. It takes no lock and creates nothing."""
    for folder in (outside_project(photos), photos / INSIDE):
        if folder and (folder / DATABASE).exists():
            _refuse_links(folder)
            try:
                return _load(folder)
            except StorageError:
                if not any((folder / name).exists() for name in _JOURNALS):
                    raise
            # What a crash has left must be rolled back, which a read-only folder does not allow.
            with tempfile.TemporaryDirectory() as copy:
                _copy_journals(folder, Path(copy))
                shutil.copyfile(folder / DATABASE, Path(copy, DATABASE))
                return _load(Path(copy))
    return None


def _load(folder: Path) -> State:
    with contextlib.closing(Database(folder / DATABASE)) as database:
        return database.load()


def _copy_journals(source: Path, target: Path) -> None:
    """Copy SQLite's journals, without which a database that was being written is incomplete."""
    _refuse_links(source)
    for name in _JOURNALS:
        (target / name).unlink(missing_ok=True)
        if (source / name).exists():
            shutil.copyfile(source / name, target / name)


def newest_backup(photos: Path) -> Path | None:
    """Return the newest backup of a folder's project that loads without error, or None."""
    for backup in sorted(project_folder(photos).glob(_BACKUP_PATTERN), reverse=True):
        if backup.is_symlink():
            continue
        with contextlib.suppress(StorageError), contextlib.closing(Database(backup)) as database:
            database.load()
            return backup
    return None


def recover(photos: Path, backup: Path | None) -> Path:
    """Copy a damaged project file aside, put `backup` in its place, and return the copy's path.

    Without a backup, the folder is left to start a new project.
    """
    folder = project_folder(photos)
    aside, lock = folder / f"damaged-{_now()}.sqlite", _acquire(folder)
    try:
        partial = folder / f"{PARTIAL_PREFIX}copy"
        if backup:
            shutil.copyfile(backup, partial)
        for suffix in ("-journal", "-wal", "-shm"):  # left behind, they would be replayed into the backup
            with contextlib.suppress(FileNotFoundError):
                (folder / f"{DATABASE}{suffix}").replace(f"{aside}{suffix}")
        # Copied, not moved: a kill in between must not leave what looks like a folder without a project.
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(folder / DATABASE, aside)
        if backup:
            replace_file(partial, folder / DATABASE)
        else:
            (folder / DATABASE).unlink(missing_ok=True)
            for old in list(folder.glob(_BACKUP_PATTERN)):  # out of the new project's rotation
                old.replace(folder / f"kept-{old.name}")
    except OSError as error:
        raise StorageError(f"cannot restore the project in {folder}: {error.strerror}") from error
    finally:
        lock.release()
    return aside


def _acquire(folder: Path) -> FileLock:
    """Lock a project's folder, or raise `StorageError` if another window has it.

    The system releases the lock when its process dies, so a crash leaves no stale one.
    """
    lock = FileLock(folder / "lock", thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _refuse_links(folder)
        lock.acquire(timeout=0)
    except Timeout:
        raise StorageError("This folder is already open in another MIL Studio window.") from None
    except OSError as error:
        raise StorageError(f"cannot open the project in {folder}: {error.strerror}") from error
    return lock


def _refuse_links(folder: Path) -> None:
    """Refuse a folder with links or devices: in someone else's project they could steer our writes."""
    for path in (folder, *folder.iterdir()):
        if path.is_symlink() or (path.exists() and not (path.is_file() or path.is_dir())):
            raise StorageError(f"{path} is a link or a device; a project must consist of plain files")


def _now() -> str:
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")
