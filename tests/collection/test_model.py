"""What a `Model` keeps while it changes, and how it sorts another folder."""

from dataclasses import replace

import pytest

from milstudio import Collection, load_model
from milstudio.errors import InputError
from milstudio.models import read_model
from milstudio.models.io.model_file import write_model
from milstudio.project import BurstMode
from tests.support.photos import camera_card, collection


def test_the_learner_and_the_focus_outlast_every_class(tmp_path):
    collection(tmp_path / "first", ["red", "green"], each=3)
    collection(tmp_path / "second", ["blue", "green"], each=3, seed=1)
    model = Collection(tmp_path / "first", features="classic").fit("conmil", focus="context")
    model.forget("red").forget("green").add(Collection(tmp_path / "second")).save(tmp_path / "m")
    assert (model.classes, model.learner) == (["blue", "green"], "conmil")
    assert read_model(tmp_path / "m").settings.focus == "context"


def test_a_wrong_focus_gets_a_short_message(tmp_path):
    collection(tmp_path, each=1)
    with pytest.raises(InputError, match=r"^focus must be 'object' or 'context', not 'objects'$"):
        Collection(tmp_path, features="classic").fit(focus="objects")


def test_a_model_of_shared_bursts_gives_each_burst_one_prediction(tmp_path):
    taught = camera_card(tmp_path / "taught", ["red", "blue", "red", "blue"])
    labels = {
        path.name: "red" if int(path.name.split("-")[0]) % 2 == 0 else "blue"
        for path in taught.glob("*-0.jpg")
    }
    Collection(taught, labels, features="classic").fit().save(tmp_path / "m")
    others = Collection(camera_card(tmp_path / "others", ["blue", "red"]))

    def confidences(mode):
        saved = read_model(tmp_path / "m")
        write_model(tmp_path / "m", replace(saved, settings=replace(saved.settings, bursts=mode)))
        return {row.confidence for row in load_model(tmp_path / "m").predict(others)}

    assert len(confidences(BurstMode.APART)) > 2
    assert len(confidences(BurstMode.SHARED)) == 2
