"""The page in headless Chromium, used as a curator would."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

import tables
from hexlearn import HexGraph
from hexlearn.model.storage import save_model

HEADER = ["kind", "source", "target", "confidence", "relation", "decision"]
QUICKLY = ("--dim", 8, "--epochs", 2)
DOWNLOAD = "instr-reviewed.tsv"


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


def ends(*rows):
    return {(row["source"], row["target"]) for row in rows}


def test_names_stay_text_and_the_page_needs_nothing_else(listed, page, model):
    assert (len(page.texts("script:not([type])")), page.texts("img")) == (1, [])
    assert page.browser.execute_script("return performance.getEntriesByType('resource')") == []
    names = {term.id: term.name for term in model.graph.terms}
    for id_ in ("top", "g0", "g1"):
        page.find("#find-label").send_keys(Keys.CONTROL, "a", Keys.NULL, id_, Keys.ENTER)
        assert page.texts("#picked b") == [names[id_]]
    assert names["top"] in page.texts("#legend .parent button")
    assert (page.browser.title, page.texts("img")) == ("model: hexlearn report", [])
    assert "$x_1^{$ #1c2330 細胞 <!--" in page.texts("#disk text")
    for id_ in ("g0", "g1"):
        page.search(names[id_][:8])
        assert names[id_] in page.texts("#review .term strong")
    assert read(page.download()) == [row | {"revisions": ""} for row in listed]


def test_decisions_reach_infer_relations(listed, page, run):
    Select(page.find("#kind")).select_by_value("implication")
    first, second = (listed[place - 1] for place in page.places()[:2])
    Select(page.find("#review select")).select_by_value("part_of")
    page.click("#review [value=accept]")
    page.click("#review tr:nth-child(2) [value=reject]")
    page.open()  # they outlive the page
    assert page.find("#tally").text.startswith(f"1 accepted, 1 rejected, {len(listed) - 2} undec")
    assert len(read(page.download().rename("reviewed.tsv"))) == len(listed)

    run("infer-relations", "--accept", "reviewed.tsv", "-o", "accepted.tsv")
    (accepted,) = read("accepted.tsv")
    assert accepted | {"date": ""} == first | {"relation": "part_of", "decision": "accept"}
    run("decide", "reviewed.tsv", "--decisions", "log.tsv")
    run("infer-relations", "--decisions", "log.tsv", "--top", 120, "-o", "next.tsv")
    pairs = [(row["source"], row["target"]) for row in read("next.tsv")]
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
    page.press(Keys.SPACE)
    for _ in range(7):
        page.press(Keys.TAB)
        if page.browser.switch_to.active_element.text == "Next":
            break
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
        for n in range(5_000)
    ]
    write(rows)
    assert (
        json.loads(run("report", "--sheet", "sheet.tsv", "--json").stdout)["suggestions"] == 5_000
    )
    page.open()
    assert page.places() == list(range(1, 51))
    page.search('G4 "kind 13"')
    wanted = [n for n, row in enumerate(rows, 1) if "g13" in row and "g4" in row[1] + row[2]]
    assert (page.places(), page.find("#range").text) == (wanted[:50], f"1 to 50 of {len(wanted)}")
    for _ in range(2):
        page.find("[data-sort=confidence]").send_keys(Keys.ENTER)
    wanted.sort(key=lambda n: -float(rows[n - 1][3]))
    page.click("#next")
    assert page.places() == wanted[50:]

    page.click("#accept-rest")
    page.click("#undo")
    page.click("#reject-rest")
    downloaded = read(page.download())
    rejected = {rows[n - 1][1:3] for n in wanted[50:]}
    assert [row["decision"] for row in downloaded] == [
        "reject" * (r[1:3] in rejected) for r in rows
    ]
    page.search("nothing like it")
    assert (page.places(), page.find("#range").text) == ([], "No row matches")


def test_two_rounds_with_a_retrained_model_lose_nothing(curating, page):
    curating("report", "--top", 30)
    page.open()
    assert page.browser.title == "instr: hexlearn report"
    assert page.texts("h2")[0] == "Suggestions"
    page.find("#reviewer").send_keys("AB")
    Select(page.find("#kind")).select_by_value("implication")
    Select(page.find("#review select")).select_by_value("part_of")
    page.find("#review tbody tr").send_keys("a")
    page.press("r", "n", "ask = a luthier", Keys.ENTER, "s")
    assert page.find("#pending").text == "3 to download"
    first = [row for row in read(page.download(name=DOWNLOAD)) if row["decision"]]
    assert page.find("#pending").text == ""
    curating("decide", DOWNLOAD)
    page.find("#review tbody tr:nth-child(4)").send_keys("r")  # these two are never downloaded
    page.press("r")
    undownloaded = page.pairs("reject") - ends(*first)

    curating("train", *QUICKLY, "--seed", 1)
    curating("report", "--top", 3, "--root", "keyboard instrument", "-o", "next/short.html")
    curating("report", "--top", 30, "-o", "next/week.html")
    for name in ("next/short.html", "next/week.html"):
        page.open(name)
        assert page.find("#tally").text.startswith("1 accepted, 3 rejected, 1 unsure")
        assert page.find("#pending").text == "2 to download"
        assert page.pairs("reject") == undownloaded | ends(first[1])
        assert not page.pairs("") & (undownloaded | ends(*first))
    Select(page.find("#kind")).select_by_value("implication")
    page.click("#review [value=accept]")
    (second,) = page.pairs("accept") - ends(*first)
    page.pairs("unsure")
    page.click("#review [value=reject]")
    page.download(name=DOWNLOAD)
    assert "3 new decisions and 1 changed" in curating("decide", DOWNLOAD).stdout

    log = {(row["source"], row["target"]): row for row in read("decisions.tsv")}
    assert log.keys() == ends(*first) | undownloaded | {second}
    assert {row["by"] for row in log.values()} == {"AB"}
    (changed,) = (log[pair] for pair in ends(first[2]))
    assert (changed["decision"], changed["note"]) == ("reject", "ask = a luthier")
    curating("infer-relations", "--accept", "decisions.tsv", "-o", "accepted.tsv")
    relations = {(row["source"], row["target"]): row["relation"] for row in read("accepted.tsv")}
    assert relations == dict.fromkeys(ends(first[0]), "part_of") | {second: "is_a"}

    # A colleague's later word in the file beats what this browser downloaded.
    tables.write("theirs.tsv", [log[second] | {"decision": "unsure"}])
    curating("decide", "theirs.tsv")
    curating("report", "--top", 30)
    page.open()
    assert page.pairs("unsure") == {second}


def test_a_row_is_judged_where_it_stands_and_with_its_group(curating, page):
    rows = [
        ("INSTR:0050", "INSTR:0015"),
        ("INSTR:0058", "INSTR:0007"),
        ("INSTR:0058", "INSTR:0015"),
    ]
    write([("implication", *pair, "0.5", "is_a", "") for pair in rows])
    curating("report", "--sheet", "sheet.tsv")
    page.open()
    graph, card = HexGraph.load("hex.json"), page.find("#review tbody tr").text
    names = {term.id: term.name for term in graph.terms}
    source, target = (graph.terms[graph.index[label]] for label in rows[0])
    assert source.definition in card and target.definition in card
    parents = [names[parent] for child, parent in graph.implications if child == source.id]
    assert f"Parents now: {'; '.join(parents)}" in card
    gained = {names[x] for x in names if graph.entails(target.id, x) > graph.entails(source.id, x)}
    shown = set(card.split("Would also gain: ")[1].splitlines()[0].split("; "))
    assert shown == (gained - {target.name} or {"no other ancestor"})
    link = page.find("#review .source a").get_attribute("href")
    assert link == "http://purl.obolibrary.org/obo/INSTR_0050"

    page.click("#review [value=by-target]")
    assert page.places() == [1, 3]
    page.click("#reject-group")
    page.click("#leave-group")
    assert page.places() == [1, 2, 3]
    ActionChains(page.browser).double_click(page.find("tr:nth-child(2) [value=accept]")).perform()
    assert (page.pairs("reject"), page.pairs("accept")) == ({rows[0], rows[2]}, {rows[1]})


def test_a_sheet_of_suspects_is_shown_as_doubts(curating, page):
    curating("infer-relations", "--suspect", "--top", 3, "--kind", "implication")
    curating("report", "--sheet", "relations.tsv")
    page.open()
    assert page.texts("h2")[0] == "Doubts about existing edges"
    assert page.find("#review [value=reject]").text == "Remove"
    page.click("#review [value=reject]")
    page.download(name=DOWNLOAD)
    curating("infer-relations", "--accept", DOWNLOAD, "--format", "kgcl")
    assert Path("relations.kgcl").read_text().startswith("delete edge ")


def test_rejecting_the_rest_of_a_mixed_sheet_removes_no_edge(curating, page):
    row = {"kind": "implication", "relation": "is_a", "decision": "", "target": "INSTR:0016"}
    rows = [("INSTR:0047", "yes"), ("INSTR:0046", "yes"), ("INSTR:0050", "no")]
    tables.write("sheet.tsv", [row | {"source": s, "existing": e} for s, e in rows])
    curating("report", "--sheet", "sheet.tsv")
    page.open()
    page.click("#reject-rest")
    page.click("#review [value=by-target]")
    assert page.find("#reject-group").text == "Remove all undecided"
    assert [row["decision"] for row in read(page.download(name=DOWNLOAD))] == ["", "", "reject"]


def test_search_finds_what_a_curator_types(run, page, model):
    names = {"g20": "colored", "g21": "dark red", "g22": "red", "g23": "Café", "g24": "shape"}
    terms = [t._replace(id=f"TST:{t.id}", name=names.get(t.id, t.id)) for t in model.graph.terms]
    save_model(replace(model, graph=replace(model.graph, terms=tuple(terms))), "model")
    kinds = ["implication"] * 4 + ["exclusion"]
    write([(k, f"TST:{id_}", "TST:g3", "0.5", "", "") for k, id_ in zip(kinds, names, strict=True)])
    run("report", "--sheet", "sheet.tsv")
    page.open()
    page.press("/", "red")  # from anywhere
    assert page.places() == [3, 2, 1]
    link = "http://purl.obolibrary.org/obo/TST_g21"
    for query, places in {
        "cafe": [4],
        "TST_g21": [2],
        link: [2],
        "excludes": [5],
        "implies": [1, 2, 3, 4],
    }.items():
        page.search(query)
        assert page.places() == places, query

    page.search("cafe")
    page.browser.get("about:blank")
    page.browser.back()
    assert page.places() == (
        [4] if page.find("#search").get_attribute("value") else [1, 2, 3, 4, 5]
    )


def test_nothing_is_out_of_view_on_a_narrow_screen(listed, page):
    script = (
        "return [...document.querySelectorAll('#suggestions :is(th, td, button, input, select)')]"
        ".filter(e => e.getBoundingClientRect().right > document.documentElement.clientWidth)"
        ".map(e => e.outerHTML)"
    )
    for width in (390, 683):
        page.resize(width)
        assert page.browser.execute_script(script) == []
    assert page.find(".keys").location["y"] < page.find("#review").location["y"]


PAIRS = [("INSTR:0050", "INSTR:0007"), ("INSTR:0024", "INSTR:0007"), ("INSTR:0047", "INSTR:0007")]


@pytest.fixture
def reopen(curating, page):
    """Write the page for three rows anew, from the present decisions.tsv, and open it."""

    def open_again(*options):
        write([("implication", *pair, "0.5", "is_a", "") for pair in PAIRS])
        curating("report", *(options or ("--sheet", "sheet.tsv")))
        page.open()

    open_again()
    return open_again


def exported(run):
    run("infer-relations", "--accept", "decisions.tsv", "-o", "accepted.tsv")
    return ends(*read("accepted.tsv"))


def test_undo_and_clear_reach_the_file_in_either_order_of_the_downloads(curating, page, reopen):
    page.click("#review [value=by-target]")
    page.click("#accept-group")
    page.download(name=DOWNLOAD).rename("1.tsv")
    page.click("#undo")
    page.click("#review [value=accept]")
    page.download(name=DOWNLOAD).rename("2.tsv")
    for order in (("2.tsv", "1.tsv"), ("1.tsv", "2.tsv", "1.tsv")):
        Path("decisions.tsv").unlink(missing_ok=True)
        curating("decide", *order)
        assert exported(curating) == {PAIRS[0]}
    reopen()
    assert page.pairs("") == set(PAIRS[1:])
    assert page.browser.execute_script("return Object.values(localStorage).join('')") == "{}"
    page.pairs("accept")
    page.click("#review [value=clear]")
    curating("decide", page.download(name=DOWNLOAD))
    assert exported(curating) == set()


def test_an_old_change_neither_hides_nor_reverts_nor_restores_anything(curating, page, reopen):
    page.click("#review tr:nth-child(2) [value=accept]")
    curating("decide", page.download(name=DOWNLOAD))
    page.click("#review [value=accept]")  # never downloaded
    Path("decisions.tsv").write_text(Path("decisions.tsv").read_text().splitlines()[0])
    write([("implication", *PAIRS[0], "0.5", "is_a", "reject")])
    curating("decide", "sheet.tsv", "--by", "Bob")
    recorded = Path("decisions.tsv").read_bytes()
    reopen()
    assert (page.pairs("reject"), page.pairs("accept")) == ({PAIRS[0]}, set())
    assert ["Bob" in line for line in page.texts("#aside li")] == [False, True]
    curating("decide", page.download(name=DOWNLOAD))
    assert Path("decisions.tsv").read_bytes() == recorded
    page.click("#restore")
    curating("decide", page.download(name=DOWNLOAD))
    assert exported(curating) == set(PAIRS[:2])


def test_an_edge_that_was_once_a_rejected_suggestion_can_be_replaced(curating, page):
    edge = {"kind": "implication", "source": "INSTR:0047", "target": "INSTR:0016"}
    tables.write("old.tsv", [edge | {"relation": "is_a", "decision": "reject"}])
    curating("decide", "old.tsv")
    tables.write("doubts.tsv", [edge | {"relation": "is_a", "decision": "", "existing": "yes"}])
    curating("report", "--sheet", "doubts.tsv")
    page.open()
    Select(page.find("#review select")).select_by_value("part_of")
    assert page.find("#review [value=reject]").text == "Replace"
    page.click("#review [value=reject]")
    curating("decide", page.download(name=DOWNLOAD))
    curating("infer-relations", "--accept", "decisions.tsv", "--format", "kgcl")
    assert Path("relations.kgcl").read_text().split()[::5] == ["create", "delete"]
    assert [row["existing"] for row in read("decisions.tsv")] == ["no", "yes"]


def test_no_button_moves_under_the_finger_on_a_phone(page, reopen):
    script = (
        "return [...document.querySelectorAll('#reviewing button')].map(e => {"
        "const box = e.getBoundingClientRect(); return [box.left, box.top + scrollY, box.width]})"
    )
    page.resize(390)

    def places():
        page.browser.execute_script("scrollTo(0, 0)")
        return page.browser.execute_script(script)

    before = places()
    for button in ("[value=accept]", "[value=unsure]", "#reject-rest", "[value=clear]", "#undo"):
        page.click(button if button[0] == "#" else f"#review {button}")
        assert places() == before, button
    page.download(name=DOWNLOAD)
    assert places() == before

    # Nor does the page scroll, though the top of the row is out of view.
    for value in ("reject", "clear"):
        button = page.find(f"#review [value={value}]")
        script = "arguments[0].scrollIntoView(); scrollBy(0, -120); return scrollY"
        scrolled = page.browser.execute_script(script, button)
        button.click()
        assert page.browser.execute_script("return scrollY") == scrolled


def test_what_a_released_page_never_downloaded_is_still_there(curating, page, reopen):
    stored = Path(__file__).parents[1] / "stored" / "version-2" / "review"
    kept = json.loads((stored / "browser.json").read_text("utf-8"))
    records = json.loads(kept["hexlearn-decisions:instr"])
    last = [*records.values()][-1]
    foreign = {"x": last | {"cells": last["cells"] | {"source": "COLOUR:1"}}}
    kept["hexlearn-decisions:instr"] = json.dumps(records | foreign)
    page.browser.execute_script("Object.assign(localStorage, arguments[0])", kept)
    page.open()
    assert page.find("#pending").text == "2 to download"
    curating("decide", page.download(name=DOWNLOAD))
    assert [(row["source"], row["decision"], row["by"]) for row in read("decisions.tsv")] == [
        ("INSTR:0033", "reject", "Lee"),
        ("INSTR:0066", "accept", "Lee"),
    ]
    reopen()
    left = page.browser.execute_script("return localStorage['hexlearn-decisions:instr']")
    assert (json.loads(left), page.find("#pending").text) == (foreign, "")
