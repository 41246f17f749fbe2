"""Saliency maps of many photos, as `<class>/<path>.png`."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from milstudio.arrays import Pixels
from milstudio.errors import InputError, PhotoError
from milstudio.export.delivery import delivery
from milstudio.export.ledger import Ledger
from milstudio.export.paths import prepare_folder
from milstudio.export.rows import Results
from milstudio.export.tally import Tally
from milstudio.files import folder_names, printable
from milstudio.project import Photo, PhotoClass
from milstudio.work import stage, tracked


def export_masks(results: Results, target: Path, *, overwrite: bool) -> Tally:
    """Write each photo's saliency map for its own class or classes, at the photo's full size.

    The photos are those of the model's own project.
    """
    model, store = results.model, results.store
    if not model.class_ids:
        raise InputError("masks need at least one labelled photo")
    wanted = {
        row.photo: classes
        for row in results.rows
        if (
            classes := [
                c
                for c in row.classes
                if c.id in model.class_ids and (model.dataset.only_background or not c.solitary)
            ]
        )
    }

    def draw(photo: Photo) -> Iterator[tuple[PhotoClass, Pixels, str]]:
        maps, size = model.maps(model.dataset.analysis(photo.id), photo.id), store.size(photo)
        return (
            (photo_class, maps.draw(photo_class.id, size), maps.credit(photo_class.id))
            for photo_class in wanted[photo]
        )

    return _write_maps(results, target, "masks", list(wanted), draw, overwrite)


def export_saliency(results: Results, target: Path) -> Tally:
    """Write each photo's small saliency map for every class of the model but the background.

    The photos are those of another folder, as `Results.of_others` gives them.
    """
    model = results.model

    def draw(photo: Photo) -> Iterator[tuple[PhotoClass, Pixels, str]]:
        maps = model.maps(results.photos_dataset.analysis(photo.id))
        return (
            (model.dataset.state.classes[key], maps.draw(key), maps.credit(key))
            for key in model.class_ids
            if key in maps
        )

    return _write_maps(results, target, "saliency", [row.photo for row in results.rows], draw, overwrite=True)


def _write_maps(
    results: Results,
    target: Path,
    kind: str,
    photos: Sequence[Photo],
    draw: Callable[[Photo], Iterable[tuple[PhotoClass, Pixels, str]]],
    overwrite: bool,
) -> Tally:
    """Write the maps of `photos` in place of the earlier export of this `kind`.

    `draw` gives a photo's maps, each as its class, its pixels (height, width) and the name of what drew it.
    """
    prepare_folder(target, results.store.root, results.state)
    classes = results.model.dataset.state.ordered_classes()
    folders, tally = (
        folder_names(results.model.map_name(photo_class.id) for photo_class in classes),
        Tally("map"),
    )
    with stage(0, 0):
        results.model.learn_maps()
    ledger, unsure = Ledger(target, kind), {row.photo.id for row in results.rows if row.unsure}
    of_present, of_lost = ledger.of_collection(results.state)
    with delivery(target, ledger, of_present | of_lost, tally) as files:
        for photo in tracked(photos):
            try:
                for photo_class, values, credit in draw(photo):
                    if files.may_write(
                        name := f"{folders[results.model.map_name(photo_class.id)]}/{photo.path}.png",
                        overwrite,
                    ):
                        files.put(name, _png(values, credit, unsure=photo.id in unsure), photo)
                        tally.written += 1
            except PhotoError as error:
                tally.problems.append(f"{printable(photo.path)}: {error.reason}")
            except OSError as error:  # such as a name that is too long with ".png"
                tally.problems.append(f"{printable(photo.path)}: {error.strerror}")
    return tally


def _png(pixels: Pixels, credit: str, *, unsure: bool) -> bytes:
    buffer, texts = io.BytesIO(), PngInfo()
    texts.add_text("unsure", "yes" if unsure else "no")
    texts.add_text("drawn by", credit)
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=3, pnginfo=texts)
    return buffer.getvalue()
