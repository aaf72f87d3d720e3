"""Random taxonomies and label sets, in every layout, with their columns renamed and shuffled.

Each must be read back exactly, or refused with options that then read it exactly.
"""

import csv
import io
import json
import os
import random
from dataclasses import dataclass, field

import pytest

from hexlearn import HexGraph, HexlearnError, ReadOptions, build_hex
from hexlearn.data.loading import load_targets

SEEDS = range(int(os.environ.get("HEXLEARN_SEEDS", "12")))
WORDS = ("garden", "music", "tool", "string", "camp", "bill", "refund", "kitchen", "toy", "stone")
ID_STYLES = {
    "serial": lambda n: str(n + 1),
    "scattered": lambda n: str(7 + 37 * n % 211),
    "padded": lambda n: f"{n + 1:03}",
    "curie": lambda n: f"X:{n + 1:07}",
    "iri": lambda n: f"http://example.org/t/c{n}",
}


@dataclass
class Taxonomy:
    ids: list[str]
    names: list[str]
    parents: list[list[int]]

    @classmethod
    def draw(cls, dice, tree, style=None):
        size, spell = dice.randint(6, 30), ID_STYLES[style or dice.choice([*ID_STYLES])]
        pairs = [f"{a}{dice.choice([' ', ' & '])}{b}s" for a in WORDS for b in WORDS]
        parents = [[], [0], [0], [1]]
        for term in range(len(parents), size):
            count = dice.choices([0, 1, 2], [1, 8, 0 if tree else 2])[0]
            parents.append(dice.sample(range(term), count))
        return cls([*map(spell, range(size))], dice.sample(pairs, size), parents)

    def path(self, term):
        return [*(self.path(self.parents[term][0]) if self.parents[term] else ()), self.names[term]]

    def graph(self, ids=None):
        ids = ids or self.ids
        edges = [(ids[term], ids[up]) for term, above in enumerate(self.parents) for up in above]
        return HexGraph.from_edges(edges, labels=ids)


@dataclass
class Written:
    """Columns by their usual name, and the options that say which is which."""

    columns: dict[str, list[str]]
    options: dict[str, list[str]] = field(default_factory=dict)

    def save(self, dice, path):
        """Write the table, and return the options under the columns' new names."""
        names, naming = [*self.columns], dice.choice(["kept", "some", "all", "none"])
        if dice.random() < 0.6:
            dice.shuffle(names)
        others = iter(
            dice.sample(["Feld", "Wert", "Spalte", "zed", "alpha", "oben", "Notiz", "q"], 8)
        )
        new = {
            name: f"column{place}"
            if naming == "none"
            else next(others)
            if naming == "all" or (naming == "some" and dice.random() < 0.5)
            else name
            for place, name in enumerate(names, 1)
        }
        rows = [*zip(*(self.columns[name] for name in names), strict=True)]
        text = io.StringIO()
        table = csv.writer(text, delimiter=dice.choice(",;\t"), lineterminator="\n")
        table.writerows([*([] if naming == "none" else [new.values()]), *rows])
        path.write_text(text.getvalue(), encoding="utf-8")
        options = {option: [new[name] for name in old] for option, old in self.options.items()}
        return options | {"id_column": options["id_column"][0]}


def spelled(taxonomy, spellings, join):
    return [join([spellings[up] for up in above]) for above in taxonomy.parents]


def one_column(dice, taxonomy):
    mark, none = dice.choice(["|", ";", ", ", " "]), dice.choice(["", "", "0", "NULL", "owl:Thing"])
    parents = spelled(taxonomy, taxonomy.ids, lambda ids: mark.join(ids) or none)
    columns = {"id": taxonomy.ids, "name": taxonomy.names, "parent_id": parents}
    if dice.random() < 0.5:
        columns["depth"] = [str(len(taxonomy.path(n)) - 1) for n in range(len(parents))]
    if dice.random() < 0.5:
        columns["parent_name"] = spelled(taxonomy, taxonomy.names, "|".join)
    return Written(columns, {"id_column": ["id"], "parent_columns": ["parent_id"]})


def two_columns(dice, taxonomy):
    first, second = (
        spelled(taxonomy, taxonomy.ids, lambda ids, at=at: "".join(ids[at : at + 1]))
        for at in (0, 1)
    )
    columns = {"code": taxonomy.ids, "parent 1": first, "parent 2": second, "name": taxonomy.names}
    return Written(columns, {"id_column": ["code"], "parent_columns": ["parent 1", "parent 2"]})


