"""One function for each command. They turn arguments into calls, and print."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from milstudio import learners
from milstudio.cli.console import Console, bags_text, report_text
from milstudio.collection import Collection, load_model, with_weights
from milstudio.errors import InputError
from milstudio.export import (
    FORMATS,
    USUAL_SPLIT,
    Tally,
    check_target,
    export_counts,
    export_saliency,
    prediction_lines,
    write_predictions,
)
from milstudio.files import listed_names, same_file
from milstudio.learners import DEFAULT_LEARNER, LEARNERS, PHOTO_LEARNERS
from milstudio.media import tune_pillow
from milstudio.parallel import limited_threads

_console = Console()


def run(arguments: Namespace) -> None:
    """Run the command that the parsed arguments name."""
    tune_pillow()
    runs = {"train": _train, "predict": _predict, "evaluate": _evaluate, "index": _index, "export": _export}
    runs[arguments.command](arguments)


def _train(arguments: Namespace) -> None:
    check_target(arguments.output, overwrite=True)
    if arguments.labels and same_file(arguments.output, arguments.labels):
        raise InputError(f"{arguments.output} is the label table; choose another name for the model")
    if arguments.objects and same_file(arguments.output, arguments.objects):
        raise InputError(f"{arguments.output} is the file of objects; choose another name for the model")
    photos = _collection(arguments.photos, arguments)
    model = photos.fit(arguments.learner, focus=arguments.focus, published=arguments.published)
    model.save(arguments.output)
    _console.warn(
        f"saved {arguments.output}: {model.examples} photos of {len(model.classes)} classes, "
        f"{model.features} features"
        + " and words" * model.words
        + f"; known by name only: {', '.join(model.name_only)}" * bool(model.name_only)
        + _left_out(photos)
    )


def _predict(arguments: Namespace) -> None:
    for table in filter(None, (arguments.output, arguments.counts)):
        check_target(table, overwrite=True)
        if same_file(table, arguments.model):
            raise InputError(f"{table} is the model; choose another name for the table")
    if arguments.output and arguments.counts and arguments.output.resolve() == arguments.counts.resolve():
        raise InputError("the predictions and the counts need a file each")
    model = load_model(arguments.model, weights=arguments.weights, reporter=_console)
    for name in arguments.without:
        model.forget(name)
    photos = _collection(arguments.photos, arguments, project=False)
    if arguments.saliency:
        photos.prepare_export(arguments.saliency)
    if not model.can_sort and (arguments.output or not arguments.counts):
        raise InputError("this model has fewer than two classes to sort by; it can only count, with --counts")
    results = model.results(photos)
    if arguments.counts:
        with limited_threads, photos.counting("Counting", len(results.rows)):
            _report(with_weights(lambda: export_counts(results, arguments.counts, overwrite=True), _console))
    if arguments.output:
        write_predictions(results, arguments.output)
    elif model.can_sort:
        for line in prediction_lines(results):
            _console.put(line)
    if arguments.saliency:
        with limited_threads, _console.working("Drawing saliency", len(results.rows)):
            tally = export_saliency(results, arguments.saliency)
        _report(tally)
    if note := str(photos.left_out):
        _console.warn(note)


def _evaluate(arguments: Namespace) -> None:
    protocol = learners.Protocol(arguments.folds or 5, arguments.shots, arguments.repeats, arguments.seed)
    note = ""
    if not arguments.data.is_dir():
        report = _evaluate_bags(arguments, protocol)
    elif arguments.learner and arguments.learner not in PHOTO_LEARNERS:
        raise InputError(
            f"--learner {arguments.learner} is for bag files; photos take {' or '.join(PHOTO_LEARNERS)}"
        )
    else:
        photos = _collection(arguments.data, arguments)
        report = photos.evaluate(
            arguments.learner, tune=arguments.tune, published=arguments.published, **asdict(protocol)
        )
        note = str(photos.left_out)
    _console.put((json.dumps(report) if arguments.json else report_text(report)) + "\n")
    if note:
        _console.warn(note)


def _evaluate_bags(arguments: Namespace, protocol: learners.Protocol) -> dict[str, Any]:
    """Evaluate a learner on a bag file. Options that suit only photo folders are refused."""
    if arguments.labels:
        raise InputError("--labels is for photo folders; a bag file holds its own labels")
    for option in (
        "background",
        "label_column",
        "path_column",
        "label_separator",
        "class_level",
        "words",
        "margin",
        "published",
        "objects",
        "share_of",
        "site_level",
        "scheduler",
    ):
        if getattr(arguments, option):
            raise InputError(f"--{option.replace('_', '-')} is for photo folders")
    bags, y = learners.read_bags(arguments.data, encoding=arguments.encoding)
    _console.tell(bags_text(bags, y))
    kind = LEARNERS[arguments.learner or DEFAULT_LEARNER.name]
    with _console.working("Evaluating"):
        fit = learners.combine_kernels if arguments.tune else None
        report = learners.evaluate(kind.make(), bags, y, protocol, fit)
    return {**report.to_json(), "learner": kind.name}


def _index(arguments: Namespace) -> None:
    photos = _collection(arguments.photos, arguments)
    count = photos.index()
    words = " and words" * photos.words
    _console.warn(
        f"indexed {count} photos with {photos.features} features{words}, skipped {len(photos.skipped)}"
        + _left_out(photos)
    )


def _export(arguments: Namespace) -> None:
    if arguments.short_names and not arguments.xmp:
        raise InputError("--short-names is for --xmp")
    if arguments.split and not arguments.yolo:
        raise InputError("--split is for --yolo")
    if arguments.gap is not None and not (arguments.visits or arguments.camtrap_dp):
        raise InputError("--gap is for --visits and --camtrap-dp")
    options = (*(kind.name for kind in FORMATS), "only", "learner", "short_names", "overwrite", "published")
    options += ("sites", "gap", "leave_out")
    photos = _collection(arguments.photos, arguments)
    tally = photos.export(
        split=arguments.split or USUAL_SPLIT, **{name: getattr(arguments, name) for name in options}
    )
    _report(tally, _left_out(photos))


def _collection(root: Path, arguments: Namespace, *, project: bool = True) -> Collection:
    if arguments.no_labels and (arguments.labels or arguments.class_level):
        raise InputError("--no-labels does not go with --labels or --class-level")
    return Collection(
        root,
        {} if arguments.no_labels else arguments.labels,
        arguments.features,
        multi_label=arguments.multi_label,
        background=arguments.background,
        project=project,
        weights=arguments.weights,
        jobs=arguments.jobs,
        scheduler=arguments.scheduler,
        reporter=_console,
        label_column=arguments.label_column,
        path_column=arguments.path_column,
        encoding=arguments.encoding,
        label_separator=arguments.label_separator,
        class_level=arguments.class_level,
        words=arguments.words,
        classes={name: "" for text in arguments.classes for name in listed_names(text) or [text]}
        | dict(arguments.descriptions),
        margin=arguments.margin,
        objects=arguments.objects,
        share_of=arguments.share_of,
        site_level=arguments.site_level,
    )


def _left_out(photos: Collection) -> str:
    """Return a note on the files that were left out, to end a command's last line. It may be empty."""
    return f"; {note}" if (note := str(photos.left_out)) else ""


def _report(tally: Tally, note: str = "") -> None:
    """Print an export's problems and its summary. If there are problems, the summary is an `InputError`."""
    for problem in tally.problems:
        _console.warn(problem)
    if tally.problems:
        raise InputError(f"exported {tally}, and could not write {len(tally.problems):,}{note}")
    _console.warn(f"exported {tally}{note}")
