import numpy as np
import pytest

from milstudio.review import brightened, close_up, difference
from tests.support.photos import disc, trap_frame


def test_a_dark_photo_is_brightened_and_a_bright_one_left_alone():
    day = trap_frame("red", 0, 0)
    assert brightened(day) is day
    assert brightened(day // 6).mean() > 2 * (day // 6).mean()
    assert brightened(np.zeros((1, 1, 3), np.uint8)).max() == 0


def test_the_difference_lights_what_moved_whatever_the_exposure():
    others = [
        (trap_frame("empty", 0, frame) * gain).astype(np.uint8) for frame, gain in enumerate((0.7, 1, 0.8))
    ]
    frame = trap_frame("empty", 0, 5)
    frame[inside := disc(0.5, 0.5, 4)] //= 2
    shown = difference(frame, others).mean(axis=2)
    assert shown[inside].mean() > 3 * shown[~disc(0.5, 0.5, 7)].mean()


@pytest.mark.parametrize("box", [(0.19, 0.23, 0.22, 0.34), (0, 0, 1, 1), (0.99, 0.99, 0.01, 0.01)])
def test_a_close_up_is_a_thumbnail_of_its_box(box):
    shown = close_up(trap_frame("red", 0, 0), box)
    red = np.mean(shown[..., 0].astype(int) - shown[..., 1] > 100)
    assert max(shown.shape) == 256
    assert red == pytest.approx({0.19: 0.33, 0: 0.06, 0.99: 0}[box[0]], abs=0.03)
