"""The slow libraries load after the window is on show, and `--help` needs none of them."""

import pytest

from tests.support.commands import python

SLOW = {"numba", "sklearn", "skimage", "cv2", "huggingface_hub", "pyqtgraph"}


@pytest.mark.parametrize(
    ("module", "barred"),
    [("milstudio.gui.app.window", SLOW), ("milstudio.cli", SLOW | {"numpy", "PySide6"})],
    ids=["window", "arguments"],
)
def test_a_module_imports_without_the_slow_libraries(module, barred):
    outcome = python("-c", f"import sys, {module}; print(*sys.modules)")
    assert module in outcome.out.split()
    assert barred.intersection(outcome.out.split()) == set()
