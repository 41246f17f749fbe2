"""Random edits and file moves, against a plain model of what the project should hold."""

import copy
import itertools
import tempfile
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from milstudio.project import edits
from tests.support.driver import Driver, labels_of
from tests.support.photos import save, scene

PICK = st.integers(0, 11)


def pick(items, number):
    return sorted(items)[number % len(items)]


class Labelling(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.root, self.numbers = Path(self.scratch.name) / "photos", itertools.count()
        self.paths = {}  # of each picture; hidden while it is away
        self.classes, self.labels = {"first", "second"}, {}  # labels by picture
        self.past, self.future = [], []
        for _ in range(3):
            self.new_file()
        self.session = Driver(self.root)
        for name in sorted(self.classes):
            self.session.class_id(name)
        self.reopen()

    def teardown(self):
        self.session.close()
        self.scratch.cleanup()

    def new_file(self):
        picture = next(self.numbers)
        self.paths[picture] = save(self.root / f"{picture}.jpg", scene("red", picture)).name

    def here(self):
        return [picture for picture, path in self.paths.items() if not path.startswith(".")]

    def step(self, classes, labels):
        if (classes, labels) != (self.classes, self.labels):
            self.past.append((self.classes, self.labels))
            self.future.clear()
            self.classes, self.labels = copy.copy(classes), labels

    def notice(self, reopen):
        self.reopen() if reopen else self.session.look_again()

    @precondition(lambda self: self.classes and self.here())
    @rule(photos=st.lists(PICK, min_size=1, max_size=3), one=PICK)
    def label(self, photos, one):
        pictures, name = [pick(self.here(), photo) for photo in photos], pick(self.classes, one)
        self.session.label(name, *(self.paths[picture] for picture in pictures))
        self.step(self.classes, self.labels | dict.fromkeys(pictures, name))

    @precondition(lambda self: self.here())
    @rule(photo=PICK)
    def clear(self, photo):
        picture = pick(self.here(), photo)
        self.session.do(edits.clear_labels(self.session.state, [self.session.photo(self.paths[picture])]))
        self.step(self.classes, {key: name for key, name in self.labels.items() if key != picture})

    @rule()
    def add_class(self):
        self.session.class_id(name := f"class {next(self.numbers)}")
        self.step(self.classes | {name}, self.labels)

    @precondition(lambda self: len(self.classes) > 1)
    @rule(one=PICK, other=PICK)
    def merge(self, one, other):
        source = pick(self.classes, one)
        target = pick(self.classes - {source}, other)
        self.session.do(
            edits.merge_classes(self.session.state, *map(self.session.class_id, (source, target)))
        )
        self.step(self.classes - {source}, {p: target if n == source else n for p, n in self.labels.items()})

    @precondition(lambda self: self.classes)
    @rule(one=PICK)
    def forget(self, one):
        gone = pick(self.classes, one)
        self.session.do(edits.forget_class(self.session.state, self.session.class_id(gone)))
        self.step(self.classes - {gone}, {key: name for key, name in self.labels.items() if name != gone})

    @rule(back=st.booleans())
    def undo_or_redo(self, back):
        (self.session.document.undo if back else self.session.document.redo)()
        source, target = (self.past, self.future) if back else (self.future, self.past)
        if source:
            target.append((self.classes, self.labels))
            self.classes, self.labels = source.pop()

    @rule(reopen=st.booleans())
    def add_photo(self, reopen):
        self.new_file()
        self.notice(reopen)

    @rule(photo=PICK, place=st.sampled_from(["a.jpg", "b/a.jpg", "0.jpg", ".away.jpg"]), reopen=st.booleans())
    def move(self, photo, place, reopen):
        """A photo that has the name already gets the mover's old one."""
        picture, spare = pick(self.paths, photo), self.root / ".spare"
        old = self.paths[picture]
        (self.root / old).rename(spare)
        for other in [key for key, path in self.paths.items() if path == place and key != picture]:
            (self.root / place).rename(self.root / old)
            self.paths[other] = old
        (self.root / place).parent.mkdir(exist_ok=True)
        spare.rename(self.root / place)
        self.paths[picture] = place
        self.notice(reopen)

    @rule()
    def reopen(self):
        self.session.close()
        self.session = Driver(self.root)
        self.session.settle()
        self.past, self.future = [], []

    @invariant()
    def agrees(self):
        state, here = self.session.state, self.here()
        assert sorted(photo.path for photo in state.own_photos()) == sorted(self.paths[key] for key in here)
        assert {one.name for one in state.classes.values()} == self.classes
        assert labels_of(state) == {self.paths[key]: name for key, name in self.labels.items() if key in here}
        assert set(self.session.trainer.predictions.class_ids) <= state.classes.keys()


TestLabelling = Labelling.TestCase
TestLabelling.settings = settings(max_examples=15, stateful_step_count=25)
