"""The hub's client reads its settings at import, so these run in processes of their own."""

import socket

import pytest

from milstudio.errors import WeightsError
from milstudio.features.backbones.weights import DINOV2, SIGLIP
from milstudio.files.places import shipped
from tests.support.commands import python
from tests.support.hub import CONTENT, DIGEST, serving
from tests.support.photos import collection

DOWNLOAD = f"""
import dataclasses, os, sys
from milstudio.errors import Cancelled, WeightsError
from milstudio.features.backbones import hub, weights
from milstudio.work import watched

small = dataclasses.replace(weights.DINOV2, size={len(CONTENT)}, sha256="{DIGEST}")
for step in sys.argv[1:]:
    seen = [0]

    def watch(fraction):
        seen.append(fraction or 0)
        if fraction and step == "cancel":
            raise Cancelled
        if fraction and step == "die":
            os._exit(9)

    if step == "hurry":
        hub._PATIENCE = 0.3
    try:
        with watched(watch):
            small.download()
        print("done", max(seen), small.find().stat().st_size)
    except (Cancelled, WeightsError) as error:
        print(type(error).__name__, error, small.find())
"""
COMMANDS = """
import sys
from milstudio.cli import main

for line in sys.argv[1:]:
    print(main(line.split("|")))
    print("--", file=sys.stderr)
"""


@pytest.fixture
def hub():
    with serving() as started:
        yield started


@pytest.fixture
def call(tmp_path):
    def call(address, *arguments, **variables):
        hub = {
            "HF_ENDPOINT": address,
            "HF_HOME": str(tmp_path / "hub"),
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        plain = {"HF_HUB_OFFLINE": "0", "no_proxy": "*", "MILSTUDIO_WEIGHTS_DIR": ""}
        telemetry = dict.fromkeys(("HF_HUB_DISABLE_TELEMETRY", "DISABLE_TELEMETRY", "DO_NOT_TRACK"), "0")
        return python("-c", *arguments, **hub | plain | telemetry | variables)

    return call


DONE = f"done 1.0 {len(CONTENT)}"


@pytest.mark.parametrize("first", ["milstudio", "huggingface_hub.file_download"])
def test_only_the_weights_are_requested_whatever_was_imported_first(hub, call, first):
    callers_own = """
from huggingface_hub import constants
print(constants.HF_HUB_DISABLE_TELEMETRY, os.environ["HF_HUB_DISABLE_TELEMETRY"])
"""
    outcome = call(hub.address, f"import {first}{DOWNLOAD}{callers_own}", "finish")
    assert outcome.out.splitlines() == [DONE, "False 0"]
    assert set(hub.requests) == {f"/{DINOV2.repository}/resolve/{DINOV2.revision}/{DINOV2.file}"}


def test_a_download_that_is_killed_or_cancelled_is_safe_to_repeat(hub, call):
    hub.faults = ["stall"]
    assert call(hub.address, DOWNLOAD, "die").code == 9
    hub.faults = ["stall"]
    assert call(hub.address, DOWNLOAD, "cancel", "finish").out.splitlines() == ["Cancelled  None", DONE]


@pytest.mark.parametrize("fault", ["stall", "hang"])
def test_cancel_stops_a_download_that_the_hub_offers_by_xet(hub, call, tmp_path, fault):
    hub.faults, hub.xet = [fault], True
    assert call(hub.address, DOWNLOAD, "cancel", HF_HUB_DISABLE_XET="0").out.splitlines() == [
        "Cancelled  None"
    ]
    assert hub.hung_up.wait(10)
    assert not any("xet" in path for path in hub.requests)
    assert all(path.stat().st_size < 1000 for path in (tmp_path / "hub").rglob("*") if path.is_file())
    assert not any((tmp_path / "hub").rglob("*.incomplete"))


def test_a_hub_that_answers_in_five_seconds_is_waited_for(hub, call):
    hub.delays = [5]
    assert call(hub.address, DOWNLOAD, "finish").out.splitlines() == [DONE]


def test_a_download_that_is_cut_or_wrong_is_never_kept(hub, call):
    hub.faults = ["wrong", "cut"]
    lines = call(hub.address, DOWNLOAD, "finish", "finish", "finish").out.splitlines()
    assert lines[0].endswith("arrived damaged; try again None")
    assert lines[1] == DONE or lines[1].endswith("None")  # the client may retry by itself
    assert lines[2].startswith("done")


def test_a_hub_that_does_not_answer_is_given_up(hub, call):
    hub.answering.clear()
    assert "cannot be reached" in call(hub.address, DOWNLOAD, "hurry").out


def test_without_a_network_commands_fall_back_unless_deep_is_asked_for(call, tmp_path):
    photos, model = collection(tmp_path / "photos", ["red", "blue"], 2, seed=400), tmp_path / "m"
    lines = [
        f"train|{photos}|-o|{model}",
        f"index|{photos}|--features|deep",
        f"train|{shipped('sample_images')}|--features|deep|-o|{model}",
        f"predict|{model}|{photos}",
    ]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        outcome = call(f"http://127.0.0.1:{closed.getsockname()[1]}", COMMANDS, *lines)
    assert outcome.out.split() == ["0", "1", "0", "1"], outcome.err
    fallback, explicit, _, deep_model, _ = outcome.err.replace("\r\n", "\n").split("--\n")
    assert "using classic features" in fallback
    for said in (explicit, deep_model):
        assert "cannot be reached" in said.strip().splitlines()[-1]
        assert "Traceback" not in said


@pytest.mark.weights
def test_with_the_weights_on_disk_no_request_is_made(hub, call, tmp_path):
    if "snapshots" not in (weights := DINOV2.find()).parts:
        pytest.skip("the weights are not in the hub's cache")
    photos = collection(tmp_path / "photos", ["red"], 1, seed=500)
    outcome = call(hub.address, COMMANDS, f"index|{photos}", HF_HUB_CACHE=str(weights.parents[3]))
    assert "indexed 1 photos with deep features" in outcome.err
    assert not hub.requests


def test_a_named_folder_must_hold_the_right_file(tmp_path):
    with pytest.raises(WeightsError, match="there is no"):
        DINOV2.find(tmp_path)
    (tmp_path / DINOV2.file).write_bytes(b"other")
    with pytest.raises(WeightsError, match="is damaged, or not the weights"):
        DINOV2.check(DINOV2.find(tmp_path))


def test_one_folder_serves_either_network_or_both(tmp_path, monkeypatch):
    def put(weights, folder):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / weights.file).open("wb") as file:
            file.truncate(weights.size)  # sparse
        return folder / weights.file

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda name, *_, **__: f"cache/{name}")
    deep, words = put(DINOV2, tmp_path / "deep"), put(SIGLIP, tmp_path / "words")
    assert (DINOV2.find(deep.parent), SIGLIP.find(words.parent)) == (deep, words)
    assert SIGLIP.find(deep.parent).parts[0] == DINOV2.find(words.parent).parts[0] == "cache"
    assert put(SIGLIP, deep.parent / "siglip-base-patch16-224") == SIGLIP.find(deep.parent)


def test_several_threads_share_one_download(hub, call):
    together = """
import concurrent.futures
with concurrent.futures.ThreadPoolExecutor(3) as pool:
    print(len(set(pool.map(lambda _: small.download(), range(3)))))
"""
    hub.faults = [None, "wrong", "wrong"]  # a second download would spoil the file
    assert call(hub.address, DOWNLOAD + together).out.split() == ["1"]
    assert hub.faults == ["wrong", "wrong"]
