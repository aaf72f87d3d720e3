import json
import shutil
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pandas
import pytest
import torch

from hexlearn import HexClassifier, HexGraph, build_hex
from hexlearn.encoders.embedder import Embedder
from hexlearn.errors import HexlearnError
from hexlearn.model.codec import from_plain, to_plain
from hexlearn.model.storage import load_model
from hexlearn.model.upgrade import for_graph
from hexlearn.nn import pretrained as running
from texts import DEFINED, FILLERS, GRAPH, QUICK, WORDS, accuracy, sentences, write_rows

transformers = pytest.importorskip("transformers")

WINDOW, PROTEINS, DNA = 6, "protein sequences", "nucleotide sequences"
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
    monkeypatch.setattr(running, "prefers_bfloat16", lambda device: False)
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


def vectors(name, texts, holds="text"):
    return Embedder.named(f"hf:{name}", holds).embed(texts)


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


@pytest.mark.parametrize("pooling", ["cls", ("max", "lasttoken", "weightedmean")])
def test_every_step_of_a_sentence_transformer_is_followed(tiny, tmp_path, pooling):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    pool = modules.Pooling(SIZES["hidden_size"], pooling)
    dense = modules.Dense(pool.get_embedding_dimension(), 5)
    steps = [modules.Transformer(str(tiny)), pool, dense, modules.Normalize()]
    model = SentenceTransformer(modules=steps, device="cpu")
    model.save(str(tmp_path / "whole"), create_model_card=False)
    np.testing.assert_allclose(
        vectors(tmp_path / "whole", TEXTS)[0], model.encode(TEXTS), atol=1e-5
    )
    (tmp_path / "whole/2_Dense/model.safetensors").rename(tmp_path / "whole/2_Dense/weights.bin")
    with pytest.raises(HexlearnError, match="never loaded"):
        vectors(tmp_path / "whole", TEXTS)


def test_a_model_of_version_1_keeps_its_mean_of_all_tokens(tmp_path):
    stored = Path(__file__).parents[1] / "stored/version-2/pretrained-proteins/model"
    folder = Path(shutil.copytree(stored, tmp_path / "model"))
    inputs, manifest = (json.loads((folder / f"{n}.json").read_text()) for n in ("inputs", "model"))
    del inputs["reading"]["own_pooling"], manifest["sha256"]["inputs.json"]
    for name, document in (("inputs", inputs), ("model", manifest)):
        (folder / f"{name}.json").write_text(json.dumps(document))
    load_model(stored).inputs.vectoriser.embedder.embed(["MKV"])  # must not share its cache
    embedder = load_model(folder).inputs.vectoriser.embedder
    with embedder.files.folder() as encoder:
        expected = states(encoder, ["M K V"])[0].mean(0)
    np.testing.assert_allclose(embedder.embed(["MKV"]).vectors[0], expected, atol=1e-5)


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
    monkeypatch.setattr("hexlearn.encoders.embedder._TOKENISED_AT_ONCE", 2)
    steps, encoder = [], running.FrozenEncoder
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
    np.testing.assert_allclose(vectors(folder, ["MKV"], PROTEINS)[0][0], expected, atol=1e-5)
    with pytest.raises(HexlearnError, match="the data hold text"):
        vectors(folder, TEXTS)
    with pytest.raises(HexlearnError, match="the data hold protein sequences"):
        vectors(tiny, ["MKV"], PROTEINS)


@pytest.mark.parametrize(
    ("words", "spelled"),
    [
        ([*map("".join, product("acgt", repeat=3))], "ACG CGT GTA"),
        ("acgu", "A C G U A"),
        ("acgt", "A C G T A"),
    ],
    ids=["3-mers", "RNA", "bases"],
)
def test_bases_are_spelled_as_the_tokenizer_expects(tmp_path, words, spelled):
    folder = save_bert(tmp_path / "dna", words)
    expected = states(folder, [spelled])[0][1:-1].mean(0)
    np.testing.assert_allclose(
        vectors(folder, ["ACGTA", "ACGUA"], DNA)[0], [expected] * 2, atol=1e-5
    )


def test_a_model_of_proteins_is_refused_for_dna(tmp_path):
    with pytest.raises(HexlearnError, match="was made for proteins"):
        vectors(save_bert(tmp_path / "residues", "acdefghiklmnpqrstvwy"), ["ACGT"], DNA)


def test_a_prompt_is_the_users_or_else_the_models_own(hexlearn, copy):
    GRAPH.save("hex.json")
    expected = [each.mean(0) for each in states(copy, ["very old barks", "big barks"])]
    own = {"prompts": {"query": "very old "}, "default_prompt_name": "query"}
    (copy / "config_sentence_transformers.json").write_text(json.dumps(own))
    for options, vector in zip(([], ["--prompt", "big "]), expected, strict=True):
        hexlearn("train", "--classify", "--encoder", f"hf:{copy}", *options)
        embedder = load_model("model").inputs.vectoriser.embedder
        np.testing.assert_allclose(embedder.embed(["barks"]).vectors[0], vector, atol=1e-5)
    assert "pretrained" in hexlearn("train", "--classify", "--prompt", "big ", fails=True).stderr


def test_bfloat16_is_used_where_it_is_quick_and_has_a_cache_of_its_own(tiny, monkeypatch):
    exact = vectors(tiny, TEXTS)[0]
    monkeypatch.setattr(running, "prefers_bfloat16", lambda device: True)
    assert 1e-4 < abs(vectors(tiny, TEXTS)[0] - exact).max() < 0.1


