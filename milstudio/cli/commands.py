"""One function for each command."""

import contextlib
import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from milstudio.cli.console import Console, report_text
from milstudio.collection.collection import Folder, Options
from milstudio.errors import InputError
from milstudio.export import folders as exports
from milstudio.export import maps as masks
from milstudio.export.paths import check_target, prepare_folder
from milstudio.export.rows import best_results, results, table_text
from milstudio.index.cache import Cache
from milstudio.index.store import PhotoStore
from milstudio.learners.conmil.conmil import ConMIL
from milstudio.learners.hsr.hsrmil import HSRMIL
from milstudio.learners.hsr.svm import METHODS, GraphSVM
from milstudio.learners.io.bag_files import read_bags
from milstudio.learners.selection.evaluation import Protocol, evaluate
from milstudio.learners.selection.tuning import tune
from milstudio.models.dataset import MOST_EXAMPLES, Dataset
from milstudio.models.evaluation import assess
from milstudio.models.examples import load_model, save_model
from milstudio.models.fitting import teach_saliency
from milstudio.models.prediction_cache import predict_dataset
from milstudio.models.predictions import Predictions

_console = Console()


def run(arguments: Namespace) -> None:
    runs = {"train": _train, "predict": _predict, "evaluate": _evaluate, "index": _index, "export": _export}
    runs[arguments.command](arguments)


def _train(arguments: Namespace) -> None:
    check_target(arguments.output, overwrite=True)
    if arguments.labels and arguments.output.resolve() == arguments.labels.resolve():
        raise InputError(f"{arguments.output} is the label table; choose another name for the model")
    with _folder(arguments.photos, arguments) as folder:
        folder.use(replace(folder.state.settings, focus=arguments.focus or folder.state.settings.focus))
        dataset = _labelled(folder, arguments)
        with _console.working("Saving"):
            save_model(arguments.output, dataset, folder.store)
    kind = dataset.settings.features.kind
    _console.warn(
        f"saved {arguments.output}: {len(dataset.examples)} photos of {len(dataset.class_ids)} classes, "
        f"{kind} features"
    )


def _predict(arguments: Namespace) -> None:
    if arguments.output:
        check_target(arguments.output, overwrite=True)
        if arguments.output.resolve() == arguments.model.resolve():
            raise InputError(f"{arguments.output} is the model; choose another name for the table")
    with contextlib.closing(Cache()) as cache:
        model = load_model(arguments.model, PhotoStore(arguments.photos, cache, arguments.weights))
    taught, arguments.features = model.dataset, model.dataset.settings.features.kind
    classes = [taught.state.classes[key] for key in taught.class_ids]
    with _folder(arguments.photos, arguments, project=False) as folder:
        folder.use(taught.settings)
        if arguments.saliency:
            prepare_folder(arguments.saliency, folder.store.root, folder.state)
        folder.index()
        rows = best_results(folder.state, _predictions(taught, folder), taught.state.classes)
        text = table_text(rows, classes, multi_label=False, every_label=taught.settings.multi_label)
        if arguments.output:
            exports.write_table(arguments.output, text)
        else:
            _console.put(text)
        if arguments.saliency:
            with _console.working("Drawing saliency", len(rows)):
                student = teach_saliency(taught, model.analyses.__getitem__)
                tally = masks.export_saliency(
                    arguments.saliency, folder.store, rows, folder.state, student, classes
                )
            _report(tally)


def _evaluate(arguments: Namespace) -> None:
    protocol = Protocol(arguments.folds or 5, arguments.shots, arguments.repeats, arguments.seed)
    report = (_evaluate_photos if arguments.data.is_dir() else _evaluate_bags)(arguments, protocol)
    _console.put((json.dumps(report) if arguments.json else report_text(report)) + "\n")


def _evaluate_photos(arguments: Namespace, protocol: Protocol) -> dict[str, Any]:
    if arguments.learner in METHODS:
        raise InputError(f"--learner {arguments.learner} is for bag files; photos take hsr or conmil")
    with _folder(arguments.data, arguments) as folder:
        dataset = _labelled(folder, arguments)
    with _console.working("Evaluating"):
        report = assess(dataset, dataset.settings, protocol, tuned=arguments.tune).report.to_json()
    for row in report["classes"]:
        row["label"] = dataset.state.classes[row["label"]].name
    return {**report, "learner": dataset.settings.learner, "features": dataset.settings.features.kind}


def _evaluate_bags(arguments: Namespace, protocol: Protocol) -> dict[str, Any]:
    if arguments.labels:
        raise InputError("--labels is for photo folders; a bag file holds its own labels")
    bags, y = read_bags(arguments.data)
    name = arguments.learner or "hsr"
    learner = HSRMIL() if name == "hsr" else ConMIL() if name == "conmil" else GraphSVM(name)
    with _console.working("Evaluating"):
        report = evaluate(learner, bags, y, protocol, tune if arguments.tune else None)
    return {**report.to_json(), "learner": name}


def _index(arguments: Namespace) -> None:
    with _folder(arguments.photos, arguments) as folder:
        folder.index()
    kind = folder.state.settings.features.kind
    _console.warn(f"indexed {len(folder.regions)} photos with {kind} features, skipped {len(folder.skipped)}")


def _export(arguments: Namespace) -> None:
    overwrite = arguments.overwrite
    if arguments.short_names and not arguments.xmp:
        raise InputError("--short-names is for --xmp")
    if arguments.csv:
        check_target(arguments.csv, overwrite=overwrite)
    with _folder(arguments.photos, arguments) as folder:
        root, state = folder.store.root, folder.state
        if target := arguments.folders or arguments.masks:
            prepare_folder(target, root, state)
        folder.take_labels(arguments.labels)
        folder.index()
        dataset = folder.dataset()
        rows = results(state, _predictions(dataset, folder), folder.skipped)
        with _console.working("Exporting", len(rows)):
            if arguments.csv:
                tally = exports.export_table(arguments.csv, rows, state, overwrite=overwrite)
            elif arguments.folders:
                tally = exports.export_folders(arguments.folders, root, rows, state, overwrite=overwrite)
            elif arguments.xmp:
                tally = exports.export_sidecars(root, rows, short=arguments.short_names)
            else:
                tally = masks.export_masks(arguments.masks, folder.store, rows, dataset, overwrite=overwrite)
    _report(tally)


def _folder(root: Path, arguments: Namespace, *, project: bool = True) -> contextlib.closing[Folder]:
    options = Options(
        arguments.features,
        arguments.learner,
        arguments.multi_label,
        arguments.weights,
        arguments.jobs,
        arguments.scheduler,
    )
    return contextlib.closing(Folder(root, options, _console, project=project))


def _labelled(folder: Folder, arguments: Namespace) -> Dataset:
    folder.take_labels(arguments.labels)
    folder.index(only_labelled=True)
    dataset = folder.dataset()
    if len(dataset.labelled) > MOST_EXAMPLES:
        _console.warn(
            f"using {MOST_EXAMPLES} of the {len(dataset.labelled)} labelled photos, "
            "spread evenly over the classes"
        )
    return dataset


def _predictions(dataset: Dataset, folder: Folder) -> Predictions:
    with _console.working("Predicting"):
        return predict_dataset(dataset, folder.regions)


def _report(tally: exports.Tally) -> None:
    for problem in tally.problems:
        _console.warn(problem)
    if tally.problems:
        raise InputError(f"exported {tally}, and could not write {len(tally.problems):,}")
    _console.warn(f"exported {tally}")
