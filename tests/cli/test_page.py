"""The HTML page, in headless Chromium."""

import json
import shutil

import pytest
from samples import (
    COLUMN_LOAD,
    COLUMNS,
    EXAMPLE,
    MMA,
    OTHER_TARGETS,
    ROWS,
    blocked,
    case,
    pair,
)
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from test_check import INDEX, arguments

from bench.gpu.cases import ROOT, write_records

DRIVER = shutil.which("chromedriver")
pytestmark = pytest.mark.skipif(not DRIVER, reason="chromedriver is not on the PATH")


class Page:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def point(self, panel, row, column, size):
        """Moves the mouse to an element of a square tensor."""
        canvas = self.find(f"#{panel} canvas")
        x, y = (
            int((at + 0.5 - size / 2) * canvas.size[extent] / size)
            for at, extent in ((column, "width"), (row, "height"))
        )
        mouse = webdriver.ActionChains(self.browser, duration=0)
        mouse.move_to_element_with_offset(canvas, x, y).perform()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # The sandbox needs privileges that containers lack. No name resolves.
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1400,1500"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as driver:
        yield driver


@pytest.fixture
def visit(browser, relayout, tmp_path):
    """Opens the page of a command. A script error or a blocked request fails the test."""

    def run(*command, status=0):
        path = tmp_path / "page.html"
        relayout(*command, "--html", path, status=status)
        browser.get(path.as_uri())
        return Page(browser)

    yield run
    assert browser.get_log("browser") == []


def test_follows_an_element_through_the_program(visit):
    page = visit("explain", *pair(MMA, ROWS))
    page.point("source", 21, 10, size=64)
    assert page.texts("#journey div") == [
        "(21, 10): from warp 1, lane 21, register 4 to warp 1, lane 9, register 10"
    ]
    assert page.find("#destination .marker").is_displayed()
    page.find("#journey button:last-child").click()
    assert page.texts("#listing .chosen")[0] in page.texts("#listing .followed")
    assert "(21, 10)" in page.find("#lanes .followed").text

    chosen = page.texts("#listing .chosen")
    page.find("body").send_keys(Keys.LEFT)
    assert page.texts("#listing .chosen") != chosen
    page.find("#next").click()
    assert page.texts("#listing .chosen") == chosen


def test_shows_the_banks_of_an_access(visit, relayout):
    banks = json.loads(relayout("explain", *pair(*COLUMN_LOAD), "--json").stdout)["banks"]
    page = visit("explain", *pair(*COLUMN_LOAD))
    page.find(f"#listing div:nth-child({banks['worst']['instruction'] + 1})").click()
    first, *others = map(str, banks["worst"]["lanes"])
    assert first in " ".join(page.texts("#banks .served")).split()
    assert set(others) <= set(" ".join(page.texts("#banks .waits")).split())


# Shows each access, and returns the bytes that reach the destination by no instruction.
WALK = """
const { run } = stepsView;
run.steps.forEach((step, number) => step.banks && stepsView.show(number));
const carried = new Set(run.steps.flatMap((step) => [...step.tags]));
return [...run.destination.tags].filter((tag) => tag >= 0 && !carried.has(tag));
"""


@pytest.mark.parametrize(
    ("name", "banks", "lanes"),
    [
        ("transpose-bytes-sm_100", 32, 32),
        ("transpose-halves-gfx950", 64, 64),
        ("random_cross_cta-d76b5d", 32, 32),
    ],
)
def test_steps_through_other_targets(visit, name, banks, lanes):
    each = next(each for each in OTHER_TARGETS if each["id"] == name)
    page = visit("explain", *pair(each["src"], each["dst"], each["target"]))
    assert page.browser.execute_script(WALK) == []
    assert len(page.texts("#banks tr:first-child th")) == 1 + banks
    assert len(page.texts("#lanes tr")) == 1 + lanes
    assert ("names the CTA" in page.texts("#step")[0]) == ("cross_cta" in name)


def test_a_large_tensor_makes_a_small_page(visit, tmp_path):
    source = MMA.replace("64x64", "256x256")
    page = visit("explain", *pair(source, blocked("256x256xf16")))
    assert (tmp_path / "page.html").stat().st_size < 1 << 20
    Select(page.find("#colouring")).select_by_value("distance")
    page.point("destination", 255, 255, size=256)
    assert page.texts("#journey div")[0].endswith("to warp 3, lane 31, register 511")


def test_a_report_lists_the_costliest_first(visit):
    page = visit("explain", EXAMPLE)
    cycles = [float(text) for text in page.texts("#rows td:first-child")]
    assert len(cycles) > 5 and cycles == sorted(cycles, reverse=True)
    page.find("#rows tr:last-child").click()
    line = int(page.texts("#rows .chosen td")[-2])
    assert EXAMPLE.read_text().splitlines()[line - 1].strip() in page.texts("#source-line")[0]


def test_text_from_the_file_stays_text(visit, tmp_path):
    name = "</script><!-- <b id='intruder'>&amp; {{data}} é"
    path = tmp_path / "<i>.jsonl"
    write_records(path, [case(name), case("bad", "<b id='intruder'>")])
    page = visit("explain", path, status=2)
    assert page.texts("#title") == ["<i>.jsonl"]
    assert page.texts("#source-line")[0].startswith(name)
    page.find("#rows tr:last-child").click()
    assert "<b id='intruder'>" in page.texts("#message")[0]
    assert page.texts("#intruder, i") == []


def refuted(visit, fault):
    entry = next(entry for entry in INDEX if entry["file"].startswith(fault))
    return visit("check", *arguments(entry), "--scratch", entry["scratch"], status=1)


def test_a_race_between_rounds_is_quoted_among_its_barriers(visit):
    (text,) = refuted(visit, "no_entry_barrier").texts("#text")
    assert text.count("<- here") >= 2 and "bar.sync" in text


def test_a_kernels_costs_are_on_its_page(visit):
    launch = ["--grid", 1, "--arguments", "3=1024,4=16"]
    page = visit("explain", ROOT / "tests/data/kernels/gemm.sm_90.ptx", *launch)
    assert "lost to bank conflicts" in page.texts("#text")[0]


def test_a_race_opens_at_its_instruction(visit):
    page = refuted(visit, "no_barrier")
    assert len(page.texts("#listing div.bad")) == 2
    assert page.texts("#listing .chosen")[0] in page.texts("#listing div.bad")
    assert ".shared" in page.texts("#step")[0]
    assert page.texts("#lanes .culprit")


def test_a_wrong_value_is_marked(visit):
    page = refuted(visit, "wrong_lane")
    assert "dark red are wrong" in page.texts("#legend")[0]
    assert " gets (" in page.texts("#journey .bad")[0]


def test_a_page_stays_small(relayout, tmp_path):
    types = [type_.replace("64x64", "128x128") for type_ in (ROWS, COLUMNS)]
    path = tmp_path / "long.html"
    relayout("explain", *pair(*types), "--scratch", 4, "--html", path)
    assert path.stat().st_size < 1 << 20
    assert "There is no picture" in path.read_text()
