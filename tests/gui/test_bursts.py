"""What the window makes of a stuck clock, and of specimens on one ground."""

from tests.support.photos import clock, save, specimen, trap_frame


def test_a_stuck_clock_is_named_and_no_key_takes_the_whole_card(user, tmp_path):
    for number in range(36):
        pixels = trap_frame(("red", "empty", "blue")[number // 3 % 3], number // 3, number % 3)
        save(tmp_path / f"card/IMG_{number:02}.jpg", pixels, captured=clock(0))
    user.open_classic(tmp_path / "card")
    user.until(lambda: "clock was stuck at 2024-05-06 07:00:00" in user.sort.banner.text.text())
    user.select("IMG_04")
    user.type("b")
    user.settle()
    assert 3 <= len(user.grid.selected()) <= 10
    user.click("OK")
    user.click("Stack them")
    user.settle()
    user.select(user.names(user.grid.photos)[0])
    user.type("/red\n")
    assert 2 <= len(user.labels()) <= 10


def test_specimens_on_one_ground_are_not_offered_as_bursts(user, tmp_path):
    for number in range(8):
        save(tmp_path / f"tray/{number}.jpg", specimen(number), captured=clock(3 * number))
    user.open_classic(tmp_path / "tray")
    user.select("3")
    user.type("b")
    user.settle()
    assert user.names(user.grid.selected()) == ["3"]
    assert not user.sort.browser.stack.isVisible()
