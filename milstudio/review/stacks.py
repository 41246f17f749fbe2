"""Show each burst as one of its frames."""

from collections.abc import Sequence

from milstudio.models import Bursts, Predictions
from milstudio.project import State
from milstudio.store import Frames


def deciding_frames(
    state: State, predictions: Predictions, bursts: Bursts, photos: Sequence[int], frames: Frames
) -> dict[int, int]:
    """Map each photo to the frame of its burst, among `photos`, that shows something most plainly.

    A frame with a label other than the background or "none of these" goes first. For fixed cameras without
    predictions, the frame in which most moved is the plainest.
    """
    solitary, best = state.solitary_classes(), dict[int, tuple[tuple[bool, float], int]]()
    shown = predictions.plainness(photos)
    if state.survey.fixed and not len(predictions):
        shown[[photo in frames for photo in photos]] = frames.only(
            filter(frames.__contains__, photos)
        ).sightings("presence")[:, 0]
    for photo, plainness in zip(photos, shown.tolist(), strict=True):
        rank = any(label.class_id not in solitary for label in state.labels.get(photo, ())), plainness
        if (burst := bursts.of(photo)[0]) not in best or rank > best[burst][0]:
            best[burst] = rank, photo
    return {photo: best[bursts.of(photo)[0]][1] for photo in photos}


def first_frames(bursts: Bursts, photos: Sequence[int]) -> dict[int, int]:
    """Map each photo to the frame of its burst that comes first in `photos`."""
    firsts: dict[int, int] = {}
    return {photo: firsts.setdefault(bursts.of(photo)[0], photo) for photo in photos}
