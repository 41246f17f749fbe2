import pytest

from tests.support.trays import use_colour_network


@pytest.fixture
def network(monkeypatch):
    return use_colour_network(monkeypatch)