def row_for_each_parent(dice, taxonomy):
    rows = [(n, up) for n, above in enumerate(taxonomy.parents) for up in above or [None]]
    columns = {
        "term": [taxonomy.ids[n] for n, _ in rows],
        "label": [taxonomy.names[n] for n, _ in rows],
        "is_a": ["" if up is None else taxonomy.ids[up] for _, up in rows],
    }
    return Written(columns, {"id_column": ["term"], "parent_columns": ["is_a"]})


def edges(dice, taxonomy):
    taxonomy.parents[4:] = [above or [0] for above in taxonomy.parents[4:]]
    rows = [(n, up) for n, above in enumerate(taxonomy.parents) for up in above]
    columns = {
        "conceptType": [dice.choice(["Group", "Role"]) for _ in rows],
        "conceptUri": [taxonomy.ids[n] for n, _ in rows],
        "broaderType": [dice.choice(["Group", "Role"]) for _ in rows],
        "broaderUri": [taxonomy.ids[up] for _, up in rows],
    }
    return Written(columns, {"id_column": ["conceptUri"], "parent_columns": ["broaderUri"]})


def tiers(dice, taxonomy):
    paths = [*map(taxonomy.path, range(len(taxonomy.ids)))]
    parents = spelled(taxonomy, taxonomy.ids, "".join)
    columns = {"Unique ID": taxonomy.ids, "Parent": parents, "Name": taxonomy.names}
    columns |= {f"Tier {at + 1}": ["".join(p[at : at + 1]) for p in paths] for at in range(3)}
    return Written(columns, {"id_column": ["Unique ID"], "parent_columns": ["Parent"]})


def assert_same(found, expected):
    assert (set(found.labels), set(found.implications)) == (
        set(expected.labels),
        set(expected.implications),
    )


@pytest.mark.parametrize("layout", [one_column, two_columns, row_for_each_parent, edges, tiers])
def test_a_table_of_parents_is_never_misread(tmp_path, layout):
    path, refused = tmp_path / "taxonomy.txt", 0
    for seed in SEEDS:
        dice = random.Random(f"{layout.__name__} {seed}")
        taxonomy = Taxonomy.draw(dice, tree=layout is tiers)
        options = layout(dice, taxonomy).save(dice, path)
        try:
            graph = build_hex(path, exclusions="none")
        except HexlearnError as error:
            refused += 1
            assert "--id-column" in str(error), (seed, path.read_text())
            graph = build_hex(path, exclusions="none", reading=ReadOptions(**options))
        assert_same(graph, taxonomy.graph())
    assert refused < len(SEEDS) * 0.8


def nested(taxonomy, keys, term):
    below = [n for n, above in enumerate(taxonomy.parents) if above == [term]]
    children = [nested(taxonomy, keys, n) for n in below]
    return dict(zip(keys, (taxonomy.ids[term], taxonomy.names[term], children), strict=True))


def as_tree(dice, taxonomy):
    keys = dice.choice([("id", "name", "children"), ("code", "title", "sub"), ("key", "t", "kids")])
    tops = [nested(taxonomy, keys, n) for n, above in enumerate(taxonomy.parents) if not above]
    document = dice.choice([tops, {"version": 1, "categories": tops}])
    return json.dumps(document, indent=dice.choice([None, 1]))


def as_records(dice, taxonomy):
    parents = spelled(taxonomy, taxonomy.ids, lambda ids: ids[0] if ids else None)
    keys = dice.choice([("id", "name", "parent_id"), ("k", "n", "up")])
    records = [
        dict(zip(keys, row, strict=True))
        for row in zip(taxonomy.ids, taxonomy.names, parents, strict=True)
    ]
    return dice.choice([json.dumps(records), "\n".join(map(json.dumps, records))])


def as_ids_and_paths(dice, taxonomy):
    mark, top = dice.choice([(" - ", "# v1\n"), ("  : ", ""), ("\t", ""), (",", "id,path\n")])
    lines = [f"{id_}{mark}{' > '.join(taxonomy.path(n))}\n" for n, id_ in enumerate(taxonomy.ids)]
    return top + "".join(dice.sample(lines, len(lines)))


def as_ids_and_levels(dice, taxonomy):
    paths = [*map(taxonomy.path, range(len(taxonomy.ids)))]
    width = max(map(len, paths))
    rows = (
        [id_, *path, *[""] * (width - len(path))]
        for id_, path in zip(taxonomy.ids, paths, strict=True)
    )
    return "".join(",".join(row) + "\n" for row in rows)


