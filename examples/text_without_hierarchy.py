"""Classify texts whose labels come with no hierarchy, and read off the one that they imply.

    python examples/text_without_hierarchy.py train.jsonl test.jsonl

Each line of a file is like {"text": "...", "labels": ["joy", "positive"]}.
"""

import argparse
import gzip
import json

from hexlearn import HexClassifier

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("train", help="JSON Lines, which may be gzipped")
parser.add_argument("test")
arguments = parser.parse_args()


def read(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    return [record["text"] for record in records], [record["labels"] for record in records]


model = HexClassifier(random_state=0).fit(*read(arguments.train))
texts, labels = read(arguments.test)
print(f"mAP {model.score(texts, labels):.3f}")
for text, chosen in zip(texts[:3], model.predict(texts[:3]), strict=True):
    print(f"{text[:60]!r}: {', '.join(model.classes_[chosen]) or 'no label'}")

print(f"Mined {model.graph_}")
for row in model.infer_relations(top=20, kind="implication"):
    print(f"{row.confidence:.2f}  {row.source} implies {row.target} in {row.supporting} rows")
