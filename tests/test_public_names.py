"""Every public name and flag is a promise. Add to these lists; take nothing away."""

import inspect
from pathlib import Path

import pytest

import milstudio
from milstudio.cli.arguments import COMMANDS, command_parser, window_parser

NAMES = {
    "HSRMIL": "(*, gamma=None, scale='auto', sharpness=2.0, sparsity=0.01, neighbours=None, "
    "weighting='degree', epsilon=1.0, graph_sparsity=0.1, expected_slope=None, kernels=None)",
    "HSRMIL.fit": "(X, y, *, sample_weight=None)",
    "HSRMIL.partial_fit": "(X, y, classes=None, *, sample_weight=None)",
    "HSRMIL.forget": "(label=None, *, indices=None)",
    "HSRMIL.predict": "(X)",
    "HSRMIL.predict_proba": "(X)",
    "HSRMIL.decision_function": "(X)",
    "HSRMIL.renew_scaling": "()",
    "Bag": "(instances, weights=None, shared=None, group=None)",
    "ConMIL": "(order=4, *, gamma=None, scale='auto', sharpness=4.0, width=1.0, "
    "regularization=0.001, pooling=0.5, partners=64, centres=256, max_iter=30, "
    "expected_slope=None, random_state=0, scoring='instances', bag_limit=32)",
    "ConMIL.fit": "(X, y, marks=(), *, sample_weight=None)",
    "ConMIL.partial_fit": "(X, y, classes=None, *, sample_weight=None)",
    "ConMIL.forget": "(label=None, *, indices=None)",
    "ConMIL.predict": "(X)",
    "ConMIL.predict_proba": "(X)",
    "ConMIL.predict_instances": "(X, *, within=None)",
    "ConMIL.deciding_tuples": "(X)",
    "GraphSVM": "(method='sg-svm', *, C=10.0, gamma=None, scale='auto', sharpness=2.0, "
    "weighting='degree', epsilon=1.0, graph_sparsity=0.1, random_state=0, kernels=None)",
    "GraphSVM.fit": "(X, y, *, sample_weight=None)",
    "GraphSVM.partial_fit": "(X, y, classes=None, *, sample_weight=None)",
    "GraphSVM.forget": "(label=None, *, indices=None)",
    "GraphSVM.predict": "(X)",
    "GraphSVM.predict_proba": "(X)",
    "WitnessMIL": "(*, gamma=None, scale='auto', sharpness=10.0, axes=128, ridge=0.5, background=None)",
    "WitnessMIL.fit": "(X, y, *, sample_weight=None)",
    "WitnessMIL.predict_instances": "(X)",
    "Collection": "(folder, labels=None, features=None, *, multi_label=False, background=None, "
    "project=True, weights=None, jobs=None, scheduler=None, reporter=None, "
    "label_column=None, path_column=None, encoding=None, class_level=None, words=None, classes=None, "
    "margin=None, objects=None, share_of=None, site_level=None, label_separator=None)",
    "Collection.bags": "()",
    "Collection.piles": "(count=None)",
    "Collection.index": "()",
    "Collection.fit": "(learner=None, *, focus=None, published=None)",
    "Collection.evaluate": "(learner=None, *, folds=5, shots=None, repeats=1, seed=0, "
    "tune=False, published=None)",
    "Collection.export": "(*, csv=None, folders=None, xmp=False, masks=None, coco=None, yolo=None, "
    "megadetector=None, bursts=None, only='all', split=(80, 20), learner=None, "
    "short_names=False, overwrite=False, published=None, counts=None, visits=None, "
    "camtrap_dp=None, sites=None, gap=None, leave_out=(), piles=None, report=None)",
    "load_model": "(path, *, weights=None, reporter=None)",
    "Mark": "(features, label, present)",
    "combine_kernels": "(learner, bags, y, *, grid=None, folds=5, seed=0)",
    "load_learner": "(path)",
    "read_bags": "(path, *, encoding=None)",
    "read_photo": "(path, max_side=256)",
    "save_learner": "(learner, path)",
    "tune": "(learner, bags, y, *, grid=None, folds=5, seed=0)",
}
_LABELS = (
    "--class-level --encoding --label-column --label-separator --margin --path-column --words --no-words "
)
_LABELS += "--objects --share-of --site-level --scheduler "
_NAMES = "--class --describe --no-labels "
FLAGS = {
    "": "--demo --help --version --weights -h FOLDER",
    "train": _LABELS
    + _NAMES
    + "--background --features --focus --help --jobs --labels --learner --published --no-published "
    "--multi-label --output --weights -h -o PHOTOS",
    "predict": "--counts --help --jobs --output --saliency --scheduler --weights --site-level "
    "--without -h -o MODEL PHOTOS",
    "evaluate": _LABELS + "--background --features --folds --help --jobs --json --labels --learner "
    "--published --no-published --multi-label --repeats --seed --shots --tune --weights -h DATA",
    "index": "--features --help --jobs --margin --scheduler --weights --words --no-words "
    "--site-level -h PHOTOS",
    "export": _LABELS
    + _NAMES
    + "--background --csv --features --folders --help --jobs --labels --learner --published "
    "--no-published --masks --multi-label --overwrite --piles --report --short-names --weights --xmp -h "
    "PHOTOS "
    "--bursts --coco --counts --megadetector --only --split --yolo "
    "--visits --camtrap-dp --sites --gap --leave-out",
}


def signature(function):
    """Names, kinds and defaults of the parameters, without their annotations."""
    found = inspect.signature(function)
    bare = [one.replace(annotation=one.empty) for one in found.parameters.values() if one.name != "self"]
    return str(inspect.Signature(bare))


def flags(command):
    parser = command_parser(command) if command else window_parser()
    return sorted(flag for action in parser._actions for flag in action.option_strings or [action.metavar])


def test_the_exported_names_are_the_listed_ones():
    assert sorted(milstudio.__all__) == sorted(
        ["MilStudioError", *(name for name in NAMES if "." not in name)]
    )


@pytest.mark.parametrize("name", NAMES)
def test_a_name_keeps_its_signature(name):
    found = milstudio
    for part in name.split("."):
        found = getattr(found, part)
    assert signature(found) == NAMES[name]


def test_the_commands_and_flags_are_the_listed_ones():
    assert {command: flags(command) for command in ("", *COMMANDS)} == {
        c: sorted(f.split()) for c, f in FLAGS.items()
    }


def test_every_flag_is_in_the_docs():
    text = (Path(__file__).parent.parent / "docs/commands.md").read_text("utf-8")
    assert [flag for own in FLAGS.values() for flag in own.split() if flag not in text] == []
