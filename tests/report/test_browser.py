"""The page in headless Chromium, used as a curator would."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

HEADER = ["kind", "source", "target", "confidence", "relation", "decision"]


@pytest.fixture(scope="module")
def chromium():
    binary = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not binary or not driver:
        pytest.skip("there is no browser; install Debian's chromium and chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in (
        "--headless=new",
        "--no-sandbox",  # Chromium cannot set one up as root or in most containers
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--window-size=1280,900",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Given the driver's path, Selenium looks for nothing and downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        yield browser


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def open(self):
        self.browser.get((self.folder / "report.html").as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def places(self):
        return [int(text.replace(",", "")) for text in self.texts("#review td:first-child")]

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def search(self, text):
        self.find("#search").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def download(self, selector="#download", name="reviewed.tsv"):
        file = self.folder / name
        file.unlink(missing_ok=True)
        self.find(selector).send_keys(Keys.ENTER)
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: file.exists() and file.stat().st_size)
        return file


@pytest.fixture
def page(chromium, tmp_path):
    where = {"behavior": "allow", "downloadPath": str(tmp_path)}
    chromium.execute_cdp_cmd("Browser.setDownloadBehavior", where)
    yield Page(chromium, tmp_path)
    chromium.execute_script("localStorage.clear()")
    assert chromium.get_log("browser") == []  # no error, and nothing that the page's policy blocked


@pytest.fixture
def listed(run, page):
    """The rows of a list, with the page open on it."""
    run("infer-relations", "--top", 120)
    run("report", "--sheet", "relations.tsv")
    page.open()
    return read("relations.tsv")


def read(path):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


def write(rows):
    Path("sheet.tsv").write_text("".join("\t".join(row) + "\n" for row in [HEADER, *rows]))


def test_names_stay_text_and_the_page_needs_nothing_else(listed, page, model):
    assert page.browser.title == "hexlearn report: model"
    assert (len(page.texts("script")), page.texts("img")) == (2, [])
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []
    names = {term.id: term.name for term in model.graph.terms}
    assert {names[id_] for id_ in ("top", "g0", "g1")} <= set(page.texts(".labels button"))
    assert "$x_1^{$ #1c2330 細胞 <!--" in page.texts("#disk text")
    for id_ in ("g0", "g1"):
        page.search(names[id_][:8])
        assert names[id_] + id_ in page.texts("#review .term")
    assert page.download().read_bytes() == Path("relations.tsv").read_bytes()


def test_decisions_reach_infer_relations(listed, page, run):
    Select(page.find("#kind")).select_by_value("implication")
    first, second = (listed[place - 1] for place in page.places()[:2])
    Select(page.find("#review select")).select_by_value("part_of")
    page.find("#review [value=accept]").click()
    page.find("#review tr:nth-child(2) [value=reject]").click()
    page.open()  # they outlive the page
    assert page.find("#tally").text.startswith(f"1 accepted, 1 rejected, {len(listed) - 2} undec")
    assert len(read(page.download())) == len(listed)

    run("infer-relations", "--accept", "reviewed.tsv", "-o", "accepted.tsv")
    assert read("accepted.tsv") == [first | {"relation": "part_of", "decision": "accept"}]
    run("infer-relations", "--reject", "reviewed.tsv", "-o", "next.tsv")
    pairs = [(row["source"], row["target"]) for row in read("next.tsv")]
    assert (first["source"], first["target"]) in pairs
    assert (second["source"], second["target"]) not in pairs

    run("report", "--sheet", "reviewed.tsv")
    page.browser.execute_script("localStorage.clear()")
    page.open()
    Select(page.find("#state")).select_by_value("reject")
    assert page.places() == [listed.index(second) + 1]


def test_a_review_needs_only_the_keyboard(listed, page):
    page.find("#search").send_keys(Keys.ENTER)
    page.press("a", "r", "j", "a", "a", "u", "k", "c", Keys.ARROW_UP, Keys.TAB)
    while page.browser.switch_to.active_element.text != "Reject":
        page.press(Keys.TAB)
    page.press(Keys.SPACE, Keys.TAB)
    assert page.browser.switch_to.active_element.text == "Next"
    page.press(Keys.ENTER, "r", "/", "k")
    assert page.find("#search").get_attribute("value") == "k"
    decided = {n: row["decision"] for n, row in enumerate(read(page.download())) if row["decision"]}
    assert decided == {0: "accept", 1: "reject", 2: "reject", 50: "reject"}


def test_a_long_sheet_is_paged_searched_and_sorted(run, page):
    leaves = [f"g{group}{leaf}" for group in range(5) for leaf in range(5)]
    rows = [
        (
            "implication",
            leaves[n % 25],
            leaves[(n + 1 + n // 25 % 24) % 25],
            f"{n % 997}e-5",
            "",
            "",
        )
        for n in range(20_000)
    ]
    write(rows)
    assert (
        json.loads(run("report", "--sheet", "sheet.tsv", "--json").stdout)["suggestions"] == 20_000
    )
    page.open()
    assert page.places() == list(range(1, 51))
    page.search('G42 "kind 13"')
    wanted = [n for n, row in enumerate(rows, 1) if {row[1], row[2]} == {"g42", "g13"}]
    assert (page.places(), page.find("#range").text) == (wanted[:50], f"1 to 50 of {len(wanted)}")
    for _ in range(2):
        page.find("[data-sort=confidence]").send_keys(Keys.ENTER)
    wanted.sort(key=lambda n: -float(rows[n - 1][3]))
    page.find("#next").click()
    assert page.places() == wanted[50:]

    page.find("#accept-rest").click()
    page.find("#undo").click()
    page.find("#reject-rest").click()
    decisions = {n: row["decision"] for n, row in enumerate(read(page.download()), 1)}
    assert decisions == dict.fromkeys(range(1, 20_001), "") | dict.fromkeys(wanted[50:], "reject")
    page.search("nothing like it")
    assert (page.places(), page.find("#range").text) == ([], "No row matches")


def test_a_label_can_be_picked_out_and_the_figures_saved(run, page):
    run("report", "--top", 0, "--figures", "figures")
    page.open()
    page.find("#disk summary").send_keys(Keys.ENTER)
    page.press(Keys.TAB)
    button = page.find(".labels button:last-child")
    button.send_keys(Keys.ENTER)
    assert page.texts("#disk .name.picked text") == [button.text]
    for name in ("disk.png", "curves.svg"):
        saved = page.download(f"[download='{name}']", name)
        assert saved.read_bytes() == Path("figures", name).read_bytes()
