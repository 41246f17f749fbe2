"""A photo model as one file: its settings, classes and examples.

The learners are deterministic and quick to fit, so the file holds what they learn from and no
coefficients. With the pictures, a model can explain itself, learn on without its photos, and be
analysed again by another feature set or a later version.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from milstudio import learners
from milstudio.arrays import Array, Floats
from milstudio.errors import InputError
from milstudio.features import (
    SKETCH_SIDE,
    WORDS,
    Analysis,
    FeatureSettings,
    Parts,
    Regions,
    Spot,
    parts_from_bytes,
    parts_to_bytes,
    regions_from_bytes,
    regions_to_bytes,
    unpacked_size,
)
from milstudio.files import Archive, comparable, counted, legible, open_archive, printable, write_archive
from milstudio.models.dataset import SAMPLE
from milstudio.models.sorting.space import CollectionSpace
from milstudio.project import (
    MOST_CLASSES,
    MOST_OBJECTS,
    USUAL_CUTOFF,
    Object,
    PhotoClass,
    Settings,
    checked_area,
    is_text,
    object_fields,
    read_object,
)
from milstudio.store import borrowed_digest

FORMAT_VERSION = 7
MOST_SAVED_EXAMPLES = 10_000
_LARGEST_MEMBER = 200_000  # bytes
_LARGEST_VALUE = 1e3
_MOST_ATTENTION = 1e4  # one patch of 1,024 can have it all
_LARGEST_PICTURE = 100_000_000
_LARGEST_OBJECTS = 32 << 20  # bytes, of one example
_NO_PARTS = Parts(np.zeros((1, 1), np.uint8), np.zeros(1, np.uint8), np.zeros((1, 1), np.int8), np.ones(1))
_SPACE = ("centre", "mean", "projection", "references")
_KIND = "MIL Studio model"


@dataclass(frozen=True, eq=False)
class Example:
    """One photo as a model file holds it: its picture, its analysis, and what was said of it."""

    name: str
    picture: bytes  # JPEG
    analysis: Analysis
    classes: tuple[int, ...]  # empty for a photo that only carries objects, or is a guess for a name
    objects: tuple[Object, ...] = ()
    captured: str | None = None
    burst: int | None = None  # equal for the frames of one burst
    checked: tuple[Spot, ...] = ()
    evidence: Mapping[int, float] = field(default_factory=dict)  # of the dense detector, by class
    site: int | None = None  # equal for the photos of one site

    @classmethod
    def anonymous(cls, regions: Regions) -> "Example":
        """Make an example of a photo that was only guessed to show a class known by name.

        Nobody chose to pass that photo on, so the example holds nothing that shows or names it.
        """
        return cls(
            "",
            b"",
            Analysis(replace(regions, sketch=np.zeros_like(regions.sketch), sighting=None), _NO_PARTS),
            (),
        )

    def fits(self, settings: FeatureSettings) -> bool:
        """Return whether the analysis has the shape of today's, whichever version of the features made it."""
        return _fits(self.analysis.regions, settings) and (self.analysis.parts.superpixels is None) == (
            self.analysis.regions.cells is None
        )

    @property
    def digest(self) -> str:
        return borrowed_digest(self.picture or regions_to_bytes(self.analysis.regions))


@dataclass(frozen=True, eq=False)
class SavedModel:
    """The contents of a model file."""

    settings: Settings
    classes: tuple[PhotoClass, ...]
    examples: tuple[Example, ...]
    version: int  # of the feature set, when it analysed the examples
    with_strips: bool = False  # they were analysed before printed strips were ignored
    space: CollectionSpace | None = None  # without one, the examples stand for the collection
    # With words:
    texts: Mapping[str, Floats] = field(default_factory=dict)  # the embedding of each class's prompt
    sample: Floats | None = None  # embeddings that stand for the collection

    @property
    def pictures(self) -> int:
        """The number of examples that hold a picture."""
        return sum(bool(example.picture) for example in self.examples)

    @property
    def contents(self) -> str:
        """A note on the pictures in the file, for someone who is about to pass it on."""
        if not self.pictures:
            return "it holds no picture"
        return f"it holds {counted(self.pictures, 'picture')}, each with its file's name and time"


