"""The table of labels and a label's neighbourhood, in headless Chromium."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from selenium.webdriver import Keys

from hexlearn.geometry.halfspaces import unit
from hexlearn.model.storage import save_model
from hexlearn.nn.network import LabelGeometry

# For each arc, whether it covers each of 720 points just inside the rim.
COVERED = """
const areas = [...document.querySelectorAll("#neighbourhood .area")];
return Object.fromEntries(areas.map((area) => [area.parentNode.dataset.label,
  Array.from({ length: 720 }, (_, step) => step * Math.PI / 360).map((angle) =>
    area.isPointInFill(new DOMPoint(164.5 * Math.sin(angle), 164.5 * Math.cos(angle))))]));
"""
BUTTON_PLACES = """
return [...document.querySelectorAll("#labels button")]
  .map((button) => button.getBoundingClientRect()).map((box) => [box.x, box.y + scrollY]);
"""
SMALLEST_TEXT = """
return Math.min(...[...document.querySelectorAll("svg text")].map((text) => {
  const { a, b } = text.getScreenCTM();
  return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
}));
"""


def pick(page, words):
    page.find("#find-label").send_keys(Keys.CONTROL, "a", Keys.NULL, words, Keys.ENTER)


def drawn(page):
    return {int(label): np.array(on) for label, on in page.browser.execute_script(COVERED).items()}


def test_any_label_is_found_and_drawn_as_the_graph_and_the_balls_say(run, page, model):
    run("report", "--top", 0, "--root", "g2", "--figures", "figures")
    page.open()
    graph, index = model.graph, model.graph.index
    assert page.texts("#picked .id") == ["g2"]
    pick(page, "KIND 43")
    assert page.texts("#picked b") == ["kind 43"]
    assert page.texts("#legend .parent button") == [graph.terms[index["g4"]].name]

    pick(page, "g4")
    arcs, own = drawn(page), index["g4"]
    children = [index[f"g4{number}"] for number in range(5)]
    enforced = {a + b - own for a, b in model.constraints.enforced.tolist() if own in (a, b)}
    assert enforced and arcs.keys() == {own, index["top"], *children, *enforced}
    assert (arcs[index["top"]] >= arcs[own]).all()
    assert all(arcs[child].any() and (arcs[own] >= arcs[child]).all() for child in children)
    assert not any((arcs[own] & arcs[other]).any() for other in enforced)
    for name in ("disk.png", "curves.svg", "calibration.svg"):
        page.browser.execute_script("document.getElementById('overview').open = true")
        file = page.find(f"[download$='-{name}']").get_attribute("download")
        saved = page.download(f"[download$='-{name}']", file)
        assert saved.read_bytes() == Path("figures", name).read_bytes()


def test_in_two_dimensions_the_arcs_meet_as_the_balls_do(run, page, model):
    torch.manual_seed(1)
    size = len(model.graph.labels)
    geometry = LabelGeometry(unit(torch.randn(size, 2)), torch.randn(size), 1.0, "distance")
    save_model(replace(model, network=replace(model.network, geometry=geometry)), "flat")
    run("report", "--model", "flat", "--top", 0)
    page.open()
    assert "The picture is exact" in page.texts("#caption")[0]
    for label in ("g2", "g3", "g4"):
        pick(page, label)
        arcs, own = drawn(page), model.graph.index[label]
        others = [other for other in arcs if other != own]
        inside, apart = geometry.margins(np.array([(other, own) for other in others]))
        for other, within, away in zip(others, inside, apart, strict=True):
            if min(abs(within), abs(away)) > 0.1 and arcs[other].any():
                assert (arcs[own] >= arcs[other]).all() == (within > 0)
                assert (arcs[own] & arcs[other]).any() == (away < 0)
        children = [model.graph.index[f"{label}{number}"] for number in range(5)]
        leaking = geometry.margins(np.array([(child, own) for child in children]))[0] < 0
        assert page.texts("#legend .child small") == ["not inside" * int(n) for n in leaking]


def test_the_table_of_labels_is_sorted_narrowed_and_leads_to_the_disk(run, page, model):
    run("report", "--top", 0)
    page.resize(390)
    page.open()
    scores = model.label_counts.scores(model.graph)

    def column(number):
        return page.texts(f"#per-label td:nth-child({number})")

    assert column(1) == [each.name for each in scores[:12]]
    before = page.browser.execute_script(BUTTON_PLACES)
    for _ in range(2):
        page.click("[data-key=rows] button")
    assert column(2) == [str(rows) for rows in sorted(each.rows for each in scores)[::-1][:12]]
    page.click("#later-labels")
    assert page.texts("#label-page") == [f"13\u201324 of {len(scores)}"]
    assert page.browser.execute_script(BUTTON_PLACES) == before
    page.find("#label-filter").send_keys("kind 34")
    page.click("#per-label td a")
    assert page.texts("#picked b") == ["kind 34"]

    page.click("#overview summary")
    assert page.browser.execute_script(SMALLEST_TEXT) >= 10
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 390
