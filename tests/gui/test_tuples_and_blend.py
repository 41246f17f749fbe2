from PySide6.QtWidgets import QCheckBox

from milstudio.project import Settings


def test_conmil_can_sort_by_tuples_and_draws_the_deciding_regions(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.menu("Settings")
    next(box for box in user.dialog().findChildren(QCheckBox) if "together" in box.text()).setChecked(True)
    user.dialog().accept()
    user.select("fish7")
    user.settle()
    assert user.session.trainer.model.sorter.scorers["whole"].fitted.learner.scoring == "tuples"
    assert user.predicted("fish7") == "fish"
    assert 1 <= len(user.inspector.canvas.layers.together) <= 4


def test_tune_blends_kernels_which_the_settings_keep(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.menu("Tune")
    user.settle()
    user.menu("Settings")
    user.dialog().accept()
    user.settle()
    settings = user.session.state.settings
    assert (
        len(user.session.trainer.model.sorter.scorers["whole"].fitted.learner.kernels)
        == len(settings.blend)
        == 3
    )
    assert Settings.from_json(settings.to_json()) == settings
    assert user.predicted("fish7") == "fish"