def write_model(path: Path, model: SavedModel) -> None:
    if (
        len(model.examples) > MOST_SAVED_EXAMPLES
        or sum(len(e.objects) for e in model.examples) > MOST_OBJECTS
    ):
        raise InputError(
            f"a model can hold at most {MOST_SAVED_EXAMPLES:,} examples and {MOST_OBJECTS:,} objects"
        )
    members: dict[str, bytes | Array] = {}
    if space := model.space:
        arrays = space.centre, space.whitening.mean, space.whitening.projection, space.whitening.references
        members |= {f"space/{name}.npy": array for name, array in zip(_SPACE, arrays, strict=True)}
    for place, example in enumerate(model.examples):
        members[f"{place}/regions"] = regions_to_bytes(example.analysis.regions)
        if example.objects or example.checked:
            rows = [(*row[:6], row[6].hex(), row[7]) for row in map(object_fields, example.objects)]
            members[f"{place}/objects.json"] = json.dumps([rows, example.checked]).encode()
        if example.picture:
            members[f"{place}/picture.jpg"] = example.picture
            members[f"{place}/parts"] = parts_to_bytes(example.analysis.parts)
    if model.settings.features.words:
        embeddings = [example.analysis.regions.embedding for example in model.examples]
        tables = {"examples": embeddings, "texts": list(model.texts.values()), "sample": model.sample}
        members |= {f"words/{name}": np.array(rows, "<f2").tobytes() for name, rows in tables.items()}
    examples = [
        {
            "name": e.name,
            "classes": e.classes,
            "captured": e.captured,
            "burst": e.burst,
            "evidence": list(e.evidence.items()),
            "site": e.site,
        }
        for e in model.examples
    ]
    manifest = {
        "format": _KIND,
        "version": FORMAT_VERSION,
        "algorithm": model.version,
        "settings": model.settings.to_json(),
        "classes": [asdict(photo_class) for photo_class in model.classes],
        "examples": examples,
        "texts": list(model.texts),
    }
    write_archive(path, manifest, members)


def read_model(path: Path) -> SavedModel:
    """Read a model file of this or an earlier format, checking its sizes and values."""
    with open_archive(path, _KIND) as archive:
        manifest = archive.manifest(_KIND, FORMAT_VERSION)
        settings = Settings.from_json(manifest["settings"])
        if len(manifest["classes"]) > MOST_CLASSES:
            raise ValueError(f"it has more than the limit of {MOST_CLASSES} classes")
        if len(manifest["examples"]) > MOST_SAVED_EXAMPLES:
            raise ValueError(f"it has more than the limit of {MOST_SAVED_EXAMPLES} examples")
        if archive.size_of("objects.json") > 4 * _LARGEST_OBJECTS:
            raise ValueError("its objects are beyond the limit")
        classes = {photo_class.id: photo_class for photo_class in map(_read_class, manifest["classes"])}
        current = manifest["algorithm"] == settings.features.feature_set.version
        picture = "thumbnail.jpg" if manifest["version"] == 1 else "picture.jpg"
        archive.count_inner(
            unpacked_size(archive.read(name, _LARGEST_MEMBER)) for name in archive.named("parts")
        )

        def example(place: int, saved: Any) -> Example:
            objects, checked = _read_objects(archive, place, saved, classes)
            anonymous = not (saved["name"] or saved["classes"] or objects or checked)
            regions = _read_regions(archive, place, settings, current or anonymous)
            if anonymous:
                return Example.anonymous(regions)
            return Example(
                printable(str(saved["name"])),
                archive.read(f"{place}/{picture}", _LARGEST_PICTURE),
                Analysis(regions, _read_parts(archive, place, regions, current)),
                tuple(sorted({classes[key].id for key in saved["classes"]})),
                objects,
                saved["captured"] if is_text(saved["captured"]) else None,
                int(saved.get("burst") or 0) or None,
                checked,
                {classes[key].id: _read_evidence(value) for key, value in saved.get("evidence", ())},
                int(saved.get("site") or 0) or None,
            )

        examples = tuple(starmap(example, enumerate(manifest["examples"])))
        if len({comparable(photo_class.name) for photo_class in classes.values()}) < len(manifest["classes"]):
            raise ValueError("two of its classes are the same")
        if sum(len(example.objects) for example in examples) > MOST_OBJECTS:
            raise ValueError(f"it has more than the limit of {MOST_OBJECTS:,} objects")
        counts = settings.counting and any(example.objects for example in examples)
        if (
            not counts
            and not any(
                known.background and known.id in e.classes for known in classes.values() for e in examples
            )
            and len(classes if settings.uses_names else {key for e in examples for key in e.classes}) < 2
        ):
            raise ValueError("it has no examples of two classes")
        if not settings.multi_label and any(len(example.classes) > 1 for example in examples):
            raise ValueError("an example has several labels")
        with_strips = (
            settings.features.margin is None and "find_strips" not in manifest["settings"]["features"]
        )
        model = SavedModel(
            settings, tuple(classes.values()), examples, int(manifest["algorithm"]), with_strips
        )
        if current and f"space/{_SPACE[0]}.npy" in archive:
            model = replace(model, space=_read_space(archive, settings))
        return _with_words(model, archive, manifest["texts"]) if settings.features.words else model


