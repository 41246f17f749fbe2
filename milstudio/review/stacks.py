"""Show each burst as one of its frames."""

from collections.abc import Sequence

from milstudio.models import Bursts, Predictions
from milstudio.project import State
from milstudio.store import Frames


def deciding_frames(
    state: State, predictions: Predictions, bursts: Bursts, photos: Sequence[int], frames: Frames
) -> dict[int, int]:
    """For each of the photos, the frame of its burst among them that shows most, or in which most moved."""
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
    """For each of the photos, the frame of its burst that comes first among them."""
    firsts: dict[int, int] = {}
    return {photo: firsts.setdefault(bursts.of(photo)[0], photo) for photo in photos}
