"""The classes and photos of a lecture, copied from a project. Nothing here changes the project."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from milstudio import learners
from milstudio.demo.guests import Addition, Guest
from milstudio.demo.scenarios import Role, Taught
from milstudio.features import Analysis
from milstudio.files import is_samples
from milstudio.learners import METHODS
from milstudio.models import Dataset, Likeness, Words
from milstudio.project import Change, Label, Photo, PhotoClass, State, edits
from milstudio.store import Frames, PhotoStore

MOST_CLASSES = 10
_MOST_TRAINING, _MOST_HELD_OUT = 20, 10  # photos of each class


@dataclass(frozen=True, eq=False)
class Cast:
    """The classes and photos that take part in a lecture, with their features.

    It holds a copy of the project's state and one `Role` for each class. A cast is never changed once it is
    made, so any thread may use it.
    """

    state: State
    frames: Frames
    store: PhotoStore
    seed: int
    roles: tuple[Role, ...] = ()
    guests: Mapping[int, Guest] = field(default_factory=dict)  # pictures from outside the project, by id
    additions: frozenset[Addition] = frozenset()  # the batches that the guests came from

    @classmethod
    def of(cls, dataset: Dataset, store: PhotoStore, seed: int) -> "Cast":
        """Make a cast of the project's largest classes, each split by `seed` for training and testing.

        For the sample photos, and for a project without labels, the subfolders are the classes.
        """
        state = cls.state_of(dataset)
        if is_samples(store.root) or not state.labels:
            state.labels = {}
            state.apply(edits.label_from_subfolders(state))
        cast, by_class = cls(state, dataset.frames, store, seed), dict[int, list[int]]()
        for photo, ids in cast._everything().labelled.items():
            if len(ids) == 1 and not state.classes[ids[0]].none:
                by_class.setdefault(ids[0], []).append(photo)
        largest = sorted(by_class, key=lambda key: -len(by_class[key]))[:MOST_CLASSES]
        roles = tuple(cast._split(state.classes[key], by_class[key]) for key in sorted(largest))
        used = (photo.id for role in roles for photo in role.photos)
        return replace(cast, roles=roles, frames=Frames.of(dataset.frames.only(used)))

    @staticmethod
    def state_of(dataset: Dataset) -> State:
        """Copy a project's state for a lecture, which has one class a photo and no objects."""
        settings = replace(dataset.settings, multi_label=False, counting=False)
        return replace(dataset.state.copy(), objects={}, checked={}, settings=settings)

    def with_addition(self, addition: Addition) -> "Cast":
        """Return a cast that also has the addition's pictures, as a new class or in the class of that name.

        Only a new class that is made of files alone gets held-out photos. Recorded and pasted pictures are
        never held out, since a camera's frames are too alike to test each other. Analysing the pictures may
        raise `WeightsError`.
        """
        name, guests = addition.name, addition.guests(self.store, self.state.settings.features)
        state, added = self.state.copy(), dict(enumerate(guests, self.state.next_photo))
        known = edits.class_named(state, name)
        photos = {key: replace(guest.photo, id=key) for key, guest in added.items()}
        state.apply(Change(photos=photos, thumbnails={key: guest.jpeg for key, guest in added.items()}))
        self.store.add_thumbnails(state)
        frames = Frames.of({**self.frames, **{key: guest.analysis.regions for key, guest in added.items()}})
        cast = replace(self, state=state, frames=frames, guests={**self.guests, **added})
        roles = {role.of.id: role for role in self.roles}
        if known.id in roles or any(guest.jpeg for guest in guests):
            role = roles.get(known.id, Role(known, (), ()))
            roles[known.id] = replace(role, training=(*role.training, *photos.values()))
        else:
            roles[known.id] = cast._split(known, list(photos))
        return replace(cast, roles=tuple(roles.values()), additions=self.additions | {addition})

    def role_named(self, name: str) -> Role | None:
        known = edits.find_class(self.state, name)
        return next((role for role in self.roles if known and role.of.id == known.id), None)

    @property
    def held_out(self) -> Frames:
        """The features of the held-out photos of all classes."""
        return self.frames.only(photo.id for role in self.roles for photo in role.held_out)

    def tests(self, taught: Taught) -> dict[int, int]:
        """Map each held-out photo of the taught classes to its class, unless that photo is taught itself."""
        roles = (role for role in self.roles if role.of.id in taught)
        return {p.id: role.of.id for role in roles for p in role.held_out if p.id not in taught[role.of.id]}

    def role_of(self, photo: Photo) -> Role | None:
        return next((role for role in self.roles if photo in role.photos), None)

    def analysis(self, photo: int) -> Analysis:
        """Return a photo's analysis: from memory for a guest, and otherwise from the store."""
        if photo in self.guests:
            return self.guests[photo].analysis
        return self.store.analysis(self.state.photos[photo], self.state.settings.features)

    def dataset(self, method: str, taught: Taught) -> Dataset:
        """Return the dataset for a method to learn from, in which only the `taught` photos have labels."""
        labels: dict[int, tuple[Label, ...]] = {
            p: (Label(key),) for key, photos in taught.items() for p in photos
        }
        photos = {p.id: p for role in self.roles for p in role.photos}
        classes = {key: photo_class for key, photo_class in self.state.classes.items() if key in taught}
        state = State(
            self.state.settings.with_method(METHODS[method]),
            classes,
            photos,
            labels,
            bursts=self.state.bursts,
        )
        return replace(self._everything(), state=state, frames=self.frames.only(photos))

    def _everything(self) -> Dataset:
        """Return the cast's whole state as a dataset, whatever is taught."""
        return Dataset(
            self.state,
            self.frames,
            self.analysis,
            Words(self.store.words.text),
            lambda key: self.store.thumbnail(self.state.photos[key]),
        )

    def _split(self, of: PhotoClass, photos: list[int]) -> Role:
        """Split a class's photos at random for training and testing. Bursts and copies stay on one side."""
        photos = np.random.default_rng(self.seed).permutation(photos)[: 4 * _MOST_TRAINING].tolist()
        groups = Likeness(self._everything(), photos).groups()
        sides = learners.few_shot_split(
            np.zeros(len(photos), int), groups, min(_MOST_TRAINING, (len(photos) + 1) // 2), self.seed
        )
        training, held_out = (tuple(self.state.photos[photos[row]] for row in side) for side in sides)
        return Role(of, training, held_out[:_MOST_HELD_OUT])
