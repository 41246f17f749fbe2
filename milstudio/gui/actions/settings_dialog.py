"""The dialog for a project's settings."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QLayout, QSpinBox, QWidget

from milstudio.features import FEATURE_SETS, MOST_MARGIN, MOST_REGIONS, NO_MARGIN
from milstudio.gui.common.dialogs import dialog
from milstudio.gui.common.widgets import STRETCH, button, choose, combo, configured, label, row, toggle
from milstudio.learners import PHOTO_LEARNERS
from milstudio.project import Settings


def edit_settings(
    parent: QWidget, settings: Settings, apply: Callable[[Settings], object], tune: Callable[[], object]
) -> None:
    """Open the settings dialog. If it is accepted, `apply` is called with the new settings.

    The button "Apply and tune" accepts it, and then calls `tune` as well.
    """
    kind = combo((found.title, found.name) for found in FEATURE_SETS.values())
    focus = combo([("The object", "object"), ("The object with its context", "context")])
    for box, value in ((kind, settings.features.kind), (focus, settings.focus)):
        choose(box, value)
    regions, order = _whole(settings.features.regions, 1, MOST_REGIONS), _whole(settings.order, 1, 6)
    sides = zip(("top", "bottom", "left", "right"), settings.features.margin or NO_MARGIN, strict=True)
    top, bottom, left, right = (_whole(value, 0, MOST_MARGIN, f"{side} ", "%") for side, value in sides)
    ignored = combo(
        [("Strips that a camera has printed", "strips"), ("A fixed margin", "margin"), ("Nothing", "nothing")]
    )
    choose(ignored, {None: "strips", NO_MARGIN: "nothing"}.get(settings.features.margin, "margin"))
    sharpness, sparsity = _factor(settings.sharpness), _factor(settings.sparsity)
    multi_label = configured(QCheckBox("A photo can have several labels"), checked=settings.multi_label)
    tuples = configured(
        QCheckBox("Combined sorts by regions that occur together"), checked=settings.sorts_by_tuples
    )
    tuning = button("Apply and tune", tip="Fit sharpness and sparsity to your labels, by cross-validation")

    form = QFormLayout(horizontalSpacing=16, verticalSpacing=8)
    form.addRow(label("Photos", "heading"))
    form.addRow("Features", kind)
    form.addRow("Regions in a photo", row(regions, STRETCH))
    form.addRow("Ignore", ignored)
    form.addRow("Margin", row(top, bottom, left, right))
    form.addRow("", label("Changing these indexes the photos again. Labels and marks stay.", "muted"))
    form.addRow(label("Learning", "heading"))
    form.addRow("Labels", multi_label)
    form.addRow("Saliency shows", focus)
    details = toggle("Details", lambda: show_details(), "The settings of the learners' kernels")
    form.addRow("", row(details, STRETCH))
    first_detail = form.rowCount()
    form.addRow(
        "Kernel sharpness", row(sharpness, label("higher counts only close matches", "muted"), STRETCH)
    )
    form.addRow(
        "HSR-MIL sparsity", row(sparsity, label("higher lets fewer examples decide", "muted"), STRETCH)
    )
    form.addRow("ConMIL order", row(order, label("the most regions in a combination", "muted"), STRETCH))
    form.addRow("ConMIL scoring", tuples)
    for field in (tuples, focus):  # the published methods have neither
        field.setEnabled(not settings.published)
    form.addRow("", row(tuning, STRETCH))

    def show_details() -> None:
        for place in range(first_detail, form.rowCount()):
            form.setRowVisible(place, details.isChecked())

    def on_choice() -> None:
        if ignored.currentData() != "margin":
            for side in (top, bottom, left, right):
                side.setValue(0)

    def on_side(value: int) -> None:
        if value:
            choose(ignored, "margin")

    def accept() -> None:
        margin = top.value(), bottom.value(), left.value(), right.value()
        features = replace(
            settings.features.with_kind(kind.currentData()),
            regions=regions.value(),
            margin=None if ignored.currentData() == "strips" else margin,
        )
        apply(
            replace(
                settings,
                features=features,
                multi_label=multi_label.isChecked(),
                focus=focus.currentData(),
                sharpness=sharpness.value(),
                sparsity=sparsity.value(),
                order=order.value(),
                blend=settings.blend if sharpness.value() == settings.sharpness else (),
                tuples=tuples.isChecked(),
                learner=_learner(settings, tuples=tuples.isChecked()),
            )
        )

    ignored.currentIndexChanged.connect(on_choice)
    for side in (top, bottom, left, right):
        side.valueChanged.connect(on_side)
    shown = dialog(parent, "Settings", form, "Apply")
    shown.accepted.connect(accept)
    if layout := shown.layout():
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)  # it follows the details
    show_details()
    for other in (tuning, details):
        other.setAutoDefault(False)
    tuning.clicked.connect(shown.accept)
    tuning.clicked.connect(lambda: tune())
    shown.open()


def _learner(settings: Settings, *, tuples: bool) -> str:
    """Return the name of the learner that suits the choice to sort by `tuples` of regions.

    Only ConMIL has tuples, so in Combined it takes HSR-MIL's place for as long as they are asked for.
    """
    if tuples == settings.sorts_by_tuples:
        return settings.learner
    return next(kind.name for kind in PHOTO_LEARNERS.values() if kind.tensor == tuples)


def _whole(value: int, least: int, most: int, prefix: str = "", suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=least, maximum=most, prefix=prefix, suffix=suffix)
    box.setValue(value)
    return box


def _factor(value: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox(minimum=0.1, maximum=10, singleStep=0.25, suffix="×")
    box.setValue(value)
    return box
