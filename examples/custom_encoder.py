"""Put hexlearn's label head and loss on a torch encoder of your own: here, a bag of hashed words.

    python examples/custom_encoder.py hierarchy.tsv train.jsonl test.jsonl

Each line of the data is like {"text": "...", "labels": ["joy"]}.
"""

import argparse
import gzip
import json

import torch
from sklearn.feature_extraction.text import HashingVectorizer

from hexlearn import binarize, build_hex, metrics
from hexlearn.nn import HexHead, HexLoss

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("hierarchy", help="an ontology, or a table with child and parent columns")
parser.add_argument("train", help="JSON Lines, which may be gzipped")
parser.add_argument("test")
parser.add_argument("--epochs", type=int, default=20)
arguments = parser.parse_args()
torch.manual_seed(0)

WORDS, WIDTH = 2**14, 128
graph = build_hex(arguments.hierarchy)


def read(path):
    with (gzip.open if path.endswith(".gz") else open)(path, "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    bags = HashingVectorizer(n_features=WORDS, binary=True).transform(r["text"] for r in records)
    return bags, torch.from_numpy(binarize([record["labels"] for record in records], graph))


class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.words = torch.nn.EmbeddingBag(WORDS, WIDTH, mode="sum", include_last_offset=True)
        self.dropout = torch.nn.Dropout(0.3)
        torch.nn.init.normal_(self.words.weight, std=0.1)

    def forward(self, bags):
        words, starts, weights = map(torch.from_numpy, (bags.indices, bags.indptr, bags.data))
        return self.dropout(self.words(words, starts, weights.float()))


bags, targets = read(arguments.train)

head = HexHead(graph, in_features=WIDTH, targets=targets)
model, loss = torch.nn.Sequential(Encoder(), head), HexLoss(head)
optimiser = torch.optim.Adam(model.parameters(), lr=0.005)
for _ in range(arguments.epochs):
    for rows in torch.randperm(len(targets)).split(128):
        optimiser.zero_grad()
        loss(model(bags[rows.numpy()]), targets[rows]).backward()
        optimiser.step()

bags, truth = read(arguments.test)
logits = model.eval()(bags)
scores, predicted = head.scores(logits), head.predict(logits)
print(f"mAP {metrics.mean_average_precision(truth, scores):.3f}")
print(f"Micro F1 {metrics.micro_f1(truth, predicted):.3f}")
print(f"HCV {metrics.hierarchy_violation(scores, graph):g}")
