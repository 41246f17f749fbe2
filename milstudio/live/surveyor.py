"""Keep an open folder's sites up to date, and give the frames of fixed cameras their sightings."""

from collections.abc import Callable
from dataclasses import replace

from milstudio.collection import Folder
from milstudio.errors import WeightsError
from milstudio.events import Event
from milstudio.files import printable
from milstudio.live.indexer import Indexer
from milstudio.live.scheduler import Job, Scheduler
from milstudio.models import comparisons, find_bursts, find_survey
from milstudio.project import Change, Survey, survey_edits
from milstudio.store import Comparison, sight_all, split_done


class Surveyor:
    """Finds a folder's sites in the background, and compares fixed cameras' frames to see what has moved.

    The frames are compared once all are indexed, since only then are the bursts known. Use it on the main
    thread only.
    """

    def __init__(
        self, folder: Folder, indexer: Indexer, scheduler: Scheduler, visible: Callable[[], set[int]]
    ) -> None:
        self.sites: dict[str, int] = {}  # each with the number of its photos
        self.searched = False  # whether a search for sites has finished yet
        self.progress = 0, 0  # frames compared, and frames to compare in all
        self.changed: Event[[]] = Event()  # the sites have been searched for again
        self.sighted: Event[[]] = Event()  # more frames have their sightings, or other ones
        self._folder, self._indexer, self._scheduler, self._visible = folder, indexer, scheduler, visible
        self._planned, self._layout = False, _layout(folder.state.survey)

    def is_recalling(self) -> bool:
        """Return whether the sightings that are on disk are about to be taken up.

        Learning waits for that, since a model without them is of no use.
        """
        return not self._planned and self._scheduler.busy(Job.PLAN_SIGHTINGS)

    def search(self) -> None:
        """Look for the sites again, after photos have come or gone, or a person has changed the sites."""
        state, store = self._folder.state.copy(), self._folder.store
        self._layout = _layout(state.survey)

        def work() -> tuple[Survey, dict[str, int]]:
            survey = find_survey(
                state, lambda key: store.thumbnail(state.photos[key]), printable(store.root.name)
            )
            return survey, survey_edits.site_names(replace(state, survey=survey))

        def take(found: tuple[Survey, dict[str, int]]) -> None:
            if _layout(now := self._folder.state.survey) == _layout(
                state.survey
            ):  # else another search is on its way
                self.searched, (survey, self.sites) = True, found
                survey = replace(now, fixed=survey.fixed, level=survey.level, names=survey.names)
                self._layout = _layout(survey)
                self._folder.record(Change(survey=survey if survey != now else None))
                self.changed.emit()
                self.compare()

        self._scheduler.compute(Job.FIND_SITES, work, take, interrupt=False)

    def on_change(self, change: Change) -> None:
        if change.survey and change.title and _layout(change.survey) != self._layout:
            self.search()
        elif change.bursts and change.title:
            self.compare()

    def compare(self) -> None:
        """Start or resume computing the missing sightings. It does nothing until all photos are indexed."""
        (done, total), folder = self._indexer.progress, self._folder
        if done < total or not folder.digests or not (folder.state.survey.fixed or folder.compared):
            return
        dataset = folder.dataset()

        def work() -> tuple[dict[int, str], list[Comparison]]:
            dataset.state.apply(find_bursts(dataset))
            return split_done(dataset.frames, comparisons(dataset))

        self._scheduler.cancel(Job.SIGHT)
        self._scheduler.compute(Job.PLAN_SIGHTINGS, work, self._start)

    def stop(self) -> None:
        self._scheduler.cancel(Job.PLAN_SIGHTINGS, Job.SIGHT)

    def reset(self) -> None:
        """Stop comparing and clear the progress, since photos are about to be indexed, perhaps anew."""
        self.stop()
        self.progress = 0, 0

    def _start(self, plan: tuple[dict[int, str], list[Comparison]]) -> None:
        """Take up the sightings that exist, and compute the others, for labelled and visible photos first."""
        folder, (done, lacking) = self._folder, plan
        self._planned, self.progress = True, (0, sum(len(one.frames) for one in lacking))
        folder.compared = {photo: key for photo, key in done.items() if photo in folder.digests}
        self.sighted.emit()
        if not lacking:
            return
        urgent, frames, features = (
            folder.state.labels.keys() | self._visible(),
            folder.dataset().frames,
            folder.indexed_as,
        )
        lacking.sort(key=lambda one: urgent.isdisjoint(photo.id for photo in one.frames))

        def work() -> None:
            try:
                for keys in sight_all(folder.store, frames, lacking, features):
                    self._scheduler.deliver(self._absorb, keys)
                self._scheduler.deliver(self._finish, None)
            except WeightsError as error:
                self._scheduler.deliver(self._indexer.lack_weights, error.with_traceback(None))

        self._scheduler.submit(Job.SIGHT, work, interrupt=True)

    def _absorb(self, keys: dict[int, str]) -> None:
        self._folder.compared |= {photo: key for photo, key in keys.items() if photo in self._folder.digests}
        self.progress = self.progress[0] + len(keys), self.progress[1]
        self.sighted.emit()

    def _finish(self, _: None) -> None:
        self.progress = 0, 0


def _layout(survey: Survey) -> tuple[object, ...]:
    """Return the fields of a survey that decide which photo is at which site."""
    return survey.fixed, survey.level, survey.by_person, survey.names, survey.moved
