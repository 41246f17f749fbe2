"""Move what was learned between a project and a model file."""

from dataclasses import dataclass, replace
from pathlib import Path

from milstudio.errors import InputError
from milstudio.features.regions import Analysis
from milstudio.index.store import PhotoStore, analysis_entries, borrowed_digest
from milstudio.models.dataset import Dataset
from milstudio.models.model_file import Example, SavedModel, read_model, write_model
from milstudio.models.predictions import FEWEST_CLASSES
from milstudio.project import edits
from milstudio.project.records import Label, Origin, Photo
from milstudio.project.scan import printable
from milstudio.project.state import Change, State
from milstudio.work import stage, tracked


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model as a project of borrowed photos."""

    dataset: Dataset
    analyses: dict[int, Analysis]


def save_model(path: Path, dataset: Dataset, store: PhotoStore) -> None:
    if len(dataset.class_ids) < FEWEST_CLASSES:
        raise InputError("a model needs labelled photos of at least two classes")
    state, taught = dataset.state, set(dataset.class_ids)
    photos = [
        *dataset.examples,
        *(key for key in state.marks if key in dataset.regions and key not in dataset.examples),
    ]
    with stage(0.0, 0.7):
        examples = tuple(
            Example(
                printable(photo.path),
                store.thumbnail_jpeg(photo),
                store.analysis(photo, dataset.settings.features),
                dataset.examples.get(photo.id, ()),
                tuple(mark for mark in state.marks.get(photo.id, ()) if mark.class_id in taught),
                photo.captured,
            )
            for photo in tracked([state.photos[key] for key in photos])
        )
    with stage(0.7, 1.0):
        write_model(
            path,
            SavedModel(dataset.settings, tuple(state.classes[key] for key in dataset.class_ids), examples),
        )


def load_model(path: Path, store: PhotoStore) -> LoadedModel:
    """Examples that another version of the features analysed are analysed anew from their thumbnails."""
    saved = read_model(path)
    state = State(saved.settings)
    state.apply(Change(classes={one.id: one for one in saved.classes}))
    for key, example in enumerate(saved.examples, 1):
        photo = Photo(
            key,
            example.name,
            0,
            0,
            borrowed_digest(example.thumbnail),
            captured=example.captured,
            borrowed=True,
        )
        labels = tuple(Label(class_id, Origin.MODEL) for class_id in example.classes)
        state.apply(
            Change(
                photos={key: photo},
                labels={key: labels},
                marks={key: example.marks},
                thumbnails={key: example.thumbnail},
            )
        )
    store.add_thumbnails(state)
    analyses = {
        key: example.analysis or store.analysis(state.photos[key], saved.settings.features)
        for key, example in enumerate(saved.examples, 1)
    }
    return LoadedModel(Dataset(state, {key: own.regions for key, own in analyses.items()}), analyses)


def cache_examples(model: LoadedModel, store: PhotoStore) -> None:
    """Spare a project that borrows the examples from analysing their thumbnails."""
    for key, analysis in tracked(model.analyses.items()):
        store.cache.put(
            analysis_entries(
                str(model.dataset.state.photos[key].digest), model.dataset.settings.features, analysis
            )
        )


def borrow(state: State, model: LoadedModel) -> Change:
    """Add a model's classes and examples to a project. One without labels takes its settings too."""
    theirs = model.dataset.state
    trial = State(classes=dict(state.classes), next_class=state.next_class)
    ids = {}
    for one in theirs.ordered_classes():
        if (twin := edits.find_class(trial, one.name)) is None:
            (twin,) = filter(None, edits.add_class(trial, one.name).classes.values())
            if all(one.colour != other.colour for other in trial.classes.values()):
                twin = replace(twin, colour=one.colour)
            trial.apply(Change(classes={twin.id: twin}))
        ids[one.id] = twin.id
    present = {photo.digest: photo.id for photo in state.photos.values() if photo.borrowed}
    keys = {
        p.id: present.get(p.digest, state.next_photo + place)
        for place, p in enumerate(theirs.photos.values())
    }
    settings = replace(
        state.settings if state.labels else theirs.settings,
        multi_label=state.settings.multi_label or theirs.settings.multi_label,
    )
    return Change(
        "open model",
        classes={key: one for key, one in trial.classes.items() if key not in state.classes},
        photos={keys[key]: replace(photo, id=keys[key]) for key, photo in theirs.photos.items()},
        labels={
            keys[key]: tuple(sorted({Label(ids[one.class_id], Origin.MODEL) for one in own}))
            for key, own in theirs.labels.items()
        },
        marks={
            keys[key]: tuple(replace(m, class_id=ids[m.class_id]) for m in own)
            for key, own in theirs.marks.items()
        },
        thumbnails={keys[key]: jpeg for key, jpeg in theirs.thumbnails.items()},
        settings=settings if settings != state.settings else None,
    )
