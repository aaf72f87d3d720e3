import json
from pathlib import Path

import numpy as np
import pytest

from hexlearn.encoders.textcnn import MOST_TOKENS, TokenVectoriser
from hexlearn.progress import SILENT
from hexlearn.settings import Settings
from synthetic import CPU
from texts import GRAPH, QUICK, WORDS, accuracy, write_rows


@pytest.fixture(autouse=True)
def graph(hexlearn):
    GRAPH.save("hex.json")


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("text", []),
        ("text", ["--encoder", "textcnn"]),
        ("sequence", []),
        ("sequence", ["--encoder", "textcnn"]),
    ],
)
def test_each_encoder_learns_is_stored_and_counts_what_it_cannot_read(hexlearn, kind, options):
    write_rows("train.jsonl", kind, 90, 0)
    hexlearn("train", "--data", "train.jsonl", *QUICK, *options)
    assert accuracy(hexlearn, "test.jsonl", write_rows("test.jsonl", kind, 30, 1)) > 0.9
    assert json.loads(hexlearn("evaluate", "test.jsonl", "--json").stdout)["map"] > 0.9
    Path("odd.csv").write_text(f"id,{kind}\na,ZZZZ\nb,\n")
    notes = json.loads(hexlearn("predict", "odd.csv", "--json").stdout)["notes"]
    counts = {note["code"]: note["count"] for note in notes}
    assert (counts["unknown_words"], counts["empty_texts"]) == (1, 1)


@pytest.mark.parametrize(
    ("kind", "encoder"), [("text", "ngrams"), ("text", "textcnn"), ("sequence", "kmers")]
)
def test_columns_beside_the_text_are_learned_from(hexlearn, kind, encoder):
    """The text tells only the gulls, and a category only the dogs from the cats."""
    for name, seed in (("train.jsonl", 0), ("test.jsonl", 1)):
        labels = write_rows(name, kind, 120, seed)
        records = [json.loads(line) for line in Path(name).read_text().splitlines()]
        for row, record in enumerate(records):
            if labels[row] == "cat":
                record[kind] = records[row - 1][kind]
            is_dog = labels[row] == "dog" or (labels[row] == "gull" and row % 2)
            record |= {"coat": "rough" if is_dog else "soft", "age": row % 7 or None}
        Path(name).write_text("\n".join(map(json.dumps, records)))
    hexlearn("train", "--data", "train.jsonl", "--encoder", encoder, "--epochs", 50, "--dim", 8)
    assert accuracy(hexlearn, "test.jsonl", labels) > 0.8  # either alone gives two thirds


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("text", "--encoder kmers", "'kmers' reads sequences, and the data hold text"),
        ("sequence", "--encoder ngrams", "'ngrams' reads text, and the data hold protein"),
        ("table", "--encoder textcnn", "hold only feature columns"),
        ("table", "--encoder hf:any", "hold only feature columns"),
        ("text", "--glove vectors.txt", "--encoder textcnn"),
        ("text", "--encoder textcnn --glove vectors.txt", "no word of the training texts"),
    ],
)
def test_an_encoder_that_does_not_suit_is_refused(hexlearn, kind, options, message):
    write_rows("train", kind, 9, 0)
    if kind == "table":
        Path("train").write_text("size,labels\n1.5,dog\n2.5,cat\n")
    Path("vectors.txt").write_text("zebra 1 2\n")
    assert message in hexlearn("train", "--data", "train", *options.split(), fails=True).stderr


def test_glove_starts_the_words_and_is_not_needed_afterwards(hexlearn):
    glove = Path("vectors.txt")
    glove.write_text("once 1 2 3\nbarks 4 5 6\nabsent 7 8 9\n")
    vectoriser, notes = TokenVectoriser.of(["barks a lot", "barks a bit once"], False, str(glove))
    table = vectoriser.encoder(MOST_TOKENS, Settings())[0].vectors
    numbers = vectoriser.extract(["once barks"], CPU, SILENT)[0].data.astype(int)
    assert (table[numbers].tolist(), notes[0].count) == ([[1, 2, 3], [4, 5, 6]], 2)

    rows = np.random.default_rng(0).normal(size=(len(WORDS), 20))
    lines = (
        f"{text.split()[0]} {' '.join(map(str, row))}"
        for text, row in zip(WORDS.values(), rows, strict=True)
    )
    glove.write_text("\n".join(lines))
    labels = write_rows("train.jsonl", "text", 90, 0)
    hexlearn("train", "--data", "train.jsonl", "--encoder", "textcnn", "--glove", glove, *QUICK)
    glove.unlink()
    assert accuracy(hexlearn, "train.jsonl", labels) > 0.9


def test_a_text_beyond_the_limit_is_counted():
    vectoriser = TokenVectoriser.of(["MKV"], True, "")[0]
    matrix, notes = vectoriser.extract(["M" * (MOST_TOKENS + 1), "M" * MOST_TOKENS], CPU, SILENT)
    assert (matrix.nnz, [note.count for note in notes]) == (2 * MOST_TOKENS, [1])
