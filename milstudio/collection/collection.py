"""A folder of photos as a Python object."""

from __future__ import annotations

import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from milstudio import learners
from milstudio.collection.folder import Folder, open_store
from milstudio.collection.labels import (
    descriptions,
    find_labels,
    name_classes,
    set_background,
    set_host,
    take_labels,
    take_objects,
)
from milstudio.collection.left_out import LeftOut, unreadable_files
from milstudio.collection.model import Model
from milstudio.collection.reporting import Reporter, with_weights
from milstudio.collection.sites import set_site_level, take_sites
from milstudio.errors import InputError, NotDownloadedError
from milstudio.export import (
    CAUTION,
    FORMATS,
    USUAL_SPLIT,
    Only,
    Options,
    Results,
    Tally,
    Target,
    check_target,
    prepare_folder,
    validation_share,
)
from milstudio.features import OFFLINE_FEATURES, FeatureSettings
from milstudio.files import printable
from milstudio.learners import PHOTO_LEARNERS, Bag
from milstudio.models import (
    Atlas,
    Bursts,
    Dataset,
    Evaluation,
    Likeness,
    PhotoModel,
    Predictions,
    collection_sample,
    evaluate_new_sites,
    evaluate_photos,
    find_piles,
    lost_classes,
    refuse_lost,
    region_bags,
    require_classes,
    sampling_note,
    save_examples,
    unpacked,
)
from milstudio.parallel import limited_threads, parallel_map
from milstudio.project import (
    BurstMode,
    LabelMapping,
    Photo,
    Settings,
    State,
    TableOptions,
    by_name,
    edits,
    identity,
    read_project,
    scan,
)
from milstudio.review import Trust

#: The least share of a squared distance that `bags` gives the regions, even if the models do without them.
_REGION_SHARE = 0.06

PathLike = str | os.PathLike[str]


