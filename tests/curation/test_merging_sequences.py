"""Two curators decide, undo, download, merge and retrain in any order. Nothing is lost or reversed.

Node runs the page's own script. The oracle knows nothing of revisions: it notes every act, with the
acts that its curator could see, and holds the file and the pages against that.
"""

import json
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    precondition,
    rule,
    run_state_machine_as_test,
)

import tables
from hexlearn import HexGraph, HexlearnError
from hexlearn.curation.review.decisions import Decisions
from hexlearn.curation.review.merging import record_decisions
from hexlearn.curation.suggestions import Suggestion
from hexlearn.report.review import review_data

GRAPH = HexGraph.from_edges([("a", "b")], [], ["c"])
ROWS = [
    Suggestion("implication", "a", "", "b", "", 0.9, "is_a"),
    Suggestion("implication", "a", "", "b", "", 0.8, "is_a", existing=True),
    Suggestion("exclusion", "c", "", "a", "", 0.7, "disjoint_from"),
]
KEYS = [
    json.dumps([*row.key[:3], "yes" if row.existing else "no"]).replace(" ", "") for row in ROWS
]
CURATORS = st.sampled_from(["Ann", "Bob"])
UNDECIDED = "clear"


@dataclass(eq=False)
class Act:
    """A curator gave a row a verdict, knowing of some earlier acts."""

    verdict: str
    note: str
    who: str = ""
    saw: set = field(default_factory=set)


@dataclass
class Desk:
    """By row: the acts in the file when the page was written, and the curator's own latest."""

    filed: dict = field(default_factory=dict)
    mine: dict = field(default_factory=dict)
    page: dict = field(default_factory=dict)


