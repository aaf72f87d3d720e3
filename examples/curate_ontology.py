"""List the relations that an ontology lacks, and place new terms, from its own text alone.

python examples/curate_ontology.py so.obo --new "nuclear tRNA gene"
"""

import argparse

from hexlearn import HexClassifier, build_hex

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("ontology", help="OBO, OWL, OBO Graphs JSON or SKOS")
parser.add_argument("--top", type=int, default=20, help="the suggestions to list")
parser.add_argument("--new", nargs="+", default=[], metavar="NAME", help="new terms to place")
arguments = parser.parse_args()

graph = build_hex(arguments.ontology)
print(graph)
model = HexClassifier(graph, random_state=0).fit()

for row in model.infer_relations(top=arguments.top):
    print(f"{row.confidence:.2f}  {row.source_name}  {row.relation}  {row.target_name}")
    print(f"      {row.evidence}")

if arguments.new:
    names = {term.id: term.name for term in graph.terms}
    for name, scores in zip(arguments.new, model.predict_proba(arguments.new), strict=True):
        # The best parent's ancestors share its score: it is the one that is no other's parent.
        best = set(model.classes_[scores == scores.max()])
        best -= {parent for child, parent in graph.implications if child in best}
        print(f"{name} belongs under {names[min(best)]} ({scores.max():.2f})")
