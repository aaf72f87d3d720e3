"""Measure the placing of requests, the nearest terms and the likely duplicates.

    python examples/benchmarks/new_terms.py DATA [--only NAME ...] [--encoder hf:NAME]

Placing reads the graph and the pretrained vectors, and no trained weights, so nothing is trained.
Resumable: finished ontologies are kept in the results folder.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from sklearn.feature_extraction.text import TfidfVectorizer

from harness import Results
from hexlearn.curation.duplicates import is_same_name, likely_duplicates
from hexlearn.curation.placement import find_placements, known_terms
from hexlearn.curation.placing.likeness import Likeness
from hexlearn.curation.placing.similar import SHOWN, nearest_terms
from hexlearn.curation.text.pretrained import PretrainedVectors
from hexlearn.encoders.terms import TermEmbedder
from hexlearn.progress import SILENT
from hexlearn.settings import Settings
from hexlearn_ontologies.records import Term, scope_of
from release_pairs import PAIRS, later_release, read

RELEASES = ("hp-2019", "so-2012", "to-2016")
FOREIGN = ("releases/cl-2012", "releases/envo-2015", "releases/eco-2018", "releases/uberon-2010")
REQUESTS, FOREIGN_EACH = 600, 40


def sample(items, count):
    return [items[i] for i in np.random.default_rng(0).permutation(len(items))[:count]]


def share(flags):
    return round(100 * float(np.mean(list(flags))), 1)


def nearest_by_letters(graph, names):
    """The script that a curator would write: TF-IDF of character n-grams of names and synonyms."""
    phrases = [(at, text) for at, t in enumerate(graph.terms) for text in (t.name, *t.synonyms)]
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    known = vectoriser.fit_transform(text for _, text in phrases).T.tocsr()
    for row in vectoriser.transform(names):
        order = np.argsort(-(row @ known).toarray()[0], kind="stable")[:200]
        yield list(dict.fromkeys(phrases[place][0] for place in order))[:SHOWN]


def added_terms(graph, later):
    """Return some terms that the later release added under old parents, and those parents."""
    parents = defaultdict(set)
    for child, parent in later.implications:
        parents[child].add(graph.index.get(parent))
    added = [t for t in later.terms if t.id not in graph.index and parents[t.id]]
    added = sample([term for term in added if None not in parents[term.id]], REQUESTS)
    return [term._replace(namespace="") for term in added], [parents[term.id] for term in added]


def placing(graph, later, foreign, vectors):
    added, truth = added_terms(graph, later)
    strangers = [term._replace(namespace="") for term in foreign if term.id not in graph.index]
    placements = find_placements(graph, [*added, *strangers], vectors)
    own, others = placements[: len(added)], placements[len(added) :]
    ranked = [sorted((*p.parents, *p.others), key=lambda each: -each.chance) for p in own]

    def right(answers):
        return share(not true.isdisjoint(some) for true, some in zip(truth, answers, strict=True))

    nearest = [found[0] for found in nearest_by_letters(graph, [term.name for term in added])]
    first_parent = dict(graph.minimal_implications.pairs[::-1].tolist())
    return {
        "terms": len(added),
        "first": right([each.label for each in found[:1]] for found in ranked),
        "first, and placed": right([each.label for each in one.parents[:1]] for one in own),
        "first 5": right([each.label for each in found[:5]] for found in ranked),
        "mean score of the first": share(found[0].chance for found in ranked),
        "the most similar name": right([label] for label in nearest),
        "its first parent": right([first_parent.get(label)] for label in nearest),
        "called a duplicate": share(bool(each.duplicates) for each in own),
        "no good place": share(not each.parents for each in own),
        "no good place, foreign": share(not each.parents for each in others),
    }


def paraphrases(graph, vectors):
    """Take one exact synonym from each of some terms, and ask for it by name alone."""
    choices = [
        (label, str(synonym))
        for label, term in enumerate(graph.terms)
        for synonym in term.synonyms
        if scope_of(synonym) == "EXACT" and not is_same_name(synonym, term.name)
    ]
    taken = dict(list(dict(sample(choices, len(choices))).items())[:REQUESTS])
    terms = list(graph.terms)
    for label, name in taken.items():
        kept = (each for each in terms[label].synonyms if not is_same_name(each, name))
        terms[label] = terms[label]._replace(synonyms=tuple(kept))
    graph = replace(graph, terms=tuple(terms))
    every = known_terms(graph, [Term("request", name) for name in taken.values()])
    found = nearest_terms(Likeness(every, len(terms), vectors), len(every) - len(taken))
    simple = nearest_by_letters(graph, taken.values())
    return {
        "synonyms": len(taken),
        "shown": share(
            label in [each.term for each in five] for label, five in zip(taken, found, strict=True)
        ),
        "by character n-grams": share(a in five for a, five in zip(taken, simple, strict=True)),
    }


def duplicates(graph, later):
    """How many likely duplicates the later release merged, or made one of obsolete."""
    found = [{graph.labels[i] for i in each[:2]} for each in likely_duplicates(graph)]
    return {"listed": len(found), "gone later": sum(not p <= later.index.keys() for p in found)}


def measure(data, name, encoder):
    graph, later, vectors = read(data, PAIRS[name][0]), later_release(data, name), None
    if encoder:
        settings = Settings(encoder=encoder)
        embedder = TermEmbedder.fit(graph.terms, settings, torch.device("cpu"), SILENT)
        vectors = PretrainedVectors(embedder)
    foreign = [
        term
        for other in FOREIGN
        for term in sample([t for t in read(data, other).terms if t.name], FOREIGN_EACH)
    ]
    return {
        "placing": placing(graph, later, foreign, vectors),
        "paraphrases": paraphrases(graph, vectors),
        "duplicates": duplicates(graph, later),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--only", nargs="*", choices=PAIRS)
    parser.add_argument("--encoder", help="such as hf:sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    options = parser.parse_args()
    results = Results(options.results / "new-terms" / Path(options.encoder or "words").name)
    for name in options.only or RELEASES:
        result = results.get(name, measure, options.data, name, options.encoder)
        print(name, json.dumps(result, indent=1), flush=True)


if __name__ == "__main__":
    main()
