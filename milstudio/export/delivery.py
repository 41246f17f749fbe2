"""Put an export's files into a folder in place of the earlier export, as a whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from milstudio.errors import StorageError, system_reason
from milstudio.export.ledger import Entry, Ledger, digest_of, pixels_of
from milstudio.export.paths import inside
from milstudio.export.tally import Tally
from milstudio.files import atomic_file, comparable, partial_folder, printable, replace_file, same_file
from milstudio.project import Photo


class Delivery:
    """The files of one export into a folder. They wait in a hidden folder until all are written.

    A file's `name` is its path in the target folder, with forward slashes.
    """

    def __init__(self, target: Path, waiting: Path, earlier: Mapping[str, Entry], tally: Tally) -> None:
        self._target, self._waiting, self._earlier, self._tally = target, waiting, earlier, tally
        self._spellings = {comparable(name): name for name in earlier}
        self._batch = secrets.token_hex(4)
        self.new: dict[str, Entry] = {}
        self.kept: dict[str, Entry] = {}

    def path(self, name: str) -> Path:
        """Return where a file will lie in the target folder."""
        return inside(self._target, PurePosixPath(name))

    def is_taken(self, name: str) -> bool:
        """Return whether something that is not from the earlier export has this name."""
        path, twin = self.path(name), self._spellings.get(comparable(name))
        if name in self._earlier or not (path.exists() or path.is_symlink()):
            return False
        return not (twin and same_file(path, self.path(twin)))

    def may_write(self, name: str, overwrite: bool) -> bool:
        """Return whether the name is free or may be overwritten. If not, note a problem in the tally."""
        if self.is_taken(name) and not overwrite:
            self._tally.problems.append(f"{printable(str(self._target / name))} exists and was left as it is")
            return False
        return True

    def keep(self, name: str) -> None:
        """Keep a file of the earlier export as it is, which would otherwise be removed."""
        if name in self._earlier:
            self.kept[name] = self._earlier[name]._replace(batch=self._batch)

    @contextlib.contextmanager
    def file(self, name: str, photo: Photo | None = None, modified: int | None = None) -> Iterator[BinaryIO]:
        """Open a new file for writing, and record it as made from `photo`.

        `modified` sets the file's time, in nanoseconds.
        """
        path = self._waiting / name
        with atomic_file(path) as file:
            yield file
        if modified is not None:
            with contextlib.suppress(OSError):  # not every drive keeps times
                os.utime(path, ns=(modified, modified))
        status, source = path.stat(), (photo.path, pixels_of(photo)) if photo else ("", "")
        self.new[name] = Entry(
            name, status.st_size, status.st_mtime_ns, digest_of(path), *source, self._batch
        )

    def put(self, name: str, data: bytes, photo: Photo | None = None) -> None:
        """Write a new file that holds `data`, and record it as made from `photo`."""
        with self.file(name, photo) as file:
            file.write(data)

    def finish(self, ledger: Ledger) -> None:
        """Move the new files into place, remove the earlier ones that were not kept, and update the ledger.

        The ledger is written first too, with the files of both exports. So if the process is killed in
        between, the next export can mend the folder.
        """
        before = ledger.intact | ledger.edited
        ledger.write([*before.values(), *self.new.values()])
        placed = dict(self.kept)
        for name, entry in self.new.items():
            with self._noting_faults(name):
                (path := self.path(name)).parent.mkdir(parents=True, exist_ok=True)
                replace_file(self._waiting / name, path)
                placed[name] = entry
        spellings = {comparable(name): name for name in placed}
        for name in self._earlier.keys() - self.kept.keys() - self.new.keys():
            with self._noting_faults(name):
                twin = spellings.get(comparable(name))  # on a drive that ignores case, it is this very file
                if not (twin and same_file(self.path(name), self.path(twin))):
                    self._remove(name)
                del before[name]
        ledger.write((before | placed).values())

    def _remove(self, name: str) -> None:
        """Delete a file, and the folders that this leaves empty."""
        self.path(name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # at the first folder that is not empty
            for folder in PurePosixPath(name).parents[:-1]:
                self.path(str(folder)).rmdir()

    @contextlib.contextmanager
    def _noting_faults(self, name: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._tally.problems.append(f"{printable(name)}: {system_reason(error)}")


@contextlib.contextmanager
def delivery(target: Path, ledger: Ledger, earlier: Mapping[str, Entry], tally: Tally) -> Iterator[Delivery]:
    """Give the block a `Delivery`, and put its files in place when the block ends without an error.

    The `earlier` files that the block neither writes nor keeps are removed. If it had problems and wrote
    nothing, they all stay, and `StorageError` is raised.
    """
    with partial_folder(target) as waiting:
        files = Delivery(target, waiting, earlier, tally)
        yield files
        if earlier and tally.problems and not tally.written:
            raise StorageError(f"nothing could be written, so the earlier export stays ({tally.problems[0]})")
        files.finish(ledger)
