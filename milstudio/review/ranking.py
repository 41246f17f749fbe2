"""The orders that need features: what to label next, which labels to check, and what is similar."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from milstudio import features
from milstudio.arrays import Floats, Ints, squared_distances, unit_length
from milstudio.features import Spot
from milstudio.learners import HSR
from milstudio.models import Bursts, Dataset, Likeness, PhotoModel, Predictions, cell_bags, region_bags
from milstudio.models.objects import Census
from milstudio.project import WHOLE_PHOTO, is_checked
from milstudio.review.filters import by_rank
from milstudio.store import Frames
from milstudio.work import checkpoint, tracked

_CANDIDATES = 1500
_CAREFUL_PICKS = 120
_REACH = 0.4  # how far a pick covers, as a share of the median squared distance between photos
#: How much a pick covers itself. At 1, outliers that stand for nothing else would crowd the first rows.
_OWN_WORTH = 0.5
_QUIET_WORTH = 0.5  # the relative worth of a label on a frame in which nothing has moved
_DOUBT_FLOOR = 0.005


def suggested(
    dataset: Dataset,
    predictions: Predictions,
    photos: Sequence[int],
    censuses: Mapping[int, Census] | None = None,
) -> list[int]:
    """Order photos by how much a label on each would settle, or with `censuses` a correction of its objects.

    Each pick is the photo that stands for the most doubt among the unlabelled ones, given the
    labels and the picks before it. So without labels the first picks are varied, later they are
    the least sure, and a near-copy of a pick has nothing left to add.
    """
    state = dataset.state
    done = (
        state.labels.keys()
        if censuses is None
        else {k for k, a in state.checked.items() if is_checked(WHOLE_PHOTO, a)}
    )
    open_ = [key for key in photos if key not in done and key in dataset.frames]
    rest = sorted(set(photos).difference(open_), key=lambda key: (key in done, key))
    if len(open_) < 2:
        return open_ + rest
    doubt = _doubt(predictions, open_) if censuses is None else _object_doubt(censuses, open_)
    presence = np.concatenate([b.sightings("presence")[:, 0] for b in dataset.frames.only(open_).blocks()])
    doubt = doubt * np.where(presence < 0, _QUIET_WORTH, 1)
    noise = np.random.default_rng(0).gumbel(size=len(open_))
    candidates = np.argsort(-np.log(doubt) - noise)[:_CANDIDATES]
    labelled = (
        list(dataset.examples) if censuses is None else [key for key in dataset.corrected if key in done]
    )
    vectors = _summaries(dataset.frames.only([*(open_[row] for row in candidates), *labelled]))
    picks = candidates[_cover(vectors[: len(candidates)], vectors[len(candidates) :], doubt[candidates])]
    others = np.setdiff1d(np.arange(len(open_)), picks)
    ordered = [open_[row] for row in (*picks, *others[np.argsort(-doubt[others], kind="stable")])]
    return _new_sites_first(dataset, _spread_copies(dataset, ordered, len(picks))) + rest


def suspect(
    dataset: Dataset, photos: Sequence[int], known: PhotoModel | None = None, shared: Bursts | None = None
) -> dict[int, int]:
    """Return the photos whose labels the others contradict, the worst first, each with a likelier class.

    HSR-MIL judges, since it holds a photo out exactly. A `known` model spares it most of the fit.
    Labels that were accepted in bulk are judged too, and each of the `shared` bursts is judged as one.
    """
    state, shared, settings = dataset.state, shared or Bursts(), dataset.settings
    model = PhotoModel(dataset.with_method(replace(settings, learner=HSR.name).method))
    labelled = [key for key in photos if key in state.labels and key in dataset.frames]
    if not (model.can_sort and labelled):
        return {}
    held_out = model.learn_sorting(known).held_out(
        [key for key in shared.frames(labelled) if key in dataset.frames]
    )
    held_out.share(shared)
    if not (labelled := [key for key in labelled if key in held_out.photos]):
        return {}
    table, given = (
        held_out.decide(labelled).probabilities,
        np.zeros((len(labelled), len(model.class_ids)), bool),
    )
    for row, photo in enumerate(labelled):
        given[row] = np.isin(model.class_ids, [label.class_id for label in state.labels[photo]])
    others = np.where(given, 0, table)
    agreement = np.where(given, table, 1).min(axis=1) - others.max(axis=1)
    return {
        labelled[row]: model.class_ids[others[row].argmax()]
        for row in np.argsort(agreement, kind="stable")
        if agreement[row] < 0
    }


def similar(dataset: Dataset, photos: Sequence[int], photo: int, spot: Spot | None = None) -> list[int]:
    """Order photos by likeness to a photo, or by their best match for the cells or the region at a spot."""
    indexed, wanted = [key for key in photos if key in dataset.frames], dataset.frames[photo]
    if not indexed:
        return []
    frames, parts = dataset.frames.only(indexed), dataset.analysis(photo).parts if spot else None
    if not (spot and parts and (inner := parts.within_window(spot))):
        query = _summaries(dataset.frames.only([photo]))
        apart = (squared_distances(query, _summaries(block))[0] for block in tracked(frames.blocks()))
        return by_rank(indexed, np.concatenate(list(apart)))
    if wanted.cells:
        query = unit_length(features.cells_under(inner, wanted.cells) @ wanted.cells.features)
    else:
        query = wanted.features[parts.region_at(spot.x, spot.y)].astype(np.float32)
    nearest = []
    for bags in map(cell_bags if wanted.cells else region_bags, tracked(frames.blocks())):
        nearest.append(np.minimum.reduceat(bags.norms - 2 * bags.instances @ query, bags.starts[:-1]))
    return by_rank(indexed, np.concatenate(nearest))


def burst_of(dataset: Dataset, seeds: Sequence[int]) -> list[int]:
    """Return the photos `seeds`, followed by the other frames of their bursts and their copies."""
    photos = np.array([photo.id for photo in dataset.state.own_photos() if photo.id in dataset.frames], int)
    groups = Likeness(dataset, photos.tolist()).groups()
    return list(dict.fromkeys([*seeds, *photos[np.isin(groups, groups[np.isin(photos, seeds)])].tolist()]))


def _doubt(predictions: Predictions, photos: Sequence[int]) -> Floats:
    """Return how unsure each photo's prediction is, (photos,), as a weight above 0."""
    decisions = predictions.decide(photos)
    table, strangeness = decisions.probabilities, decisions.strangeness
    if not decisions.known.any():
        return np.ones(len(photos))
    ordered = np.sort(table, axis=1)
    margin = np.abs(2 * table - 1).min(axis=1) if predictions.multi_label else ordered[:, -1] - ordered[:, -2]
    # A photo unlike every class may be the first of a new one, however sure the choice among the old.
    return np.sqrt(np.maximum(1 - margin, np.clip(strangeness - 1, 0, 1)) + _DOUBT_FLOOR)


