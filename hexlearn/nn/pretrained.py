"""Run a frozen sentence-transformers model on texts or sequences of any length."""

import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hexlearn.errors import HexlearnError, missing_extra
from hexlearn.nn.devices import prefers_bfloat16
from hexlearn.nn.spelling import spelling_for

RESIDUE_MEAN, UNIT = "mean of the residues", "unit length"
"""Steps of a :class:`Recipe`, beside the names that sentence-transformers gives its poolings."""

_USUAL_POSITIONS = 512
# A CPU is fastest on batches that stay in its cache.
_CPU_BATCH_TOKENS, _DEVICE_BATCH_TOKENS = 2_048, 16_384
_UNUSED_WEIGHTS = ("pooler", "decoder", "contact_head", "lm_head")
_SAFELY: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}


@dataclass(frozen=True)
class Recipe:
    """All that decides a vector, apart from the model's files.

    Attributes:
        holds: ``text``, or a kind of ``sequences``.
        poolings: What follows the transformer, in place of the model's own steps: poolings, whose
            vectors stand side by side, and perhaps ``UNIT``.
        positions: The most tokens in a window, if the model takes as many.
        prompt: What stands before each text, and before each window of a long one.
        rounds: Whether to compute in bfloat16, on a device that is quicker at it.
    """

    holds: str = "text"
    poolings: tuple[str, ...] = ()
    positions: int = 2_048
    prompt: str = ""
    rounds: bool = False

    def on(self, device: torch.device) -> Self:
        """Return the recipe as this device follows it."""
        return replace(self, rounds=self.rounds and prefers_bfloat16(device))


class Embedding(NamedTuple):
    """A text's vector, the windows that it took, and whether any of its tokens was known."""

    vector: NDArray[np.float32]
    windows: int
    known: bool


