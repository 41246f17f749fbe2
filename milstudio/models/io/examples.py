"""Move a model's examples between a project and a model file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from milstudio import features
from milstudio.errors import InputError
from milstudio.features import Analysis, Tiling
from milstudio.files import printable
from milstudio.models.dataset import Dataset
from milstudio.models.io.model_file import Example, SavedModel, write_model
from milstudio.models.objects import Evidence, content_keys
from milstudio.models.photo_model import PhotoModel
from milstudio.models.predictions.table import FEWEST_CLASSES
from milstudio.models.words.guesses import guesses
from milstudio.models.words.prompts import Words
from milstudio.parallel import parallel_map
from milstudio.project import Change, Label, Membership, Origin, Photo, State, Survey, edits
from milstudio.store import Frames, PhotoStore, TileStore, analysis_entries
from milstudio.work import stage, tracked


def require_classes(dataset: Dataset, *, to_sort: bool = False) -> None:
    """Raise `InputError` unless the dataset has enough classes for a model.

    Sorting needs two classes, or a background alone. One class is enough to count objects, unless the model
    is meant `to_sort`.
    """
    sorts = len(dataset.known_ids) >= FEWEST_CLASSES or dataset.only_background
    if not sorts and (to_sort or not dataset.object_lesson):
        known = "names or labelled photos" if dataset.settings.uses_names else "labelled photos"
        raise InputError(f"a model needs {known} of at least two classes, or of a background (--background)")


def save_examples(dataset: Dataset, store: PhotoStore) -> SavedModel:
    """Collect all that is needed to learn the dataset again without its photos. No file is written."""
    state, model = dataset.state, PhotoModel(dataset)
    model = model if dataset.evidence else model.with_evidence(list(dataset.examples))
    detector, seen = model.detector, model.dataset.evidence.photos if model.dataset.evidence else {}
    counted, known = (
        detector.taught if detector else {},
        {*dataset.known_ids, *(detector.class_ids if detector else ())},
    )
    zoom = max(Tiling((1, 1), head.level).zoom for head in detector.heads) if detector else 0
    held = dataset.marks | {key: state.lessons(key) for key in counted}
    held = {key: tuple(one for one in entries if one.class_id in known) for key, entries in held.items()}
    kept = dataset.examples | {key: entries for key, entries in held.items() if entries or key in counted}
    contents = dict(zip(kept, content_keys(dataset.frames.only(kept)), strict=True))
    sites = {name: number for number, name in enumerate(dict.fromkeys(dataset.sites.values()), 1)}

    def example(photo: Photo) -> Example:
        return Example(
            printable(photo.path),
            store.kept_picture(photo, 2 * zoom * (photo.id in counted)),
            dataset.analysis(photo.id),
            dataset.examples.get(photo.id, ()),
            held.get(photo.id, ()),
            photo.captured,
            state.bursts[photo.id].burst if photo.id in state.bursts else None,
            state.checked.get(photo.id, ()) if photo.id in counted else (),
            {key: value for key, value in seen.get(contents[photo.id], {}).items() if key in known},
            sites.get(dataset.sites.get(photo.id, "")),
        )

    settings = dataset.settings
    if detector and settings.levels is not None:
        settings = replace(settings, levels=tuple(head.level for head in detector.heads))
    examples = (
        *parallel_map(example, [state.photos[key] for key in kept]),
        *(Example.anonymous(dataset.frames[key]) for key in guesses(dataset) if key not in kept),
    )
    saved = SavedModel(
        settings,
        tuple(state.classes[key] for key in sorted(known)),
        examples,
        dataset.settings.features.feature_set.version,
        space=dataset.space if dataset.frames and dataset.settings.finds_parts else None,
    )
    if not dataset.settings.features.words:
        return saved
    texts = {dataset.prompts[key]: embedding for key, embedding in dataset.texts.items()}
    return replace(saved, texts=texts, sample=dataset.sample_embeddings)


def save_model(path: Path, dataset: Dataset, store: PhotoStore) -> SavedModel:
    require_classes(dataset)
    with stage(0.0, 0.7):
        saved = save_examples(dataset, store)
    with stage(0.7, 1.0):
        write_model(path, saved)
    return saved


def restore_examples(saved: SavedModel, store: PhotoStore, *, offline: bool = False) -> Dataset:
    """Turn a saved model into a dataset of borrowed photos, which have a picture and no file.

    The pictures are analysed anew if another version of the features analysed them, or if the strips that a
    camera printed on them were included. That raises `WeightsError` if it needs weights that are missing.
    `offline` does without the weights, and less well.
    """
    state, current = State(saved.settings), saved.version == saved.settings.features.feature_set.version
    examples = dict(enumerate(saved.examples, 1))
    firsts = {example.burst: key for key, example in reversed(examples.items())}
    firsts_at = {example.site: key for key, example in reversed(examples.items())}  # which name their sites
    state.apply(
        Change(
            classes={photo_class.id: photo_class for photo_class in saved.classes},
            photos={
                key: Photo(
                    key, e.name, 0, 0, e.digest, captured=e.captured, borrowed=True, sighting=_sighting(e)
                )
                for key, e in examples.items()
            },
            labels={key: tuple(Label(c, Origin.MODEL) for c in e.classes) for key, e in examples.items()},
            objects={key: example.objects for key, example in examples.items()},
            checked={key: example.checked for key, example in examples.items()},
            thumbnails={key: example.picture for key, example in examples.items() if example.picture},
            bursts={key: Membership(firsts[e.burst], True) for key, e in examples.items() if e.burst},
            survey=Survey(
                moved={key: examples[firsts_at[e.site]].digest for key, e in examples.items() if e.site}
            ),
        )
    )
    store.add_thumbnails(state)

    def analysis(key: int) -> Analysis:
        photo, settings = state.photos[key], saved.settings.features
        if not examples[key].picture or (offline and examples[key].fits(settings)):
            return examples[key].analysis
        if current:
            heeds_strips = saved.with_strips and (key in state.labels or key in state.objects)
            if not heeds_strips or features.is_uncut(store.thumbnail(photo), settings):
                return examples[key].analysis
        elif offline:
            earlier, picture = examples[key].analysis, store.picture(photo, settings.feature_set.side)
            return features.upgraded(picture, settings, earlier).with_embedding(earlier.regions.embedding)
        return store.analysis(photo, settings)

    words = Words(
        lambda text: saved.texts[text] if text in saved.texts else store.words.text(text), saved.sample
    )
    analyses = dict(zip(examples, parallel_map(analysis, examples), strict=True))
    dataset = dataset_in_memory(state, analyses, words, store)
    seen = {
        key: dict(e.evidence) for key, e in zip(content_keys(dataset.frames), saved.examples, strict=True)
    }
    evidence = Evidence("saved", seen) if any(seen.values()) else None
    return replace(dataset, saved_space=saved.space, evidence=evidence)


def _sighting(example: Example) -> bytes | None:
    return features.sighting_to_bytes(found) if (found := example.analysis.regions.sighting) else None


def dataset_in_memory(
    state: State,
    analyses: Mapping[int, Analysis],
    words: Words | None = None,
    store: PhotoStore | None = None,
) -> Dataset:
    """Make a dataset from analyses by photo id. With a `store`, it can find bursts and objects too."""
    frames = Frames.of({key: analysis.regions for key, analysis in analyses.items()})
    thumbnail = (lambda key: store.thumbnail(state.photos[key])) if store else None
    return Dataset(
        state, frames, analyses.__getitem__, words, thumbnail, tiles=TileStore(store) if store else None
    )


def cache_examples(model: Dataset, store: PhotoStore) -> None:
    """Cache the analyses of a model's examples, so a project that borrows them need not analyse them."""
    for photo in tracked(model.state.photos.values()):
        store.cache.put(
            analysis_entries(str(photo.digest), model.settings.features, model.analysis(photo.id))
        )


