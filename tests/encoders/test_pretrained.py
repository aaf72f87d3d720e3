import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from hexlearn import build_hex
from hexlearn.encoders.pretrained import embed
from hexlearn.encoders.pretrained_files import PretrainedFiles
from hexlearn.errors import HexlearnError
from hexlearn.nn import pretrained
from hexlearn.progress import SILENT
from synthetic import CPU
from texts import FILLERS, GRAPH, QUICK, WORDS, accuracy, write_rows

transformers = pytest.importorskip("transformers")

WINDOW = 6
TEXTS = [" ".join(FILLERS[:length]) for length in range(1, WINDOW + 1)]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 8,
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HEXLEARN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def save_bert(folder, words, seed=0):
    known = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    vocabulary = {word: number for number, word in enumerate(known)}
    torch.manual_seed(seed)
    config = transformers.BertConfig(
        vocab_size=len(known), max_position_embeddings=WINDOW + 4, **SIZES
    )
    transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer(vocabulary).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return save_bert(tmp_path_factory.mktemp("tiny"), [*FILLERS, *" ".join(WORDS.values()).split()])


@pytest.fixture
def copy(tiny, tmp_path):
    return Path(shutil.copytree(tiny, tmp_path / "encoder"))


def vectors(name, texts, sequences=False):
    return embed(PretrainedFiles.find(f"hf:{name}", SILENT), texts, sequences, CPU, SILENT)