def _object_doubt(censuses: Mapping[int, Census], photos: Sequence[int]) -> Floats:
    """Return how unsure each photo's objects are, (photos,). One that was not searched gets the median."""
    usual = float(np.median([census.doubt for census in censuses.values()] or [1]))
    return np.sqrt([(censuses[key].doubt if key in censuses else usual) + _DOUBT_FLOOR for key in photos])


def _cover(candidates: Floats, labelled: Floats, doubt: Floats) -> Ints:
    """Pick rows of `candidates` by greedy facility location, and return them in the order picked.

    Each pick most raises the coverage of the candidates, weighted by `doubt`, beyond what `labelled` covers.
    The shapes are (candidates, d), (labelled, d) and (candidates,).
    """
    distances = squared_distances(candidates, candidates)
    width = _REACH * float(np.median(distances)) + 1e-9
    alike = np.exp(-distances / width)
    np.fill_diagonal(alike, _OWN_WORTH)
    covered = np.exp(-squared_distances(candidates, labelled) / width).max(axis=1, initial=0)
    weights, gains, picks = doubt.astype(np.float32), np.full(len(doubt), np.inf), []
    for _ in range(min(_CAREFUL_PICKS, len(doubt))):
        checkpoint()
        fresh = np.zeros(len(doubt), bool)
        while not fresh[best := int(gains.argmax())]:  # gains only fall, so few need working out again
            gains[best], fresh[best] = weights[best] * (np.maximum(alike[best] - covered, 0) @ weights), True
        picks.append(best)
        covered, gains[best] = np.maximum(covered, alike[best]), -np.inf
    return np.array(picks)


def _spread_copies(dataset: Dataset, ordered: list[int], picks: int) -> list[int]:
    """Of a burst, keep the first photo in its place and send the others to later rounds."""
    head = ordered[: picks + _CANDIDATES]
    turns: dict[int, int] = {}
    rounds = []
    for group in Likeness(dataset, head).groups().tolist():
        rounds.append(turns.get(group, 0))
        turns[group] = rounds[-1] + 1
    return by_rank(head, np.array(rounds)) + ordered[len(head) :]


def _new_sites_first(dataset: Dataset, ordered: list[int]) -> list[int]:
    """Move the first photo of each site that has no label to the front of the order."""
    survey, photos = dataset.state.survey, dataset.state.photos
    if survey.level is None and not survey.moved:
        return ordered
    firsts = {survey.site_of(photos[key]): key for key in reversed(ordered)}
    for key in dataset.labelled:
        firsts.pop(survey.site_of(photos[key]), None)
    wanted = set(firsts.values())
    return sorted(ordered, key=lambda key: key not in wanted)


def _summaries(frames: Frames) -> Floats:
    """Return one vector for each photo, (photos, 2 d), by which photos are compared.

    It describes what moved in a fixed camera's frame. Otherwise it joins the features of the whole photo and
    the weighted mean of its regions.
    """
    weights = frames.column("importance").astype(np.float32)
    means = np.einsum("nr,nrd->nd", weights / weights.sum(axis=1, keepdims=True), frames.column("features"))
    summaries = np.hstack([frames.column("whole"), means], dtype=np.float32)
    if (sighted := frames.sighted()).any():
        summaries[sighted] = 2**0.5 * frames.sightings("look")[sighted]
    return summaries
