import numpy as np

from milstudio.models.predictions.table import Batch, Predictions
from milstudio.project import edits
from milstudio.project.records import Photo, Settings
from milstudio.project.state import Change, State
from milstudio.review.filters import Filter, Show, select


def predicted(rows):
    """Columns: a, b and "None of these", with several labels."""
    state = State(Settings(multi_label=True))
    for name in ("a", "b", edits.NONE_NAME):
        state.apply(edits.add_class(state, name))
    state.apply(Change(photos={key: Photo(key, f"{key}.jpg", 0, 0) for key in range(1, len(rows) + 1)}))
    predictions = Predictions(state)
    predictions.update(Batch(list(state.photos), (1, 2, 3), np.array(rows), np.zeros(len(rows))))
    return state, predictions


def test_the_filter_the_badge_and_accepting_agree_on_what_is_unsure():
    state, predictions = predicted([[0.1, 0.1, 0.1], [0.95, 0.05, 0.05], [0.6, 0.6, 0.4]])
    badged = [key for key in state.photos if predictions.of(key).unsure]
    assert badged == select(state, predictions, Filter(Show.UNSURE)) == [1, 3]
    assert predictions.sure_above([1, 2, 3], 0.5) == [2]


def test_none_of_these_is_never_predicted_with_a_class():
    _, predictions = predicted([[0.9, 0.7, 0.6], [0.6, 0.1, 0.9]])
    assert predictions.decide([1, 2]).classes() == [(1, 2), (3,)]
    assert all(predictions.of(key).confidence < 0.5 for key in (1, 2))