def _with_words(model: SavedModel, archive: Archive, prompts: list[Any]) -> SavedModel:
    def table(name: str, most: int) -> Floats:
        stored = archive.read(f"words/{name}", 2 * WORDS.width * most)
        rows = np.frombuffer(stored, "<f2").reshape(-1, WORDS.width)
        if not np.allclose(np.linalg.norm(rows.astype(float), axis=1), 1, atol=0.01):
            raise ValueError(f"the embeddings of its {name} are not valid")
        return rows

    examples = tuple(
        replace(example, analysis=example.analysis.with_embedding(row))
        for example, row in zip(model.examples, table("examples", len(model.examples)), strict=True)
    )
    texts = dict(zip(map(str, prompts), table("texts", MOST_CLASSES), strict=True))
    if not len(sample := table("sample", SAMPLE)):
        raise ValueError("it has no sample of its collection")
    return replace(model, examples=examples, texts=texts, sample=sample)


def _read_space(archive: Archive, settings: Settings) -> CollectionSpace:
    centre, *whitening = (archive.array(f"space/{name}.npy") for name in _SPACE)
    kind = settings.features.feature_set
    shaped = centre.shape == (len(kind.presets.context), kind.width) and centre.dtype == np.float32
    if not (shaped and all((np.abs(array) < _LARGEST_VALUE).all() for array in (centre, whitening[0]))):
        raise ValueError("its space is not valid")
    return CollectionSpace(centre, learners.Whitening(*whitening).checked(kind.width))


def _read_class(saved: Any) -> PhotoClass:
    flags = bool(saved["none"]), bool(saved.get("background"))
    return PhotoClass(
        saved["id"],
        legible(saved["name"]),
        saved["colour"],
        saved["key"],
        *flags,
        saved.get("description", ""),
        saved.get("cutoff", USUAL_CUTOFF),
        bool(saved.get("host")),
    )


def _read_objects(
    archive: Archive, place: int, saved: Any, classes: Mapping[int, PhotoClass]
) -> tuple[tuple[Object, ...], tuple[Spot, ...]]:
    """Read one example's objects and checked areas.

    Up to format 5, the manifest listed the objects as marks.
    """
    names = ("x", "y", "present", "width", "height")
    objects = [
        read_object(classes[mark["class_id"]].id, *(mark[name] for name in names if name in mark))
        for mark in saved.get("marks", ())
    ]
    name = f"{place}/objects.json"
    rows, checked = json.loads(archive.read(name, _LARGEST_OBJECTS)) if name in archive else ((), ())
    for key, x, y, present, width, height, outline, source in rows:
        objects.append(
            read_object(classes[key].id, x, y, present, width, height, bytes.fromhex(outline), source)
        )
    return tuple(objects), tuple(starmap(checked_area, checked))


def _read_evidence(value: float) -> float:
    if not abs(value) < _LARGEST_VALUE:
        raise ValueError("its detector's evidence is not valid")
    return float(value)


def _read_regions(archive: Archive, place: int, settings: Settings, current: bool) -> Regions:
    regions = regions_from_bytes(archive.read(f"{place}/regions", _LARGEST_MEMBER))
    feature_set, cells = settings.features.feature_set, regions.cells
    width = feature_set.width
    sized = regions.features.shape[1] == width and len(regions.sketch) == 3 * SKETCH_SIDE**2
    fits = not current or _fits(regions, settings.features)
    bounded = all((np.abs(array) < _LARGEST_VALUE).all() for array in regions.arrays) and (
        cells is None or (np.abs(cells.attention) < _MOST_ATTENTION).all()
    )
    weighted = (
        regions.importance.min() >= 0 and regions.importance.max() > 0 and regions.objectness.min() >= 0
    )
    if not (sized and fits and bounded and weighted):
        raise ValueError(f"the features of example {place} are not valid")
    return regions


def _fits(regions: Regions, settings: FeatureSettings) -> bool:
    kind, cells = settings.feature_set, regions.cells
    return (
        len(regions.views) == len(kind.presets.context) - 1
        and (cells is not None) == bool(kind.cells)
        and (cells is None or (2 * cells.codes.shape[1] == kind.width and cells.attention.min() >= 0))
    )


def _read_parts(archive: Archive, place: int, regions: Regions, current: bool) -> Parts:
    parts = parts_from_bytes(archive.read(f"{place}/parts", _LARGEST_MEMBER))
    count, width = regions.features.shape
    fits = not current or (parts.superpixels is None) == (regions.cells is None)
    covered = parts.codes.shape[1] == width and np.array_equal(np.unique(parts.region_of), np.arange(count))
    if not (fits and covered and (np.abs(parts.steps) < _LARGEST_VALUE).all()):
        raise ValueError(f"the features of example {place} are not valid")
    return parts
