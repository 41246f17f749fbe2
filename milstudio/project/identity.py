"""Match the files in a folder to a project's photos, so that labels follow their photos.

A file with a known path, size and time is the known photo. Any other file starts as a new photo
without labels. A missing photo takes over a file that has been read and has the same pixels.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from milstudio.features import Spot
from milstudio.media import fingerprint_parts, reorient
from milstudio.project.listing import File
from milstudio.project.objects.records import Object, pack_outline, ring_area
from milstudio.project.records import Label, Photo
from milstudio.project.state import Change, State


def reconcile(state: State, files: Iterable[File], protected: Collection[int] = ()) -> Change:
    """Bring the project's photos in line with the `files` that are in its folder now.

    New files become photos. A photo whose file has gone is removed, or only marked as missing if it holds
    work such as a label, or is `protected` because undo still refers to it.
    """
    on_disk = sorted(
        (p for p in state.photos.values() if not p.borrowed), key=lambda p: p.missing_from is None
    )
    known = {(p.path, p.size, p.modified): p for p in on_disk}
    photos: dict[int, Photo | None] = {}
    found, next_id = set(), state.next_photo
    for file in files:
        if photo := known.get((file.path, file.size, file.modified)):
            found.add(photo.id)
            if photo.missing_from is not None:
                photos[photo.id] = replace(photo, missing_from=None)
        else:
            photos[next_id] = Photo(next_id, file.path, file.size, file.modified)
            next_id += 1
    for photo in on_disk:
        if photo.id not in found:
            if not _has_work(state, photo.id, protected):
                photos[photo.id] = None
            elif photo.missing_from is None:
                photos[photo.id] = replace(photo, missing_from=state.next_photo)
    return Change(photos=photos)


def record_identities(state: State, read: Iterable[Photo]) -> Change:
    """Record the digests and fingerprints of photos that have been read.

    A file that was swapped for another picture meanwhile becomes a new photo, and the old one is missing.
    """
    photos: dict[int, Photo | None] = {}
    next_id = state.next_photo
    for photo in read:
        known = state.photos.get(photo.id)
        if (
            known is None
            or known.digest == photo.digest
            or known.missing_from is not None
            or known.path != photo.path
        ):
            continue
        same_file = (known.size, known.modified) == (photo.size, photo.modified)
        if known.fingerprint is None and (same_file or not _has_work(state, known.id, ())):
            photos[photo.id] = photo
        elif not {*_prints(known)}.isdisjoint(_prints(photo)):
            photos[photo.id] = replace(photo, size=known.size, modified=known.modified)
        else:
            photos[photo.id] = replace(
                known, missing_from=next_id, modified=-1 if same_file else known.modified
            )
            photos[next_id] = replace(photo, id=next_id)
            next_id += 1
    return _with_turned_objects(state, photos)


def suspects(state: State) -> list[Photo]:
    """Return the unread files that may turn out to be missing photos, the likeliest first."""
    missing = [p for p in state.photos.values() if p.missing_from is not None]
    if not missing:
        return []
    paths, sizes = {p.path for p in missing}, {p.size for p in missing}
    since = min(p.missing_from or 0 for p in missing)
    unread = [p for p in state.own_photos() if p.digest is None and (p.id >= since or p.size in sizes)]
    return sorted(unread, key=lambda p: (p.path not in paths, p.size not in sizes))


def reunite(state: State, protected: Collection[int] = (), unreadable: Collection[int] = ()) -> Change:
    """Let each missing photo take over a file with its pixels: a new one, else a copy that was here before.

    A file that holds as much work as the missing photo keeps its own.
    """
    missing = [p for p in state.photos.values() if p.missing_from is not None]
    if not missing:
        return Change()
    since = min(p.missing_from or 0 for p in missing)
    wanted = {sign for p in missing for sign in (p.digest, p.fingerprint) if sign}
    by_sign: dict[object, list[Photo]] = defaultdict(list)
    unread: set[object] = set()
    for photo in state.own_photos():
        if photo.id >= since or photo.digest in wanted or photo.fingerprint in wanted:
            for sign in (photo.digest, *_prints(photo), (photo.size, photo.modified)):
                by_sign[sign].append(photo)
            if photo.digest is None and photo.id not in unreadable:
                unread |= {photo.path, photo.size}
    photos: dict[int, Photo | None] = {}
    labels: dict[int, tuple[Label, ...]] = {}
    for in_place in (True, False):  # of two copies, each keeps its own label
        for old in missing:
            if old.id in photos or old.path in unread:
                continue
            # A photo that was labelled and never read can only be known by its file.
            signs = (old.digest, *_prints(old)) if old.digest else ((old.size, old.modified),)
            first_new, may_copy = old.missing_from or 0, old.digest and old.size not in unread
            fitting = [
                new
                for sign in signs
                for new in by_sign.get(sign, ())
                if new.id not in photos
                and (new.id >= first_new or may_copy)
                and (new.path == old.path or not in_place)
                and _worth(state, new.id, protected) < _worth(state, old.id, protected)
            ]
            if fitting:
                new = min(fitting, key=lambda p: (p.id < first_new, _name(p) != _name(old)))
                gone = replace(new, missing_from=state.next_photo, modified=-1)
                photos[new.id] = gone if new.id in protected else None
                photos[old.id] = replace(new, id=old.id)
                labels |= {new.id: ()} if new.id in state.labels else {}
    return replace(_with_turned_objects(state, photos), labels=labels)


def _with_turned_objects(state: State, photos: dict[int, Photo | None]) -> Change:
    """Make a change of `photos` in which objects, checked areas and plots stay on their pixels.

    They must move when a viewer has turned a photo by changing its EXIF orientation.
    """
    objects, checked, turns = {}, {}, {}
    for key, after in photos.items():
        before = state.photos.get(key)
        if not (before and after and before.orientation and after.orientation):
            continue
        # Older projects hold the orientation 1 for a HEIC or TIFF that its decoder has turned.
        unmoved = len(_prints(after)) > 1 and _prints(before)[-1:] == _prints(after)[-1:]
        if before.orientation != after.orientation and not unmoved:
            turn = turns[key] = before.orientation, after.orientation
            if key in state.objects:
                objects[key] = tuple(_turned_object(one, *turn) for one in state.objects[key])
            if key in state.checked:
                checked[key] = tuple(_turned(area, *turn) for area in state.checked[key])
    change, sample = Change(photos=photos, objects=objects, checked=checked), state.sample
    if not (turns and sample.photos):
        return change
    drawn, known = (
        tuple(p._replace(area=_turned(p.area, *turns[p.photo])) if p.photo in turns else p for p in plots)
        for plots in (sample.drawn, sample.known)
    )
    return replace(change, sample=replace(sample, drawn=drawn, known=known))


def _turned(spot: Spot, old: int, new: int) -> Spot:
    swapped = (old >= 5) != (new >= 5)  # orientations 5 to 8 lie on their side
    return Spot(*reorient(spot.x, spot.y, old, new), *(spot[:1:-1] if swapped else spot[2:]))


def _turned_object(one: Object, old: int, new: int) -> Object:
    solids, holes = (
        [np.array([reorient(x, y, old, new) for x, y in r]) for r in one.rings if sign * ring_area(r) > 0]
        for sign in (1, -1)
    )
    return replace(one.at(_turned(one.spot, old, new)), outline=pack_outline(solids, holes))


def _prints(photo: Photo) -> list[str]:
    return fingerprint_parts(photo.fingerprint)


def _has_work(state: State, photo: int, protected: Collection[int]) -> bool:
    grouped = photo in state.bursts and state.bursts[photo].by_person
    surveyed = photo in state.survey.moved or photo in state.survey.counts
    return photo in state.labels or _is_corrected(state, photo) or photo in protected or grouped or surveyed


def _is_corrected(state: State, photo: int) -> bool:
    return photo in state.objects or photo in state.checked


def _worth(state: State, photo: int, protected: Collection[int]) -> int:
    """Rank the work in a photo: 2 for objects or a person's labels, 1 for any other work, 0 for none.

    A prediction that was accepted in bulk ranks 1.
    """
    personal = _is_corrected(state, photo) or (photo in state.labels and not state.is_accepted(photo))
    return personal + _has_work(state, photo, protected)


def _name(photo: Photo) -> str:
    return photo.path.rpartition("/")[2]
