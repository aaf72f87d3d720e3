import shutil
from dataclasses import replace

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

from hexlearn import HexGraph, build_hex
from hexlearn.curation.ranking.store import RankingStore
from hexlearn.data.labels import Labels
from hexlearn.graph.edges import Edges
from hexlearn.model.storage import save_model
from hexlearn.training import pipeline
from hexlearn.training.dataset import Dataset
from hexlearn_ontologies.records import Term
from synthetic import SMALL, clusters, tree

AWKWARD_NAMES = {
    "top": "</script><script>document.title = 'ran'</script>",
    "g0": "<img src=x onerror=\"document.title = 'ran'\">",
    "g1": '=SUM(A1) & "quoted" {{ 7 * 7 }}',
    **dict.fromkeys(("g2", "g3", "g4"), "$x_1^{$ #1c2330 \x01細胞 <!--"),
}


@pytest.fixture(scope="session")
def model():
    """A model of 31 labels with assumed exclusions, some of whose names look like code."""
    plain = tree(5)
    terms = [Term(id_, AWKWARD_NAMES.get(id_, f"kind {id_[1:]}")) for id_ in plain.labels]
    kept = plain.asserted_implications.pairs
    kept = kept[~((kept[:, 0] == plain.index["g00"]) | (kept[:, 0] == plain.index["g11"]))]
    assumed = Edges.of({"sibling": plain.asserted_exclusions.pairs}, symmetric=True)
    graph = HexGraph.validated(terms, Edges.of({"is_a": kept}), assumed)
    data = clusters(plain, rows=600)
    data = replace(data, labels=Labels.of(plain.close(data.labels.true)))
    return pipeline.fit(Dataset(graph, data), {**SMALL, "epochs": 8})


@pytest.fixture(scope="session")
def saved(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    save_model(model, folder / "model")
    RankingStore.open(folder / "model").missing()
    return folder


@pytest.fixture
def run(saved, hexlearn, tmp_path):
    """The ``hexlearn`` fixture, beside the model and its ranking."""
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    return hexlearn


@pytest.fixture(scope="session")
def ontology_run(example, tmp_path_factory):
    folder, graph = tmp_path_factory.mktemp("ontology"), build_hex(example / "instruments.obo")
    graph.save(folder / "hex.json")
    save_model(pipeline.fit(Dataset(graph), {"dim": 16, "epochs": 2}), folder / "model")
    RankingStore.open(folder / "model").missing()
    return folder


@pytest.fixture
def curating(ontology_run, hexlearn, tmp_path):
    """The ``hexlearn`` fixture, beside a model of the bundled ontology's text."""
    shutil.copytree(ontology_run, tmp_path, dirs_exist_ok=True)
    return hexlearn


STEM = "script-script-document-title-ran-script"  # of the root's name, since the graph has none


@pytest.fixture(scope="session")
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

    def open(self, name="report.html"):
        self.browser.get((self.folder / name).as_uri())

    def find(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.browser.execute_script(script, selector)

    def places(self):
        return [int(text.replace(",", "")) for text in self.texts("#review .place")]

    def pairs(self, state):
        """The ids of the rows on the first page that have this decision."""
        Select(self.find("#state")).select_by_value(state)
        return set(zip(self.texts(".source .id"), self.texts(".target .id"), strict=True))

    def click(self, selector):
        element = self.find(selector)
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def resize(self, width):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def search(self, text):
        self.find("#search").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.BACKSPACE, text)

    def download(self, selector="#download", name=f"{STEM}-reviewed.tsv"):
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
    chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert chromium.get_log("browser") == []  # no error, and nothing that the page's policy blocked