def test_the_encoder_is_loaded_once(tiny, monkeypatch):
    model = HexClassifier(DEFINED, encoder=f"hf:{tiny}").fit([], [])
    monkeypatch.setattr(running, "_load", None)
    assert not np.allclose(model.predict_proba(["old barks"]), model.predict_proba(["big sea"]))


@pytest.mark.parametrize("solver", ["linear", "network"])
def test_words_that_the_encoder_lacks_are_still_learned(tiny, solver):
    texts, labels = sentences(90, words={"dog": "zork", "cat": "quib", "gull": "vlam"})
    model = HexClassifier(GRAPH, encoder=f"hf:{tiny}", settings={"solver": solver}, epochs=25)
    found = model.set_params(random_state=0).fit(texts[:60], labels[:60]).predict(texts[60:])
    assert (found == labels[60:]).mean() > 0.9


def test_minilm_classifies_by_meaning_with_no_rows(pretrained):
    asked = {
        "dog": ["my puppy chewed the leash", "a labrador fetching sticks", "terrier breeds"],
        "cat": ["the kitten sleeps", "a tabby with long whiskers", "feline leukaemia"],
        "gull": ["birds circling the harbour", "white wings above the beach", "a seabird colony"],
    }
    texts, labels = zip(*((text, label) for label in asked for text in asked[label]), strict=True)
    with_it, without = (
        HexClassifier(DEFINED, encoder=encoder).fit([], []).evaluate(texts, labels).model["top_1"]
        for encoder in (pretrained(), None)
    )
    assert with_it > 0.85 > without


def test_minilm_scores_a_new_label_by_meaning(pretrained):
    model = HexClassifier(DEFINED, encoder=pretrained()).fit([], [])
    newer = HexGraph.from_edges([*DEFINED.implications, ("horse", "animal")])
    model._adopt(for_graph(model._model, newer)[0])
    scores = model.predict_proba(["a pony in the stable", "my puppy"])[:, newer.index["horse"]]
    assert scores[0] > 0.5 > scores[1]


def test_minilm_reaches_its_floor_on_real_requests(pretrained, real_data):
    folder = real_data / "text" / "clinc150"
    train, test = (pandas.read_csv(folder / f"{part}.csv.gz") for part in ("train", "test"))
    train, test = train.groupby("labels").head(1), test.groupby("labels").head(2)
    model = HexClassifier(build_hex(folder / "hierarchy.tsv"), encoder=pretrained())
    assert (model.fit(train.text, train.labels).predict(test.text) == test.labels).mean() > 0.72


def test_esm2_tells_membrane_helices_from_soluble_ones_in_new_sequences(pretrained):
    """Both kinds hold the same residues, so only their order tells them apart."""
    random, labels = np.random.default_rng(0), ["dog", "cat"] * 40

    def sequence(label):
        oily, polar = (random.choice([*pool], 20) for pool in ("LIVFAM", "EKDRQS"))
        parts = [polar[:10], oily, polar[10:]] if label == "dog" else zip(oily, polar, strict=True)
        return "M" + "".join(np.concatenate([*parts]))

    sequences, encoder = [*map(sequence, labels)], pretrained("facebook/esm2_t6_8M_UR50D")
    model = HexClassifier(GRAPH, encoder=encoder, epochs=20, random_state=0)
    model.set_params(settings={"aligner": "none"}).fit(sequences[:40], labels[:40])
    assert (model.predict(sequences[40:], include_unusual=True) == labels[40:]).mean() > 0.9
    vectoriser = model._model.inputs.vectoriser
    assert vectoriser.width > vectoriser.embedding_width == 320
    # The vectors alone, by the nearer mean of four sequences, do as well.
    found = vectoriser.embedder.embed(sequences).vectors
    between = found[:8:2].mean(0) - found[1:8:2].mean(0)
    assert (found[8::2] @ between).min() > (found[9::2] @ between).max()


def test_an_interrupted_run_goes_on_where_it_stopped(tiny, cache, monkeypatch):
    monkeypatch.setattr(running, "_CPU_BATCH_TOKENS", 16)
    unbroken = vectors(tiny, TEXTS)[0]
    shutil.rmtree(cache)
    real, sizes = running.FrozenEncoder.embed, []

    def interrupted_once(encoder, tokens):
        if len(sizes) == 1:
            sizes.append(0)
            raise KeyboardInterrupt
        sizes.append(len(tokens))
        return real(encoder, tokens)

    monkeypatch.setattr(running.FrozenEncoder, "embed", interrupted_once)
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


def test_weights_that_would_be_made_up_are_named(copy):
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    with pytest.raises(HexlearnError, match=r"lacks the weights encoder\.layer\.1"):
        vectors(copy, TEXTS)


@pytest.mark.parametrize(
    ("name", "holds", "texts"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", "text", ["A dog barks.", "Cells evade death"]),
        ("facebook/esm2_t6_8M_UR50D", PROTEINS, ["MKVLAAGIVUXZ", "MTEYKLVVVGAGGVGKSALTIQ"]),
    ],
)
def test_models_of_the_hub_give_what_transformers_gives(pretrained, name, holds, texts):
    stored = from_plain(to_plain(Embedder.named(pretrained(name), holds)), Embedder)
    inner = slice(None) if holds == "text" else slice(1, -1)
    expected = np.array([each[inner].mean(0) for each in states(name, texts)])
    if holds == "text":
        expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(stored.embed(texts).vectors, expected, atol=1e-4)
    assert not stored.files.copies