def as_template(dice, taxonomy):
    parents = spelled(taxonomy, dice.choice([taxonomy.ids, taxonomy.names]), "|".join)
    columns = [["ID", *taxonomy.ids], ["LABEL", *taxonomy.names], ["SC % SPLIT=|", *parents]]
    rows = [dice.sample(["Parent", "Term", "Feld"], 3), *zip(*dice.sample(columns, 3), strict=True)]
    return "".join("\t".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    "layout", [as_tree, as_records, as_ids_and_paths, as_ids_and_levels, as_template]
)
def test_trees_and_paths_are_read_with_their_ids(tmp_path, layout):
    for seed in SEEDS:
        dice = random.Random(f"{layout.__name__} {seed}")
        taxonomy = Taxonomy.draw(dice, tree=True, style=dice.choice(["scattered", "curie", "iri"]))
        (tmp_path / "taxonomy").write_text(layout(dice, taxonomy), encoding="utf-8")
        assert_same(build_hex(tmp_path / "taxonomy", exclusions="none"), taxonomy.graph())


CELLS = {
    **{mark: mark.join for mark in ("|", "; ", ",", "#", "\n", "+", " / ", "::", "&&", "~")},
    "Python": repr,
    "JSON": json.dumps,
    "choices": lambda labels: json.dumps({"choices": labels}) if labels[1:] else labels[0],
    "objects": lambda labels: json.dumps([{"score": 1.5, "uri": label} for label in labels]),
}


def named_graph(folder, taxonomy):
    parents = spelled(taxonomy, taxonomy.ids, "|".join)
    rows = ["\t".join(row) for row in zip(taxonomy.ids, taxonomy.names, parents, strict=True)]
    (folder / "graph.tsv").write_text("\n".join(["id\tname\tparent", *rows]))
    return build_hex(folder / "graph.tsv", exclusions="none")


def draw_sets(dice, taxonomy):
    size = len(taxonomy.ids)
    return {
        f"doc{row}": dice.sample(range(size), 1 + row % 3) for row in range(dice.randint(6, 20))
    }


def read_or_follow_advice(read, options):
    try:
        return read(ReadOptions())
    except HexlearnError as error:
        assert any(f"--{o.replace('_', '-').rstrip('s')}" in str(error) for o in options)
        return read(ReadOptions(**options))


