"""The one control for the method, and what the window says of each."""

import pytest


@pytest.mark.parametrize("title", ["HSR-MIL as published", "ConMIL as published"])
def test_a_published_method_sorts_learns_and_forgets_live_and_conmil_draws(user, photos, title):
    user.open(photos)
    user.teach("fish", "tool")
    user.set_method(title)
    user.teach("windmill")
    user.select("windmill7")
    user.settle()
    assert user.predicted("windmill7") == "windmill"
    assert [vote.title for vote in user.inspector.loader.explanation.reasons.votes] == [
        f"Regions ({title.split()[0]})"
    ]
    assert user.inspector.canvas.layers.credit == "Map: ConMIL"
    user.session.document.undo()
    while user.session.state.settings.published:
        user.session.document.undo()
    user.settle()
    assert user.workspace.method.currentText() == "Combined"
    assert user.predicted("windmill7") in ("fish", "tool")


def test_combined_names_its_scorers_and_offers_each_map(user, photos):
    user.open(photos)
    user.teach("fish", "tool")
    user.select("fish7")
    user.inspector.why.details.setChecked(True)
    user.settle()
    votes = user.inspector.reasons.votes
    assert votes.text() == "Whole photo: fish, Deciding part: fish"
    assert "(HSR-MIL) has" in votes.about and "(WitnessMIL) has" in votes.about
    for painter in ("ConMIL", "WitnessMIL"):
        user.choose(user.inspector.painter_box, painter)
        user.until(lambda painter=painter: user.inspector.canvas.layers.credit == f"Map: {painter}")
