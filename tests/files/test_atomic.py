import os
import shutil
import sys

import pytest

from milstudio.errors import Cancelled, StorageError
from milstudio.files.atomic import atomic_file, write_atomically
from tests.support.commands import python
from tests.support.photos import files_in

KILLED_WRITER = """
import os, pathlib, sys
from milstudio.files.atomic import atomic_file
with atomic_file(pathlib.Path(sys.argv[1])):
    os._exit(9)
"""


@pytest.mark.parametrize(
    ("fault", "seen"), [(Cancelled(), Cancelled), (OSError(28, "No space"), StorageError)]
)
def test_a_failed_write_leaves_the_old_file_only(tmp_path, fault, seen):
    (tmp_path / "a").write_bytes(b"old")
    with pytest.raises(seen), atomic_file(tmp_path / "a") as file:
        file.write(b"new")
        raise fault
    assert (files_in(tmp_path), (tmp_path / "a").read_bytes()) == ({"a"}, b"old")


@pytest.mark.skipif(sys.platform == "win32", reason="there it waits for a minute")
def test_the_next_write_clears_a_dead_writer_s_file_and_spares_a_live_one_s(tmp_path):
    folder = tmp_path / "out"
    python("-c", KILLED_WRITER, folder / "a")
    assert len(files_in(folder)) == 1
    with atomic_file(tmp_path / "live"):
        (live,) = tmp_path.glob(".*")
        shutil.copy(live, folder)
        write_atomically(folder / "b", b"whole")
    assert files_in(folder) == {"b", live.name}


@pytest.mark.skipif(sys.platform == "win32", reason="it has neither modes nor pipes")
def test_permissions_are_kept_and_only_plain_files_replaced(tmp_path):
    (tmp_path / "a").touch(0o600)
    write_atomically(tmp_path / "a", b"new")
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(StorageError, match="not a plain file"):
        write_atomically(tmp_path / "pipe", b"new")