@pytest.mark.parametrize("form", CELLS)
def test_labels_in_cells_are_never_lost(tmp_path, label_sets, form):
    for seed in SEEDS[: len(SEEDS) // 3]:
        dice = random.Random(f"{form} {seed}")
        taxonomy = Taxonomy.draw(dice, tree=True)
        graph, sets = named_graph(tmp_path, taxonomy), draw_sets(dice, taxonomy)
        paths = [" > ".join(taxonomy.path(term)) for term in range(len(taxonomy.ids))]
        spellings = dice.choice([taxonomy.ids, taxonomy.names, paths])
        columns = {
            "id": [*sets],
            "text": [f"a few words on case {row}" for row in range(len(sets))],
            "labels": [CELLS[form]([spellings[n] for n in row]) for row in sets.values()],
        }
        written = Written(columns, {"id_column": ["id"], "label_columns": ["labels"]})
        options = written.save(dice, tmp_path / "rows.txt")
        options |= {} if form.isalpha() else {"label_separator": form}
        data = read_or_follow_advice(
            lambda said, graph=graph: load_targets([tmp_path / "rows.txt"], graph, reading=said),
            options,
        )
        found = label_sets(data.ids, graph.close(data.labels.true), graph)
        assert found == {
            id_: {
                taxonomy.ids[paths.index(path)]
                for path in paths
                for n in row
                if f"{paths[n]} >".startswith(f"{path} >")
            }
            for id_, row in sets.items()
        }, (seed, (tmp_path / "rows.txt").read_text())


EXPORTS = {
    "Label Studio": lambda paths, ids: {"choices": ids} if ids[1:] else ids[0],
    "Label Studio's taxonomy": lambda paths, ids: [{"taxonomy": paths}],
    "doccano": lambda paths, ids: [path[-1] for path in paths],
    "Annif's objects": lambda paths, ids: [{"uri": id_} for id_ in ids],
    "Annif's text": lambda paths, ids: " ".join(f"<{id_}>" for id_ in ids),
}


@pytest.mark.parametrize("tool", EXPORTS)
def test_a_labelling_tools_records_are_read_under_any_keys(tmp_path, label_sets, tool):
    for seed in SEEDS[: len(SEEDS) // 3]:
        dice = random.Random(f"{tool} {seed}")
        taxonomy = Taxonomy.draw(dice, tree=True, style="iri")
        graph, sets = named_graph(tmp_path, taxonomy), draw_sets(dice, taxonomy)
        keys, order = ["id", *dice.sample(["Feld", "zed", "topic"], 2)], dice.sample(range(3), 3)
        records = []
        for id_, row in sets.items():
            labels = EXPORTS[tool]([*map(taxonomy.path, row)], [taxonomy.ids[n] for n in row])
            values = id_, f"a few words on the case {id_}", labels
            records.append({keys[at]: values[at] for at in order})
        text = dice.choice([json.dumps(records), "\n".join(map(json.dumps, records))])
        (tmp_path / "rows.json").write_text(text)
        data = load_targets([tmp_path / "rows.json"], graph)
        assert label_sets(data.ids, graph.close(data.labels.true), graph) == {
            id_: {
                taxonomy.ids[taxonomy.names.index(step)] for n in row for step in taxonomy.path(n)
            }
            for id_, row in sets.items()
        }, (seed, text)


PATHS = {
    "WooCommerce": lambda paths: ", ".join(" > ".join(p).replace(",", "\\,") for p in paths),
    "Label Studio": lambda paths: json.dumps([{"taxonomy": paths}]),
    "QIIME": lambda paths: "; ".join([*paths[0], "s__"]),
}


@pytest.mark.parametrize("tool", PATHS)
def test_the_paths_in_labelled_rows_give_their_taxonomy(tmp_path, tool):
    for seed in SEEDS[: len(SEEDS) // 3]:
        dice = random.Random(f"{tool} paths {seed}")
        taxonomy = Taxonomy.draw(dice, tree=True)
        terms = range(len(taxonomy.ids))
        ranks = [f"D_{len(taxonomy.path(n))}__" * (tool == "QIIME") for n in terms]
        taxonomy.names = [ranks[n] + taxonomy.names[n].replace(" &", ",") for n in terms]
        cells = [PATHS[tool]([*map(taxonomy.path, [n, *dice.sample(terms, n % 2)])]) for n in terms]
        columns = {"id": [f"row{n}" for n in terms], "labels": cells}
        written = Written(columns, {"id_column": ["id"], "label_columns": ["labels"]})
        said = ReadOptions(**written.save(dice, tmp_path / "rows.txt"))
        expected = taxonomy.graph([" > ".join(taxonomy.path(n)) for n in terms])
        assert_same(build_hex(tmp_path / "rows.txt", exclusions="none", reading=said), expected)


@pytest.mark.parametrize("denial", ["evidence", "qualifier", "frequency"])
def test_evidence_and_negations_are_never_ignored(tmp_path, label_sets, denial):
    cells = {
        "evidence": (["IDA", "IMP", "ECO:0000314"], ["IEA", "ND"]),
        "qualifier": (["enables", ""], ["NOT|enables", "NOT"]),
        "frequency": (["3/4", "HP:0040281", ""], ["0/5", "HP:0040285"]),
    }[denial]
    for seed in SEEDS:
        dice = random.Random(f"{denial} {seed}")
        taxonomy = Taxonomy.draw(dice, tree=True, style=dice.choice(["curie", "iri"]))
        graph, sets = named_graph(tmp_path, taxonomy), draw_sets(dice, taxonomy)
        rows = [(id_, n, at == 1) for id_, row in sets.items() for at, n in enumerate(row)]
        columns = {
            "database": ["UniProtKB"] * len(rows),
            "id": [id_ for id_, _, _ in rows],
            "term": [taxonomy.ids[n] for _, n, _ in rows],
            "term name": [taxonomy.names[n] for _, n, _ in rows],
            denial: [dice.choice(cells[denied]) for _, _, denied in rows],
        }
        written = Written(columns, {"id_column": ["id"], "label_columns": ["term"]})
        options = written.save(dice, tmp_path / "labels.txt")
        data = read_or_follow_advice(
            lambda said, graph=graph: load_targets(
                [], graph, labels=tmp_path / "labels.txt", reading=said
            ),
            options,
        )
        assert label_sets(data.ids, data.labels.true, graph) == {
            id_: {taxonomy.ids[n] for at, n in enumerate(row) if at != 1}
            for id_, row in sets.items()
        }, (seed, (tmp_path / "labels.txt").read_text())
