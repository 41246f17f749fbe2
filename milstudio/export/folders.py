"""Copies of the photos, in a folder for each class."""

import filecmp
import shutil
from collections import defaultdict
from pathlib import Path

from milstudio.export.delivery import delivery
from milstudio.export.ledger import Ledger
from milstudio.export.paths import prepare_folder
from milstudio.export.rows import Results
from milstudio.export.tally import Tally
from milstudio.files import counted, folder_names, printable
from milstudio.work import tracked

UNSURE_FOLDER = "_unsure"


def export_folders(results: Results, target: Path, *, overwrite: bool) -> Tally:
    """Copy each photo to `target/<class>/<path>`, and one without a sure class to `target/_unsure`."""
    root, state = results.store.root, results.state
    prepare_folder(target, root, state)
    names = [photo_class.name for photo_class in state.ordered_classes()]
    unsure = UNSURE_FOLDER
    while unsure in names:  # a class may have that very name
        unsure = f"_{unsure}"
    folders, tally = folder_names([*names, unsure]), Tally("photo")
    ledger = Ledger(target, "folders")
    earlier, last_copies = ledger.of_collection(state)
    by_photo: dict[str, list[str]] = defaultdict(list)
    for entry in earlier.values():
        by_photo[entry.photo].append(entry.name)
    with delivery(target, ledger, earlier, tally) as files:
        for row in tracked(results.rows):
            original = root / row.photo.path
            places = [unsure] if row.unsure or not row.classes else [known.name for known in row.classes]
            try:
                for name in (f"{folders[place]}/{row.photo.path}" for place in places):
                    if files.path(name).is_file() and filecmp.cmp(original, files.path(name), shallow=False):
                        files.keep(name)
                    elif files.may_write(name, overwrite):
                        modified = original.stat().st_mtime_ns
                        with original.open("rb") as file, files.file(name, row.photo, modified) as new:
                            shutil.copyfileobj(file, new)
                    else:
                        continue
                    tally.written += 1
            except OSError as error:  # other faults in writing are not of one file, and end the export
                tally.problems.append(f"{printable(row.photo.path)}: {error.strerror}")
                for name in by_photo[row.photo.path]:
                    files.keep(name)
    if last_copies:
        tally.remark = f"{counted(len(last_copies), 'earlier file')} stayed, since the originals are gone"
    return tally