@torch.no_grad()
def states(name, texts):
    """Run transformers on one text at a time."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name)
    return [model(**tokenizer(text, return_tensors="pt"))[0][0].numpy() for text in texts]


def test_batches_give_each_texts_own_mean_and_long_texts_lose_nothing(tiny):
    halves = ["the old barks bone", "a big purrs milk"]
    found, unread, notes = vectors(tiny, [*TEXTS, "", "zebra", " ".join(halves)])
    *short, first, second = (each.mean(0) for each in states(tiny, [*TEXTS, "", "zebra", *halves]))
    np.testing.assert_allclose(found, [*short, (first + second) / 2], atol=1e-5)
    assert unread.tolist() == [False] * len(TEXTS) + [True, True, False]
    assert [(note.code, note.count) for note in notes] == [("windowed", 1)]


def test_the_pooling_of_sentence_transformers_is_followed(copy):
    (copy / "1_Pooling").mkdir()
    (copy / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    (copy / "modules.json").write_text('[{"type": "sentence_transformers.models.Normalize"}]')
    expected = [each[0] / np.linalg.norm(each[0]) for each in states(copy, TEXTS)]
    np.testing.assert_allclose(vectors(copy, TEXTS)[0], expected, atol=1e-5)


POOLINGS = {
    "cls": lambda rows: rows[0],
    "max": lambda rows: rows.max(0),
    "lasttoken": lambda rows: rows[-1],
    "mean_sqrt_len_tokens": lambda rows: rows.sum(0) / np.sqrt(len(rows)),
    "weightedmean": lambda rows: np.average(rows, 0, 1 + np.arange(len(rows))),
}


@pytest.mark.parametrize(
    ("config", "modes"),
    [
        ({"pooling_mode": "cls"}, ["cls"]),
        ({"pooling_mode": [*POOLINGS]}, [*POOLINGS]),
        ({"pooling_mode_lasttoken": True, "pooling_mode_max_tokens": True}, ["max", "lasttoken"]),
    ],
)
def test_every_pooling_is_followed_in_a_padded_batch(copy, config, modes):
    (copy / "1_Pooling").mkdir()
    (copy / "1_Pooling/config.json").write_text(json.dumps(config))
    expected = [np.hstack([POOLINGS[mode](each) for mode in modes]) for each in states(copy, TEXTS)]
    np.testing.assert_allclose(vectors(copy, TEXTS)[0], expected, atol=1e-5)


def test_what_is_not_followed_is_said(copy):
    (copy / "modules.json").write_text('[{"type": "sentence_transformers.models.Dense"}]')
    assert "not followed: Dense" in vectors(copy, TEXTS)[2][0].message
    (copy / "1_Pooling").mkdir()
    (copy / "1_Pooling/config.json").write_text('{"pooling_mode": "attention"}')
    with pytest.raises(HexlearnError, match="pools by 'attention'"):
        vectors(copy, TEXTS)


def test_a_model_of_version_1_keeps_its_pooling_and_its_own_cache(tmp_path):
    folder = save_bert(tmp_path / "residues", "acdefghiklmnpqrstvwy")
    files = PretrainedFiles.find(f"hf:{folder}", SILENT)
    document, arrays = files.state()
    del document["own_pooling"]
    embed(files, ["MKV"], True, CPU, SILENT)
    found = embed(PretrainedFiles.restore(document, arrays), ["MKV"], True, CPU, SILENT)[0]
    np.testing.assert_allclose(found[0], states(folder, ["M K V"])[0].mean(0), atol=1e-5)


@pytest.mark.parametrize("kind", ["T5EncoderModel", "T5ForConditionalGeneration"])
def test_a_t5_encoder_loads_alone_or_with_its_decoder(copy, kind):
    tokenizer = transformers.AutoTokenizer.from_pretrained(copy)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 8, "num_layers": 1, "num_heads": 2}
    model = getattr(transformers, kind)(transformers.T5Config(vocab_size=len(tokenizer), **sizes))
    model.eval().save_pretrained(copy)
    with torch.no_grad():
        ids = [tokenizer(text, return_tensors="pt")["input_ids"] for text in TEXTS]
        expected = [model.encoder(input_ids=each)[0][0].mean(0) for each in ids]
    np.testing.assert_allclose(vectors(copy, TEXTS)[0], expected, atol=1e-5)


def test_texts_are_tokenised_as_they_are_embedded(tiny, monkeypatch):
    monkeypatch.setattr("hexlearn.encoders.pretrained._TOKENISED_AT_ONCE", 2)
    steps, encoder = [], pretrained.FrozenEncoder
    for name, real in (("tokenise", encoder.tokenise), ("embed", encoder.embed)):

        def recorded(self, given, name=name, real=real):
            steps.append((name, len(given)))
            return real(self, given)

        monkeypatch.setattr(encoder, name, recorded)
    expected = [each.mean(0) for each in states(tiny, TEXTS)]
    np.testing.assert_allclose(vectors(tiny, TEXTS)[0], expected, atol=1e-5)
    assert steps[-6:] == [("tokenise", 2), ("embed", 2)] * 3


def test_residues_get_spaces_where_the_model_needs_them(tiny, tmp_path):
    folder = save_bert(tmp_path / "residues", "acdefghiklmnpqrstvwy")
    expected = states(folder, ["M K V"])[0][1:-1].mean(0)
    np.testing.assert_allclose(vectors(folder, ["MKV"], sequences=True)[0][0], expected, atol=1e-5)
    with pytest.raises(HexlearnError, match="the data hold text"):
        vectors(folder, TEXTS)
    with pytest.raises(HexlearnError, match="the data hold sequences"):
        vectors(tiny, ["MKV"], sequences=True)


def test_an_interrupted_run_goes_on_where_it_stopped(tiny, cache, monkeypatch):
    monkeypatch.setattr(pretrained, "_CPU_BATCH_TOKENS", 16)
    unbroken = vectors(tiny, TEXTS)[0]
    shutil.rmtree(cache)
    real, sizes = pretrained.FrozenEncoder.embed, []

    def interrupted_once(encoder, tokens):
        if len(sizes) == 1:
            sizes.append(0)
            raise KeyboardInterrupt
        sizes.append(len(tokens))
        return real(encoder, tokens)

    monkeypatch.setattr(pretrained.FrozenEncoder, "embed", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        vectors(tiny, TEXTS)
    assert np.array_equal(vectors(tiny, TEXTS)[0], unbroken)
    assert np.array_equal(vectors(tiny, TEXTS[::-1] * 2)[0], np.tile(unbroken[::-1], (2, 1)))
    assert sum(sizes) == len(TEXTS)


def test_other_weights_in_the_same_folder_do_not_share_the_cache(tmp_path):
    first, second = (vectors(save_bert(tmp_path / "m", FILLERS, seed), TEXTS)[0] for seed in (0, 1))
    assert not np.allclose(first, second)


def test_a_damaged_cache_is_reported_and_changes_nothing(tiny, cache):
    expected = vectors(tiny, TEXTS)[0]
    next(cache.glob("*/*.sqlite")).write_bytes(b"damaged" * 100)
    found, _, notes = vectors(tiny, TEXTS)
    assert np.array_equal(found, expected)
    assert [note.code for note in notes] == ["cache_unusable"]


def test_a_model_holds_its_local_encoder_and_can_move(hexlearn, copy, cache):
    GRAPH.save("hex.json")
    write_rows("train.jsonl", "text", 300, 0)
    hexlearn("train", "--data", "train.jsonl", "--encoder", f"hf:{copy}", *QUICK)
    for folder in (copy, cache):
        shutil.rmtree(folder)
    shutil.move("model", "moved")
    labels = write_rows("test.jsonl", "text", 30, 1)
    assert accuracy(hexlearn, "test.jsonl", labels, "--model", "moved") > 0.8


def test_an_ontology_alone_reports_a_failed_cache_and_refuses_glove(hexlearn, tiny, example, cache):
    build_hex(example / "instruments.obo").save("hex.json")
    cache.write_text("a file, where the folder should be")
    run = hexlearn("train", "--encoder", f"hf:{tiny}", "--epochs", 1, "--dim", 8)
    assert "Embeddings are not cached" in run.stderr
    assert "needs instances" in hexlearn("train", "--glove", "vectors.txt", fails=True).stderr


def test_an_ontology_alone_is_embedded_too(hexlearn, tiny, example):
    build_hex(example / "instruments.obo").save("hex.json")
    hexlearn("train", "--encoder", f"hf:{tiny}", "--epochs", 1, "--dim", 8, "--sample-ratio", 0.9)
    # The ontology has neither word, so only the encoder can tell these apart.
    Path("new.csv").write_text("name\npurrs\nbarks\n")
    hexlearn("predict", "new.csv", "-o", "p.npz", "--raw")
    with np.load("p.npz") as arrays:
        assert not np.allclose(*arrays["scores"])


def test_pickles_and_a_models_own_code_are_refused(copy):
    config = json.loads((copy / "config.json").read_text())
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (copy / "config.json").write_text(json.dumps(config | own))
    (copy / "own.py").write_text("raise SystemExit")
    with pytest.raises(HexlearnError, match="code of its own"):
        vectors(copy, TEXTS)
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(HexlearnError, match="never loaded"):
        vectors(copy, TEXTS)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, r"no config\.json"),
        ("config.json", '{"model_type": "bert", "num_hidden_layers": 1}', "cannot be used"),
        ("model.safetensors", "cut short", "cannot be used"),
        ("tokenizer.json", None, "tokenizer|cannot be used"),
    ],
)
def test_a_damaged_folder_is_refused(copy, file, content, message):
    (copy / file).unlink()
    if content:
        (copy / file).write_text(content)
    with pytest.raises(HexlearnError, match=message):
        vectors(copy, TEXTS)


def test_a_missing_folder_or_extra_is_named(tiny, monkeypatch):
    with pytest.raises(HexlearnError, match="names no folder"):
        vectors("./absent", TEXTS)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(HexlearnError, match="'hf' extra"):
        vectors(tiny, TEXTS)


@pytest.mark.parametrize(
    ("name", "sequences", "texts"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", False, ["A dog barks.", "Cells evade death"]),
        ("facebook/esm2_t6_8M_UR50D", True, ["MKVLAAGIVUXZ", "MTEYKLVVVGAGGVGKSALTIQ"]),
    ],
)
def test_models_of_the_hub_give_what_transformers_gives(name, sequences, texts):
    try:
        files = PretrainedFiles.find(f"hf:{name}", SILENT)
    except HexlearnError as error:
        pytest.skip(f"{name} cannot be fetched: {error}")
    stored = PretrainedFiles.restore(*files.state())
    expected = np.array(
        [(each[1:-1] if sequences else each).mean(0) for each in states(name, texts)]
    )
    if not sequences:
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(embed(stored, texts, sequences, CPU, SILENT)[0], expected, atol=1e-4)
    assert not stored.copies