class Collection(Folder):
    """A folder of photos with their labels. It reads the folder's project and never writes one.

    Args:
        folder: Its subfolders are read too.
        labels: A class for each path, or the path of a label table. None takes the project's labels,
            else the names of the subfolders.
        features: The name of a feature set. None takes the project's, else deep features, and classic
            ones if their weights cannot be had.
        multi_label: A photo may have several labels. A collection of classes in `labels` implies it.
        background: The class of the photos in which nothing is to be found. None takes the project's.
        project: False ignores the folder's project.
        weights: A folder with the network's weights.
        jobs: Threads for indexing. None uses all cores.
        scheduler: The address of a Dask cluster to index on.
        reporter: Receives warnings and progress. None sends warnings to the `milstudio` logger.
        label_column: The table's column of classes, by its header or its number from 1.
        path_column: The table's column of photos, likewise.
        encoding: The table's encoding. None detects it.
        class_level: Take the labels from the subfolders at this level, counted from 1.
        words: Add the network that understands class names. None takes the project's setting.
        classes: Classes that are known by their names, or a description for each name. It implies `words`.
        margin: The percentages of each photo to ignore: top, bottom, left, right. None takes the project's,
            else ignores the strips that a camera has printed.
        objects: A file that lists all the objects of some photos: a table, a COCO or MegaDetector file, or a
            folder of VOC or YOLO files. It also labels those photos.
        share_of: The class of whose area the other classes' areas are a share, such as "leaf".
        site_level: The subfolders at this level, counted from 1, are the sites of fixed cameras; 0 makes the
            whole folder one. None takes the project's, else finds them from the scenes.
        label_separator: What divides several labels in a cell of the table. It implies `multi_label`.
    """

    _has_labels, _has_names, _may_fall_back = True, False, False
    _background: str | None = None

    def __init__(
        self,
        folder: PathLike,
        labels: PathLike | LabelMapping | None = None,
        features: str | None = None,
        *,
        multi_label: bool = False,
        background: str | None = None,
        project: bool = True,
        weights: PathLike | None = None,
        jobs: int | None = None,
        scheduler: str | None = None,
        reporter: Reporter | None = None,
        label_column: str | None = None,
        path_column: str | None = None,
        encoding: str | None = None,
        class_level: int | None = None,
        words: bool | None = None,
        classes: Iterable[str] | Mapping[str, str] | None = None,
        margin: Sequence[int] | None = None,
        objects: PathLike | None = None,
        share_of: str | None = None,
        site_level: int | None = None,
        label_separator: str | None = None,
    ) -> None:
        root, reporter = Path(folder), reporter or Reporter()
        store = open_store(root, weights, reporter, check=not scheduler)
        self.listing = listing = scan(root)
        for path, reason in listing.unreadable.items():
            reporter.warn(f"skipped {printable(path)}: {reason}")
        if not listing.files:
            raise InputError(f"there are no photos in {root}")
        state = (read_project(root) if project else None) or State()
        state.apply(identity.reconcile(state, listing.files))
        saved = state.settings.with_features(features) if features else state.settings
        state.settings = replace(saved, multi_label=multi_label or bool(label_separator) or saved.multi_label)
        if margin is not None:
            state.settings = state.settings.with_margin(margin)
        named = descriptions(classes)
        if named and words is False:
            raise InputError("a class that is known by its name needs words")
        if named or words is not None:
            state.settings = state.settings.with_words(bool(named or words))
        super().__init__(state, store, reporter, jobs, scheduler)
        if site_level is not None:
            set_site_level(self, site_level)
        self._may_fall_back = features is None and not state.settings.features.words
        self._has_labels = labels is not None or class_level is not None
        self._background, self._has_names = background, bool(named)
        from_table = isinstance(labels, str | os.PathLike) or objects is None
        take_labels(
            self,
            labels,
            TableOptions(label_column, path_column, encoding if from_table else None, label_separator),
            class_level,
        )
        name_classes(state, named)
        if objects is not None:
            if not self._has_labels:
                self.follow_moved()
            take_objects(self, Path(objects), encoding, share_of, background)
            self._has_labels = True
        elif share_of is not None:
            self._find_labels()
            set_host(self, share_of)

    def __repr__(self) -> str:
        return f"Collection({str(self.root)!r}, features={self.features!r})"

    @property
    def features(self) -> str:
        """The name of the feature set that describes the photos."""
        return self.state.settings.features.kind

    @property
    def words(self) -> bool:
        """Whether the network that understands class names is used."""
        return self.state.settings.features.words

    @property
    def paths(self) -> list[str]:
        """The paths of the photos that can be read: relative, with forward slashes, in natural order."""
        return [photo.path for photo in self._readable()]

    @property
    def labels(self) -> dict[str, str | frozenset[str]]:
        """The class of each labelled photo in `paths`; with several labels, a set of classes."""
        self._find_labels()
        photos, state, taught = self._readable(), self.state, self.state.taught()
        names = {p.path: [state.classes[key].name for key in taught[p.id]] for p in photos if p.id in taught}
        multi_label = state.settings.multi_label
        return {path: frozenset(classes) if multi_label else classes[0] for path, classes in names.items()}

    @property
    def skipped(self) -> dict[str, str]:
        """The files that have turned out to be unreadable, each with the reason."""
        return unreadable_files(self, self.listing)

    @property
    def left_out(self) -> LeftOut:
        """The files that are not used whole: `skipped` ones, backups and masks, and those used in part."""
        return LeftOut.of(self, self.listing)

    @limited_threads
    def index(self) -> int:
        """Compute and cache the features of all photos, and return how many there are.

        It raises `StorageError` as soon as the cache cannot keep them.
        """
        with self.store.cache.insisting():
            dataset = self._dataset()
        if dataset.settings.features.feature_set.cells and dataset.frames:
            with self.reporter.working("Whitening", len(dataset.frames)):
                for _ in parallel_map(dataset.space.cells, list(dataset.frames.blocks()), self._jobs):
                    pass
        return len(dataset.frames)

    @limited_threads
    def bags(self) -> list[Bag]:
        """Return a bag of region features for each of `paths`. The photos of a burst share a `group`."""
        dataset, photos = self._dataset(), self._readable()
        frames, context = (
            dataset.frames.only(photo.id for photo in photos),
            dataset.settings.features.feature_set.presets.context,
        )
        groups = Likeness(dataset, list(frames)).groups().tolist()
        names = {group: photo.digest for group, photo in zip(groups, photos, strict=True)}  # fit any folder
        shares = [share * min((1 - _REGION_SHARE) / sum(context), 1) for share in context]
        return unpacked(region_bags(frames, "importance", shares), [names[group] for group in groups])

    @limited_threads
    def piles(self, count: int | None = None) -> list[list[str]]:
        """Group the photos that show the same into piles, without labels, and return each pile's paths.

        There are at most `count` piles, and None chooses the number. The largest pile comes first, and each
        starts with its most typical photos.
        """
        if count is not None and not (isinstance(count, numbers.Integral) and count > 0):
            raise InputError(f"the number of piles is a whole number from 1, not {count!r}")
        dataset = self._dataset()
        with self.reporter.working("Making piles"):
            return [
                [self.state.photos[key].path for key in pile] for pile in find_piles(Atlas.of(dataset), count)
            ]

    @limited_threads
    def fit(
        self, learner: str | None = None, *, focus: str | None = None, published: bool | None = None
    ) -> Model:
        """Learn a model from the labelled photos.

        `focus` is what saliency shows: "object" or "context". With `published`, the learner sorts as its
        paper has it, by the regions alone. None takes the project's setting. Without a project, the learner
        is "hsr" and the focus is "object".
        """
        focus = replace(self.state.settings, focus=focus or self.state.settings.focus).focus  # checked first
        dataset, store = self._examples(learner, published).with_settings(focus=focus), self.store
        refuse_lost(lost_classes(dataset.state, dataset.frames, self.faults))
        if dataset.state.labels and not (
            dataset.known_ids or dataset.object_lesson or dataset.state.taught()
        ):
            raise InputError(
                "all labels were accepted in bulk or are a detector's, and those are not learned from"
            )
        require_classes(dataset)
        with self.counting("Collecting the examples"):
            saved = with_weights(lambda: save_examples(dataset, store), self.reporter)
        with self.reporter.working("Learning"):
            return Model(saved, store.weights, self.reporter)

    @limited_threads
    def evaluate(
        self,
        learner: str | None = None,
        *,
        folds: int = 5,
        shots: int | None = None,
        repeats: int = 1,
        seed: int = 0,
        tune: bool = False,
        published: bool | None = None,
    ) -> dict[str, Any]:
        """Test on labelled photos that were held out, and return what `milstudio evaluate --json` prints."""
        protocol = learners.Protocol(folds, shots, repeats, seed)
        dataset = self._examples(learner, published, everything=True)
        model = self.weighed(PhotoModel(dataset), list(dataset.frames))
        dataset, is_open = model.dataset, not dataset.frames.keys() <= dataset.state.labels.keys()
        with self.reporter.working("Evaluating"):
            tested = evaluate_photos(dataset, protocol, tuned=tune)
            report = self._named(tested)
            elsewhere = (found := evaluate_new_sites(dataset, protocol)) and self._named(found)
            predictions, bursts = (
                model.predict() if is_open else Predictions(dataset.state),
                Bursts.find(dataset),
            )
            predictions.share(bursts if dataset.settings.bursts is BurstMode.SHARED else Bursts())
            trust = Trust(dataset, tested, predictions, bursts)
        name_only = [dataset.state.classes[key].name for key in dataset.name_only]
        if name_only:
            self.reporter.warn(f"known by name only, and so not tested: {', '.join(name_only)}")
        return (
            {**report, "learner": dataset.settings.learner, "features": self.features}
            | ({"words": True, "name_only": name_only} if self.words else {})
            | {"published": dataset.settings.published}
            | ({"sites": len(set(dataset.sites.values())), "new_site": elsewhere} if dataset.sites else {})
            | {"promises": [self._promise(trust, key) for key in dataset.known_ids]}
            | {"unlabelled": (estimate := trust.estimate()) and asdict(estimate)}
        )

    @limited_threads
    def export(
        self,
        *,
        csv: PathLike | None = None,
        folders: PathLike | None = None,
        xmp: bool = False,
        masks: PathLike | None = None,
        coco: PathLike | None = None,
        yolo: PathLike | None = None,
        megadetector: PathLike | None = None,
        bursts: PathLike | None = None,
        only: str = "all",
        split: Sequence[float] = USUAL_SPLIT,
        learner: str | None = None,
        short_names: bool = False,
        overwrite: bool = False,
        published: bool | None = None,
        counts: PathLike | None = None,
        visits: PathLike | None = None,
        camtrap_dp: PathLike | None = None,
        sites: PathLike | None = None,
        gap: float | None = None,
        leave_out: Iterable[str] = (),
        piles: PathLike | None = None,
        report: PathLike | None = None,
    ) -> Tally:
        """Learn from the labels, predict the other photos, and write one export, like `milstudio export`.

        Give exactly one target, such as `csv` or `folders`. The arguments mean what the command's flags do.
        """
        targets = {"csv": csv, "folders": folders, "xmp": self.root if xmp else None, "masks": masks}
        targets |= {
            "coco": coco,
            "yolo": yolo,
            "megadetector": megadetector,
            "bursts": bursts,
            "counts": counts,
            "visits": visits,
            "piles": piles,
            "report": report,
            "camtrap_dp": camtrap_dp,
        }
        asked = [(kind, Path(target)) for kind in FORMATS if (target := targets[kind.name])]
        if len(asked) != 1:
            raise InputError(f"give one of {', '.join(targets)}")
        if only not in list(Only):
            raise InputError(f"only must be one of {', '.join(Only)}, not {only!r}")
        validation_share(split)
        (kind, path), reporter = asked[0], self.reporter
        if kind.target is Target.FILE:
            check_target(path, overwrite=overwrite)
        elif kind.target is Target.FOLDER:
            self.prepare_export(path)
        self._find_labels()
        left_out = self._class_ids(leave_out)
        if sites is not None:
            take_sites(self, Path(sites))
        if gap is not None:
            self.state.survey = replace(self.state.survey, gap=gap)
        by_labels = kind.needs_labels or left_out or only != Only.ALL
        dataset = (
            self._examples(learner, published, everything=True)
            if by_labels
            else self._dataset().with_labels({})
        )
        model = self.weighed(PhotoModel(dataset), list(dataset.frames))
        with reporter.working("Predicting"):
            results = Results.of(model, self.store, self.faults).leaving_out(left_out)
            results = results.choose(Only(only)).checked()
        with self.counting("Exporting", len(results.rows)):
            tally = with_weights(
                lambda: kind.write(results, path, Options(overwrite, short_names, split)), reporter
            )
        if kind.boxes:
            reporter.warn(CAUTION)
        return tally

    def prepare_export(self, target: PathLike) -> None:
        """Refuse a folder that cannot take an export, before any work is done.

        One inside the photo folder is made and marked, so that its files are not indexed as new photos.
        """
        prepare_folder(Path(target), self.root, self.state)

    def indexed_with(self, features: FeatureSettings, *, compare: bool = True) -> Dataset:
        """Index all photos with a model's `features`, and return a dataset. See `read` for `compare`."""
        self.catch_up(scan(self.root))
        self.read(features, compare=compare)
        return self.dataset().with_settings(features=features)

    def examples_with(self, features: FeatureSettings) -> Dataset:
        """Index the labelled photos with a model's `features`, and return a dataset that holds them."""
        self.read(
            features,
            self._needed_photos(replace(self.state.settings, features=features), sample=features.words),
        )
        return self._with_texts(self.dataset().with_settings(features=features))

    def _named(self, evaluation: Evaluation) -> dict[str, Any]:
        """Return an evaluation's report as JSON data, with class names in place of ids."""
        report = evaluation.report.to_json()
        for row in report["classes"]:
            row["label"] = self.state.classes[row["label"]].name
        return report

    def _promise(self, trust: Trust, class_id: int) -> dict[str, Any]:
        """Return a class's suggested confidence threshold, and how right predictions above it should be."""
        threshold = trust.suggest(class_id) if class_id in trust.class_ids else None
        promise = trust.promise(class_id, threshold) if threshold else None
        figures = {name: getattr(promise, name, None) for name in ("right", "least")}
        return {
            "label": self.state.classes[class_id].name,
            "threshold": threshold,
            "photos": promise.photos if promise else 0,
        } | figures

    def _class_ids(self, names: Iterable[str]) -> set[int]:
        found = {
            name: edits.find_class(self.state, str(name))
            for name in ([names] if isinstance(names, str) else names)
        }
        if unknown := [name for name, known in found.items() if known is None]:
            raise InputError(f"{unknown[0]!r} cannot be left out, since it is not one of the classes")
        return {known.id for known in found.values() if known}

    def _readable(self) -> list[Photo]:
        """Return the photos that can be read, in order of name. Files that were never read are tried now."""
        state, skipped = self.state, self.faults
        unread = [photo for photo in state.own_photos() if photo.digest is None and photo.id not in skipped]
        for key, fault in self.identify(unread, "Reading").items():
            self.skip(state.photos[key], fault)
        return by_name(photo for photo in state.own_photos() if photo.id not in skipped)

    def _find_labels(self) -> None:
        if not self._has_labels:
            find_labels(self)
            self._has_labels = True

    def _needed_photos(self, settings: Settings, *, sample: bool = True) -> set[int]:
        """Return the ids of the photos that learning needs.

        These are the labelled and the corrected ones and, with `sample`, a sample that stands for the whole
        collection.
        """
        self.catch_up(scan(self.root))
        self._find_labels()
        if not (self.state.labels or self.state.objects or (settings.uses_names and self.state.classes)):
            raise InputError(
                "no photo has a label: give --labels, label some in the window, "
                "or put them in a subfolder for each class"
                + (", or name classes with --class" if settings.uses_names else "")
            )
        if self._background is not None:
            set_background(self, self._background)
        standing = collection_sample(replace(self.state, settings=settings)) if sample else ()
        return {*self.state.taught(), *self.state.corrected(), *standing}

    def _with_texts(self, dataset: Dataset) -> Dataset:
        """Compute the dataset's text embeddings now, where missing weights can be downloaded."""
        with_weights(lambda: dataset.texts, self.reporter)
        return dataset

    def _examples(self, learner: str | None, published: bool | None, *, everything: bool = False) -> Dataset:
        """Index the photos that learning needs, or `everything`, and return a dataset with that method."""
        if learner is not None and learner not in PHOTO_LEARNERS:
            raise InputError(f"photos take the learner {' or '.join(PHOTO_LEARNERS)}, not {learner!r}")
        saved = self.state.settings
        asked = replace(
            saved,
            learner=learner or saved.learner,
            published=saved.published if published is None else published,
        )
        if asked.published and self._has_names:
            raise InputError(
                "the published methods learn from labelled regions alone, and take no named classes"
            )
        needed = self._needed_photos(asked, sample=not asked.published or saved.features.words)
        dataset = self._with_texts(self._dataset(None if everything else needed).with_method(asked.method))
        if note := sampling_note(len(dataset.labelled)):
            self.reporter.warn(f"{note} labelled photos")
        return dataset

    def _dataset(self, wanted: set[int] | None = None) -> Dataset:
        """Index all photos or the `wanted` ones, and return a dataset.

        If the weights cannot be had, and neither features nor words were asked for, it falls back on features
        that need none.
        """
        try:
            self.read(self.state.settings.features, wanted)
        except NotDownloadedError as error:
            if not self._may_fall_back:
                raise
            self.reporter.warn(f"{error.__cause__}; using {OFFLINE_FEATURES.name} features")
            self.state.settings = self.state.settings.with_features(OFFLINE_FEATURES.name)
            self.read(self.state.settings.features, wanted)
        return self.dataset()
