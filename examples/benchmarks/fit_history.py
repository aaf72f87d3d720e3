"""Fit the prior of hexlearn/curation/ranking/history.json on later releases. Resumable.

    python examples/benchmarks/fit_history.py DATA [--results DIR] [--output FILE]

The folder of results also gets a prior without each ontology, which backtests.py measures with.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy import special
from sklearn.ensemble import HistGradientBoostingClassifier

from hexlearn.curation.adoption import LaterRelease
from hexlearn.curation.ranking.calibration import PER_TERM, trials_of
from hexlearn.curation.ranking.confidence import CUTOFF
from hexlearn.curation.ranking.context import context_of
from hexlearn.curation.ranking.history import HistoryPrior
from hexlearn.curation.ranking.scoring import rank_parents
from hexlearn.curation.review.safety import inferable
from hexlearn.progress import SILENT
from release_pairs import PAIRS, earlier_model, later_release, ontology_of

SHIPPED = Path(__file__).parents[2] / "hexlearn" / "relations" / "history.json"
FIRST, LIKELY_TEMPLATE = 5_000, 0.3


def examples(data, pair, results):
    """Return the columns of the first candidates that the later release can judge, and verdicts."""
    path = results / "history" / f"{pair}.npz"
    if not path.exists():
        model = earlier_model(data, pair, results)
        context = context_of(model)
        scored, _, (rows, columns) = rank_parents(
            context, trials_of(model, context), SILENT, PER_TERM
        )
        pairs, later = scored.pairs[rows], LaterRelease(model.graph, later_release(data, pair))
        used = columns["template share"] > LIKELY_TEMPLATE
        used[np.argsort(-columns["ranker"], kind="stable")[:FIRST]] = True
        used &= later.has(pairs) & ~inferable(context.facts, "implication", pairs)
        columns["adopted"] = later.entails(pairs)
        path.parent.mkdir(exist_ok=True)
        np.savez(path, **{name: values[used] for name, values in columns.items()})
    columns = dict(np.load(path))
    return columns, columns.pop("adopted")


def fit(pairs):
    """Fit on the examples of these pairs of releases."""
    tables, verdicts = zip(*pairs.values(), strict=True)
    columns = {name: np.concatenate([each[name] for each in tables]) for name in sorted(tables[0])}
    # Curators differ in how much they add. The trees are told, so that they need not guess which
    # ontology a row is from, and are then read at the median.
    paces = [special.logit(each.mean() + 1e-3) for each in verdicts]
    matrix = np.column_stack([*columns.values(), np.repeat(paces, [*map(len, verdicts)])])
    boosted = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=160,
        max_leaf_nodes=8,
        min_samples_leaf=100,
        l2_regularization=30,
        max_features=0.2,
        max_bins=63,
        monotonic_cst=[*(int(name == "ranker") for name in columns), 1],
        early_stopping=False,
        random_state=0,
    ).fit(matrix, np.concatenate(verdicts))
    matrix[:, -1] = pace = np.median(paces)
    trees = [plain(tree.nodes, [*columns], pace) for (tree,) in boosted._predictors]
    prior = HistoryPrior(sorted({*map(ontology_of, pairs)}), trees, 0, 0)
    log_odds = prior.log_odds(columns)
    # scikit-learn does not publish its trees, so check that they were read rightly.
    assert np.ptp(log_odds - boosted.decision_function(matrix)) < 0.01
    slope, intercept = np.polyfit(columns["ranker"], log_odds, 1)
    return replace(prior, intercept=round(intercept, 4), slope=round(slope, 4))


def plain(nodes, names, pace, place=0):
    """Return a tree as nested lists, without its questions about the pace."""
    node = nodes[place]
    if node["is_leaf"]:
        return round(float(node["value"]), 4)
    below, above = (plain(nodes, names, pace, node[side]) for side in ("left", "right"))
    if node["feature_idx"] == len(names):
        return below if pace <= node["num_threshold"] else above
    return [names[node["feature_idx"]], float(node["num_threshold"]), below, above]


def write(prior, path):
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in asdict(prior).items())
    path.write_text("{" + ",\n".join(lines) + "}\n", encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--results", type=Path, default=Path("benchmark-results"))
    parser.add_argument("--output", type=Path, default=SHIPPED)
    options = parser.parse_args()
    pairs = {pair: examples(options.data, pair, options.results) for pair in PAIRS}
    shares = []
    for ontology in dict.fromkeys(map(ontology_of, PAIRS)):
        prior = fit({pair: each for pair, each in pairs.items() if ontology_of(pair) != ontology})
        write(prior, options.results / "history" / f"without-{ontology}.json")
        for pair, (columns, adopted) in pairs.items():
            if ontology_of(pair) == ontology:
                confidences = prior.confidences(columns, np.arange(len(adopted)))
                shares.append(adopted[confidences >= CUTOFF].mean())
    adopted = np.quantile(shares, [0, 0.5, 1]).round(3).tolist()
    write(replace(fit(pairs), adopted=adopted), options.output)
    print(f"Wrote {options.output}. The least, median and most adopted: {adopted}")


if __name__ == "__main__":
    main()