def borrow(state: State, model: Dataset, *, into_model: bool = False) -> Change:
    """Return the change that adds a model's classes and examples to a project.

    A project without labels takes the model's settings too. The photos that the model guessed for a name are
    left out, since a project finds its own. `into_model` brings them along, and keeps the settings.
    """
    theirs = model.state.copy()
    if not into_model:
        idle = dict.fromkeys(theirs.photos.keys() - theirs.labels.keys() - theirs.corrected())
        theirs.apply(Change(photos=idle, thumbnails=idle))
    trial = State(classes=dict(state.classes), next_class=state.next_class)
    ids = {}
    for photo_class in theirs.ordered_classes():
        if (twin := edits.find_class(trial, photo_class.name)) is None:
            (twin,) = filter(None, edits.add_class(trial, photo_class.name).classes.values())
            if all(photo_class.colour != other.colour for other in trial.classes.values()):
                twin = replace(twin, colour=photo_class.colour)
            twin = replace(
                twin,
                background=photo_class.background and trial.background() is None,
                description=photo_class.description,
                cutoff=photo_class.cutoff,
                host=photo_class.host and trial.host() is None,
            )
            trial.apply(Change(classes={twin.id: twin}))
        ids[photo_class.id] = twin.id
    present = {photo.digest: photo.id for photo in state.photos.values() if photo.borrowed}
    keys = {
        p.id: present.get(p.digest, state.next_photo + place)
        for place, p in enumerate(theirs.photos.values())
    }
    settings = replace(
        state.settings if state.labels or into_model else theirs.settings,
        multi_label=state.settings.multi_label or theirs.settings.multi_label,
        counting=state.settings.counting or theirs.settings.counting,
        levels=(theirs.settings.levels if state.settings.levels is None else state.settings.levels)
        if into_model
        else state.settings.levels,
    )
    if model.name_only and settings.features.feature_set.weights:
        settings = settings.with_words(True)
    sites = {keys[key]: site for key, site in theirs.survey.moved.items() if key in keys}
    return Change(
        "open model",
        classes={key: photo_class for key, photo_class in trial.classes.items() if key not in state.classes},
        photos={keys[key]: replace(photo, id=keys[key]) for key, photo in theirs.photos.items()},
        labels={
            keys[key]: tuple(sorted({Label(ids[old.class_id], Origin.MODEL) for old in entries}))
            for key, entries in theirs.labels.items()
        },
        objects={
            keys[key]: tuple(replace(m, class_id=ids[m.class_id]) for m in entries)
            for key, entries in theirs.objects.items()
        },
        checked={keys[key]: areas for key, areas in theirs.checked.items()},
        thumbnails={keys[key]: jpeg for key, jpeg in theirs.thumbnails.items()},
        settings=settings if settings != state.settings else None,
        bursts={
            keys[key]: Membership(keys[held.burst], True)
            for key, held in theirs.bursts.items()
            if held.burst in keys
        },
        survey=replace(state.survey, moved={**state.survey.moved, **sites}) if sites else None,
    )
