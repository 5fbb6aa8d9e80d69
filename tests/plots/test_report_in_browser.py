"""The report in a real browser: $EEND_TEST_BROWSER, or else a Chromium or Chrome on PATH."""

import os
import shutil
from itertools import pairwise

import pytest

from eend.cli import main
from tests.scoring.notation import rttm, save

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)  # a busy machine is no fault

LONG = "a_speaker_or_recording_whose_name_differs_from_its_neighbours_only_in_the_{}_of_it_" * 2
MARKUP = "<img/src=x/onerror=alert(1)>"
NUM_PLAIN = 30


@pytest.fixture(scope="module")
def browser():
    names = [os.environ.get("EEND_TEST_BROWSER"), "chromium", "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, filter(None, names))), None)
    if path is None:
        pytest.skip("no browser: install chromium, or set EEND_TEST_BROWSER")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """one.html and two.html. In the recording "poor", x is mapped to A and y to B."""
    folder = tmp_path_factory.mktemp("reports")
    plain = [rttm("A 0-5", f"plain{number}") for number in range(NUM_PLAIN)]
    first, second = LONG.format("middle", 1), LONG.format("centre", 1)
    long = rttm(f"{first} 0-3000, {second} 3000-7000, {MARKUP} 7000-7200", first)
    reference = save(folder / "ref", rttm("A 0-40, B 40-80", "poor"), long, *plain)
    found = rttm("x 10-50, y 50-100", "poor"), rttm("x 0-3000, y 3000-7200", first)
    hypothesis = save(folder / second, *found, *plain)
    for name, more in ("one", []), ("two", [reference]):
        arguments = [f"--report={folder / name}.html", "--collar=1", reference, hypothesis, *more]
        assert main(["score", *map(str, arguments)]) == 0
    return folder


@pytest.fixture
def visit(browser, reports):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

    def go(name, width=1200):
        page.set_viewport_size({"width": width, "height": 1400})
        page.goto((reports / f"{name}.html").as_uri())
        for row in page.locator(".recording[open]").all():
            row.scroll_into_view_if_needed()
            row.locator(".lanes").wait_for()
        return page

    yield go
    page.close()
    assert faults == []


def lane(page, label):
    """Where the first timeline's lane of this label is coloured, as shares of its width."""
    path = page.locator(f".label:text-is('{label}') + svg").first.locator("path").last
    box = path.evaluate("path => (({x, width}) => [x, x + width])(path.getBBox())")
    return pytest.approx([edge / 1000 for edge in box], abs=0.001)


def test_the_keyboard_reaches_zooms_and_reads_a_timeline(visit):
    page = visit("one")
    readout = page.locator(".readout").first
    page.focus("#close-all")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.get_by_role("group", name="Timeline of poor")).to_be_focused()
    assert lane(page, "x → A") == [0.1, 0.5]
    page.keyboard.press("+")
    expect(readout).to_have_text("Showing 0:25.00 to 1:15.00.")
    assert lane(page, "x → A") == [0, 0.5]
    for key, text in (
        ("ArrowRight", "Showing 0:37.50 to 1:27.50."),
        ("-", "Showing 0:00.00 to 1:40.00."),
        ("n", "Error 1 of 3. Hypothesis: missed from 0:01.00 to 0:10.00, nobody in place of A."),
        ("n", "Error 2 of 3. Hypothesis: confusion from 0:41.00 to 0:50.00, x in place of B."),
        ("p", "Error 1 of 3."),
        ("p", "Error 3 of 3. Hypothesis: false alarm from 1:21.00 to 1:40.00, y in place of no"),
        ("0", "Showing 0:00.00 to 1:40.00."),
    ):
        page.keyboard.press(key)
        expect(readout).to_contain_text(text)
    page.locator(".errors summary").first.press("Enter")
    expect(page.locator(".errors li")).to_contain_text(["missed", "confusion", "false alarm"])


def test_the_pointer_reads_errors_and_collars_and_zooms(visit):
    page = visit("one")
    readout, axis = page.locator(".readout").first, page.locator(".axis").first
    axis.scroll_into_view_if_needed()
    box = axis.bounding_box()

    def point_at(share):
        page.mouse.move(box["x"] + share * box["width"], box["y"] - 10)

    assert lane(page, "not scored") == [0, 0.81]
    for share, text in (0.45, "confusion from 0:41.00"), (0.405, "Not scored"), (0.2, "No error"):
        point_at(share)
        expect(readout).to_contain_text(text)
    page.mouse.down()
    point_at(0.6)
    page.mouse.up()
    assert lane(page, "x → A") == [0, 0.75]
    page.get_by_role("button", name="Zoom out").first.click()
    assert lane(page, "x → A") == [0.125, 0.625]


@pytest.mark.parametrize(("name", "width"), [("one", 400), ("two", 400), ("two", 870)])
def test_nothing_is_cut_or_overprinted_in_a_narrow_window(visit, name, width):
    page = visit(name, width)
    for zooms in 0, 12:
        for _ in range(zooms):
            page.locator(".lanes").nth(1).press("+")
        for boxes in page.locator(".axis").evaluate_all(
            "all => all.map(axis => [...axis.children].map(tick => tick.getBoundingClientRect()))"
        ):
            assert boxes and all(a["right"] < b["left"] for a, b in pairwise(boxes))
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.outerHTML)"
    assert page.locator("html, .table, .name, .label, .line").evaluate_all(too_wide) == []
    for text in LONG.format("middle", 1), LONG.format("centre", 1), MARKUP:
        expect(page.locator(".label").get_by_text(text, exact=True)).to_be_visible()


def test_a_comparison_has_the_differences_and_both_timelines(visit):
    page = visit("two")
    expect(page.get_by_role("row", name="ref minus")).to_contain_text(" to ")
    titles = page.locator(".recording").first.locator(".title")
    expect(titles).to_have_text(["Reference", LONG.format("centre", 1), "ref"])


def test_printing_draws_every_open_timeline(visit):
    page = visit("one")
    page.click("#open-all")
    drawn = page.locator(".lanes svg:nth-of-type(1) path:last-child[d^=M]")
    assert drawn.count() < NUM_PLAIN
    page.pdf()
    assert drawn.count() == NUM_PLAIN + 2


def test_searching_says_what_it_found_and_survives_back(visit, reports):
    page = visit("one")
    page.fill("#filter", "absent")
    expect(page.locator("#matches")).to_have_text("No recording's name holds “absent”.")
    page.fill("#filter", "POOR")
    page.goto((reports / "two.html").as_uri())
    page.go_back()
    expect(page.locator("#filter")).to_have_value("POOR")
    expect(page.locator(".recording:visible .name")).to_have_text(["poor"])
