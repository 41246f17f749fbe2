"""A dataset for YOLO, as Ultralytics lays it out: copies of the photos, their boxes, and `data.yaml`."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from milstudio.errors import InputError, PhotoError
from milstudio.export.delivery import delivery
from milstudio.export.ledger import Ledger, pixels_of
from milstudio.export.objects import CAUTION, annotate, object_classes
from milstudio.export.paths import prepare_folder
from milstudio.export.rows import Results, Row
from milstudio.export.tally import Tally
from milstudio.files import printable
from milstudio.media import encode_jpeg
from milstudio.models import Dataset, Likeness
from milstudio.project import Photo, flat_names
from milstudio.store import PhotoStore

USUAL_SPLIT = (80, 20)
_SIDES = ("train", "val")
_UNSURE = "unsure"  # a folder beside train and val, where no trainer looks
_DESCRIPTION = "data.yaml"
#: These are copied unchanged if they are upright. Trainers differ on other formats, on depth and on EXIF.
_AS_THEY_ARE = (".jpg", ".jpeg")
_QUALITY = 95


def export_yolo(
    results: Results, target: Path, *, overwrite: bool, split: Sequence[float] = USUAL_SPLIT
) -> Tally:
    """Write the photos and their boxes as a YOLO dataset, split into training and validation.

    With `overwrite`, an earlier export is replaced whole, since a mix of two splits would leak training
    photos into validation. A photo whose picture or boxes the user has edited keeps both where they are.
    """
    share = validation_share(split)
    prepare_folder(target, results.store.root, results.state)
    tally, numbers = Tally("photo"), {known: number for number, known in enumerate(object_classes(results))}
    names = "".join(f"  {n}: {_yaml_text(known.name)}\n" for known, n in numbers.items())
    ledger = Ledger(target, "yolo")
    _check_dataset(target, ledger, names, overwrite)
    edited = {entry.pixels for entry in ledger.edited.values() if entry.photo}
    earlier = {name: entry for name, entry in ledger.intact.items() if entry.pixels not in edited}
    rows = [row for row in results.rows if pixels_of(row.photo) not in edited]
    dataset = results.model.dataset  # a detector's finds do not rest on the photo's class
    held_out = _validation_photos(dataset, [r for r in rows if dataset.object_lesson or not r.unsure], share)
    stems, unsure = flat_names(results.state.own_photos()), 0
    with delivery(target, ledger, earlier, tally) as files:
        if _DESCRIPTION not in ledger.edited:
            sides = (
                f"train: images/train\nval: images/{_SIDES[bool(held_out)]}"  # a trainer refuses an empty one
            )
            files.put(_DESCRIPTION, f"# {CAUTION}\n{sides}\nnames:\n{names}".encode())
        for photo in annotate(results, rows, tally):
            record = photo.row.photo
            place = f"{_UNSURE if photo.unsure else _SIDES[record.id in held_out]}/{stems[record.id]}"
            boxes, picture = f"labels/{place}.txt", f"images/{place}.jpg"
            lines = [
                f"{numbers[known]} {one.x:.6f} {one.y:.6f} {one.width:.6f} {one.height:.6f}\n"
                for known, one in photo.objects
            ]
            try:
                if all(files.may_write(name, overwrite=False) for name in (boxes, picture)):
                    pixels = _picture(results.store, record)
                    # The boxes go first: a picture without them would pass for an empty one.
                    files.put(boxes, "".join(lines).encode(), record)
                    files.put(picture, pixels, record)
                    tally.written, unsure = tally.written + 1, unsure + photo.unsure
            except (OSError, PhotoError) as error:
                reason = error.reason if isinstance(error, PhotoError) else error.strerror
                tally.problems.append(f"{printable(record.path)}: {reason}")
    remarks = {
        f"{unsure:,} unsure, in images/{_UNSURE}": unsure,
        f"{len(edited):,} that you edited stayed": edited,
    }
    tally.remark = "; ".join(text for text, holds in remarks.items() if holds)
    return tally


def validation_share(split: Sequence[float]) -> float:
    """Check a split such as (80, 20), and return the fraction that goes to validation."""
    if len(split) != 2 or not (0 < split[0] < np.inf and 0 <= split[1] < np.inf):
        raise InputError("a split is the shares of training and validation, such as 80,20")
    return split[1] / sum(split)


def _validation_photos(dataset: Dataset, rows: Sequence[Row], share: float) -> set[int]:
    """Choose about that share of each class for validation, and return the photos' ids.

    Bursts and duplicates stay together, and some photos always remain for training.
    """
    indexed = [photo.id for photo in dataset.state.own_photos() if photo.id in dataset.frames]
    group_of = dict(zip(indexed, Likeness(dataset, indexed).groups().tolist(), strict=True))
    groups: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        groups[group_of.get(row.photo.id, -row.photo.id)].append(row)
    totals, members = Counter(row.classes for row in rows), list(groups.values())
    taken: Counter[object] = Counter()
    held_out = set()
    for place in np.random.default_rng(0).permutation(len(members)):
        counts = Counter(row.classes for row in members[place])
        # Taking it must bring its classes closer to their shares.
        gain = sum(n * (2 * (share * totals[key] - taken[key]) - n) for key, n in counts.items())
        if gain > 0 and all(taken[key] + n < totals[key] for key, n in counts.items()):
            taken.update(counts)
            held_out |= {row.photo.id for row in members[place]}
    if share and not held_out and len(members) > 1:  # a trainer refuses an empty side
        held_out = {row.photo.id for row in min(members, key=len)}
    return held_out


def _picture(store: PhotoStore, photo: Photo) -> bytes:
    """Return a photo as an upright JPEG: the file itself if it is one, and otherwise encoded anew."""
    original = store.root / photo.path
    as_it_is = original.suffix.lower() in _AS_THEY_ARE and photo.orientation == 1 and photo.moment is None
    if as_it_is and (data := original.read_bytes()).startswith(b"\xff\xd8"):  # a HEIC may be named so too
        return data
    return encode_jpeg(store.picture(photo, None), _QUALITY)


def _yaml_text(name: str) -> str:
    """In JSON's quotes, with the characters escaped that YAML does not allow as they are."""
    quoted = json.dumps(name, ensure_ascii=False)
    return re.sub("[\x7f-\x9f\u2028\u2029\ufffe\uffff]", lambda found: json.dumps(found[0])[1:-1], quoted)