class FrozenEncoder:
    """The model in a folder. It runs none of the folder's code and opens no pickle.

    sentence-transformers would cut a long text short. Here its windows are pooled one by one,
    and their mean goes through the model's remaining steps.

    Args:
        name: What to call it in a message.
    """

    def __init__(self, folder: Path, name: str, recipe: Recipe, device: torch.device) -> None:
        self._name, self._recipe, self._device = name, recipe, device
        steps: Any = _load(folder, name, recipe).eval().requires_grad_(False).to(device)
        self._transformer, self._pooling, self._last_steps = steps[0], steps[1], steps[2:]
        self._tokenizer = self._transformer.tokenizer
        self._spell = spelling_for(self._tokenizer, recipe.holds, name)
        self._prompt = self._ids([recipe.prompt.rstrip()])[0]
        before, self._after = self._special_tokens()
        self._before = np.concatenate([before, self._prompt])
        config = self._transformer.model.config
        limits = (
            self._tokenizer.model_max_length,
            # RoBERTa and ESM number their positions from 2.
            getattr(config, "max_position_embeddings", _USUAL_POSITIONS + 2) - 2,
            recipe.positions,
        )
        positions = min(limit for limit in limits if limit and limit > 0)
        self._window = positions - len(self._before) - len(self._after)
        if self._window < 1:
            raise HexlearnError(
                f"{name} reads {positions:,} tokens at once, and --prompt leaves none for the "
                "text. Give a shorter one."
            )

    def tokenise(self, texts: Sequence[str]) -> list[NDArray[np.int32]]:
        """Return each text's tokens, without the special ones and the prompt's."""
        # Tokenised together, since a prompt's last space may belong to the text's first token.
        prompted = self._ids([self._recipe.prompt + self._spell(text) for text in texts])
        return [_without_start(each, self._prompt) for each in prompted]

    def batches(self, tokens: Sequence[NDArray]) -> Iterator[list[int]]:
        """Group the texts by the length of their windows, so that little of a batch is padding."""
        counts = [self._count_windows(each) for each in tokens]
        lengths = [math.ceil(len(each) / n) + 2 for each, n in zip(tokens, counts, strict=True)]
        batch: list[int] = []
        windows = 0
        for place in sorted(range(len(tokens)), key=lambda place: -lengths[place]):
            if batch and (windows + counts[place]) * lengths[batch[0]] > self._batch_tokens:
                yield batch
                batch, windows = [], 0
            batch.append(place)
            windows += counts[place]
        if batch:
            yield batch

    @torch.inference_mode()
    def embed(self, tokens: Sequence[NDArray]) -> list[Embedding]:
        """Embed one batch. A long text is the mean of equal windows that cover all of it."""
        counts = [self._count_windows(each) for each in tokens]
        windows = [
            np.concatenate([self._before, window, self._after])
            for each, count in zip(tokens, counts, strict=True)
            for window in np.array_split(each, count)
        ]
        size = max(1, self._batch_tokens // max(1, *map(len, windows)))
        pooled = torch.cat(
            [self._pool(windows[start : start + size]) for start in range(0, len(windows), size)]
        )
        means = torch.stack([part.mean(0) for part in pooled.split(counts)])
        features = self._last_steps({"sentence_embedding": means})
        vectors = features["sentence_embedding"].cpu().numpy()
        if not np.isfinite(vectors).all():
            raise HexlearnError(f"{self._name} gives numbers that are not finite. Choose another.")
        unknown = self._tokenizer.unk_token_id
        known = [bool((each != unknown).any()) for each in tokens]
        return list(map(Embedding, vectors, counts, known))

    @property
    def _batch_tokens(self) -> int:
        return _CPU_BATCH_TOKENS if self._device.type == "cpu" else _DEVICE_BATCH_TOKENS

    def _count_windows(self, tokens: NDArray) -> int:
        return max(1, math.ceil(len(tokens) / self._window))

    def _pool(self, windows: Sequence[NDArray]) -> Tensor:
        # With no special tokens an empty text has no token at all, and becomes one of padding.
        lengths = np.maximum([*map(len, windows)], 1)[:, None]
        ids = np.full((len(windows), lengths.max()), self._tokenizer.pad_token_id or 0, np.int64)
        for row, window in zip(ids, windows, strict=True):
            row[: len(window)] = window
        positions = np.arange(ids.shape[1])
        real = pooled = positions < lengths
        if RESIDUE_MEAN in self._recipe.poolings:
            inner = (positions >= len(self._before)) & (positions < lengths - len(self._after))
            pooled = np.where(inner.any(1, keepdims=True), inner, real)
        given = (torch.from_numpy(each).to(self._device).long() for each in (ids, real, pooled))
        tokens, attended, counted = given
        try:
            features = self._transformer({"input_ids": tokens, "attention_mask": attended})
            features = {"token_embeddings": features["token_embeddings"].float()}
        except (TypeError, ValueError, AttributeError, LookupError) as error:
            raise _unusable(self._name, error) from None
        features["attention_mask"] = counted
        if len(self._prompt):  # some models leave it out of their pooling
            features["prompt_length"] = len(self._before)
        return self._pooling(features)["sentence_embedding"]

    def _ids(self, texts: list[str]) -> list[NDArray[np.int32]]:
        encoded = self._tokenizer(texts, add_special_tokens=False, verbose=False)
        return [np.array(ids, np.int32) for ids in encoded["input_ids"]]

    def _special_tokens(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Find what the tokenizer puts around a text, which every window needs too."""
        ids, plain = np.array(self._tokenizer("A")["input_ids"], np.int32), self._ids(["A"])[0]
        start = next(
            place for place in range(len(ids)) if (ids[place : place + len(plain)] == plain).all()
        )
        return ids[:start], ids[start + len(plain) :]


def _without_start(tokens: NDArray[np.int32], start: NDArray[np.int32]) -> NDArray[np.int32]:
    """Drop the tokens that both begin with."""
    shared = min(len(tokens), len(start))
    return tokens[np.cumprod(tokens[:shared] == start[:shared]).sum() :]


def _load(folder: Path, name: str, recipe: Recipe) -> nn.Sequential:
    """Return a transformer, its pooling, and any further steps."""
    try:
        import sentence_transformers
        import transformers
        from sentence_transformers.sentence_transformer import modules
    except ImportError:
        raise missing_extra("hf", f"The encoder {name}") from None
    precision = torch.bfloat16 if recipe.rounds else torch.float32
    path, weights = str(folder), {"use_safetensors": True, "dtype": precision}
    try:
        with _hushed(transformers.logging), torch.random.fork_rng(devices=[]):
            if recipe.poolings:
                first = modules.Transformer.load(path, model_kwargs=weights, **_SAFELY)
                modes: Any = ["mean" if m == RESIDUE_MEAN else m for m in recipe.poolings]
                pooling = modules.Pooling(
                    first.get_embedding_dimension(), [mode for mode in modes if mode != UNIT]
                )
                steps = [first, pooling, *[modules.Normalize()] * (UNIT in modes)]
            else:
                model = sentence_transformers.SentenceTransformer(
                    path, device="cpu", model_kwargs=weights, **_SAFELY
                )
                steps = [*model]
            if [*map(type, steps[:2])] != [modules.Transformer, modules.Pooling]:
                raise ValueError("it does not start with a transformer and a pooling")
            lack = _lack(steps[0], folder)
    except MemoryError:
        raise
    except Exception as error:
        # Each model family and file format fails in its own way.
        raise _unusable(name, error) from None
    if lack:
        raise HexlearnError(f"{name} lacks {lack}. Save or fetch the whole model again.")
    return nn.Sequential(steps[0], *(step.float() for step in steps[1:]))


def _lack(transformer: Any, folder: Path) -> str | None:
    """Name a part that is missing from the folder, which transformers would silently make up."""
    if len(transformer.tokenizer) <= len(transformer.tokenizer.all_special_ids) + 1:
        return "its tokenizer's vocabulary"
    # In the precision that they were stored in, the weights are only mapped, and never read.
    _, report = type(transformer.model).from_pretrained(
        folder, use_safetensors=True, dtype="auto", output_loading_info=True, **_SAFELY
    )
    absent = [key for key in report["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS)]
    return f"the weights {min(absent)}" if absent else None


@contextmanager
def _hushed(switches: Any) -> Iterator[None]:
    """The library prints nothing, and a report on unused heads would only alarm."""
    loggers = [*map(logging.getLogger, ("transformers", "sentence_transformers"))]
    levels, bars = [each.level for each in loggers], switches.is_progress_bar_enabled()
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    switches.disable_progress_bar()
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
        if bars:
            switches.enable_progress_bar()


def _unusable(name: str, error: Exception) -> HexlearnError:
    detail = str(error).strip().partition("\n")[0][:160] or type(error).__name__
    if "trust_remote_code" in str(error):
        detail = "it needs code of its own, which is never run"
    return HexlearnError(
        f"{name} cannot be used as an encoder ({detail}). Choose one that sentence-transformers "
        "supports, or give its embeddings as .npy."
    )