class Curators(RuleBasedStateMachine):
    def __init__(self, node):
        super().__init__()
        self.node, self.folder = node, tempfile.TemporaryDirectory()
        self.log = Path(self.folder.name, "decisions.tsv")
        self.merged = {key: set() for key in KEYS}
        self.desks, self.downloads = {"Ann": Desk(), "Bob": Desk()}, []
        self.send("", "reset")
        for who in self.desks:
            self.retrain(who, [0, 1, 2])

    def send(self, who, *message):
        print(json.dumps([who, *message]), file=self.node.stdin, flush=True)
        return json.loads(self.node.stdout.readline())

    def on_file(self):
        """Each row's verdict, read without hexlearn."""
        verdicts = dict.fromkeys(KEYS, UNDECIDED)
        for row in tables.read(self.log) if self.log.exists() else ():
            key = KEYS[2 if row["kind"] == "exclusion" else int(row["existing"] == "yes")]
            chosen = {KEYS[0]: row["relation"] * (row["decision"] != "reject")}
            chosen[KEYS[1]] = row["replacement"] * (row["decision"] == "reject")
            verdicts[key] = f"{row['decision']} {chosen.get(key, '')}".strip()
            verdicts[key] = verdicts[key] if row["decision"] else UNDECIDED
        return verdicts

    def act(self, who, *message):
        desk = self.desks[who]
        before, desk.page = desk.page, self.send(who, *message)
        for key, shown in desk.page["shown"].items():
            if shown != before["shown"][key] or key in set(before["aside"]) - set(
                desk.page["aside"]
            ):
                earlier = desk.mine.get(key)
                saw = desk.filed[key] | ({earlier, *earlier.saw} if earlier else set())
                desk.mine[key] = Act(*shown, who, saw)

    @rule(who=CURATORS, listed=st.permutations([0, 1, 2]).map(lambda order: order[:2]))
    def retrain(self, who, listed):
        """A new model lists other rows, and the curator opens its page."""
        decisions = Decisions.read(GRAPH, self.log) if self.log.exists() else Decisions()
        rows = decisions.mark([ROWS[at] for at in listed])
        rows = [row for row in rows if row.decision in ("", "unsure")]
        desk, on_file = self.desks[who], self.on_file()
        desk.page = self.send(who, "open", review_data(GRAPH, rows, decisions), who)
        desk.filed = {key: set(acts) for key, acts in self.merged.items()}
        for key in KEYS:
            mine, shown = desk.mine.get(key), desk.page["shown"].get(key, [UNDECIDED])[0]
            if key not in desk.page["kept"]:  # only what the file has, or no change, is forgotten
                assert not mine or mine in self.merged[key] or self.is_idle(key, mine)
                desk.mine.pop(key, None)
                assert shown == on_file[key]
            elif key in desk.page["aside"]:
                assert shown == on_file[key]
            else:  # the browser never hides a decision that its curator has not seen
                assert mine not in self.merged[key] and shown == mine.verdict
                known = {act.verdict for act in self.merged[key] & mine.saw} | {UNDECIDED}
                assert on_file[key] in known

    def is_idle(self, key, act):
        """It only went back to what its curator's page had shown."""
        return act.verdict in {each.verdict for each in act.saw & self.merged[key]} | {UNDECIDED}

    @rule(
        who=CURATORS,
        keys=st.lists(st.sampled_from(KEYS), min_size=1, max_size=2),
        change=st.sampled_from(
            [
                {"decision": "accept"},
                {"decision": "reject"},
                {"decision": "unsure"},
                {"note": "see #12 | (later)"},
            ]
        ),
        then=st.sampled_from(["", "download", "download and merge"]),
    )
    def decide(self, who, keys, change, then):
        self.act(who, "edit", keys, change)
        if "download" in then:
            self.download(who)
        if "merge" in then:
            self.merge(0, None)

    @rule(who=CURATORS, edge=st.booleans())
    def choose_part_of(self, who, edge):
        self.act(who, "edit", [KEYS[edge]], {"replacement" if edge else "relation": "part_of"})

    @rule(who=CURATORS, key=st.sampled_from(KEYS))
    def clear(self, who, key):
        self.act(who, "clear", key)

    @rule(who=CURATORS, action=st.sampled_from(["undo", "undo", "restore"]))
    def press(self, who, action):
        self.act(who, action)

    @rule(who=CURATORS)
    def download(self, who):
        desk, path = self.desks[who], Path(self.folder.name, f"{len(self.downloads)}.tsv")
        desk.page = self.send(who, "download")
        path.write_text(desk.page["result"], "utf-8")
        assert desk.page["pending"] == 0
        live = set(desk.page["kept"]) - set(desk.page["aside"])
        sent = {act for _, acts in self.downloads for act in acts.values()}
        for key, act in desk.mine.items():  # whatever overtakes a download is downloaded too
            assert key in desk.page["kept"] or not (act.saw & sent) - desk.filed[key]
        self.downloads.append((path, {key: desk.mine[key] for key in live}))

    @precondition(lambda self: self.downloads)
    @rule(age=st.integers(0, 4), choice=st.sampled_from(["keep", "replace", None]))
    def merge(self, age, choice):
        """Any download is merged, however old, and however often."""
        path, acts = self.downloads[-1 - age % len(self.downloads)]
        before, content = self.on_file(), self.log.exists() and self.log.read_bytes()
        new = {key: act for key, act in acts.items() if act not in self.merged[key]}
        # A rival is a recorded act that this curator had not seen, and whose verdict stands.
        rivals = {
            key
            for key, act in new.items()
            if act.verdict != before[key] and self.merged[key] - act.saw
        }
        overruled = False
        try:
            record_decisions([path], self.log, GRAPH)
        except HexlearnError as error:
            assert rivals and "conflict" in str(error)
            assert self.log.read_bytes() == content
            if choice is None:
                return
            record_decisions([path], self.log, GRAPH, conflicts=choice)
            overruled = choice == "replace"
            stopped = True
        else:
            stopped = False
        after, text = self.on_file(), self.log.read_text("utf-8")
        for key in KEYS:
            act = new.get(key)
            if act is None:  # an old sheet reverses nothing
                assert after[key] == before[key]
                continue
            if key not in rivals:
                assert after[key] == act.verdict
            elif after[key] != act.verdict:  # a change gives way only to a choice, or if it is none
                assert after[key] == before[key] and (stopped or self.is_idle(key, act))
            else:
                unseen = self.merged[key] - act.saw
                assert overruled or any(e.verdict == before[key] for e in self.merged[key] - unseen)
            assert act.note.replace("|", "/") in text
            self.merged[key] |= {act, *act.saw}

    def teardown(self):
        """Once all is downloaded and merged, both see the file, and the browsers hold nothing."""
        for who in self.desks:
            self.retrain(who, [0, 1, 2])
            self.act(who, "restore")
            self.download(who)
            self.merge(0, "replace")
            self.retrain(who, [0, 1, 2])
            assert self.desks[who].page["kept"] == []
        self.folder.cleanup()


def test_no_sequence_loses_or_reverses_a_decision():
    if not shutil.which("node"):
        pytest.skip("there is no Node.js to run the page's script")
    script = resources.files("hexlearn.report") / "assets" / "decisions.js"
    command = ["node", Path(__file__).with_name("browser.js"), str(script)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as node:
        run_state_machine_as_test(
            lambda: Curators(node), settings=settings(max_examples=40, stateful_step_count=40)
        )