def _check_dataset(target: Path, ledger: Ledger, names: str, overwrite: bool) -> None:
    """Refuse a dataset that is not ours, and one in which the user's boxes would change their class."""
    description = target / _DESCRIPTION
    boxes = {path.relative_to(target).as_posix() for path in target.glob("labels/*/*.txt")}
    if not (boxes or description.exists() or any(target.glob("images/*/*"))):
        return
    text = description.read_text("utf-8", "replace") if description.is_file() else ""
    recorded = _DESCRIPTION in ledger.intact or _DESCRIPTION in ledger.edited
    if not (recorded and text.startswith("# MIL Studio")) and (text or not ledger.intact):
        raise InputError(
            f"{target} holds a dataset that MIL Studio did not write or record; choose a new folder"
        )
    if not overwrite:
        raise InputError(f"{target} holds a dataset; choose a new folder or allow overwriting (--overwrite)")
    before = "".join(re.findall(r"(?m)^  \d+: .*\n", text))
    if _DESCRIPTION in ledger.edited and before != names:
        raise InputError(f"{description} was edited, and names other classes; choose a new folder")
    if boxes - ledger.intact.keys() and not names.startswith(before):
        raise InputError(
            f"{target} holds your own boxes, and the classes' numbers have changed; choose a new folder"
        )
