"""Run a frozen Hugging Face encoder on texts or sequences of any length."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from hexlearn.errors import HexlearnError, missing_extra

_USUAL_POSITIONS, _MOST_POSITIONS = 512, 2_048
# A CPU is fastest on batches that stay in its cache.
_CPU_BATCH_TOKENS, _DEVICE_BATCH_TOKENS = 2_048, 16_384
_UNUSED_WEIGHTS = ("pooler", "decoder", "contact_head", "lm_head")
_WORDS, _RESIDUES = "the and of with", "MKVLAAGIVACGT"
_LARGEST_RESIDUE_VOCABULARY = 10_000
# The names that sentence-transformers 6 gives its poolings, and the flags that it wrote before.
_POOLINGS = {
    "cls": "cls_token",
    "max": "max_tokens",
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "weightedmean": "weightedmean_tokens",
    "lasttoken": "lasttoken",
}
_RESIDUE_MEAN = "mean of the residues"
_FOLLOWED_MODULES = ("Transformer", "Pooling", "Normalize")


class Embedding(NamedTuple):
    """A text's vector, the windows that it took, and whether any of its tokens was known."""

    vector: NDArray[np.float32]
    windows: int
    known: bool


class FrozenEncoder:
    """The model in a folder. It runs none of the folder's code and opens no pickle.

    Args:
        name: What to call it in a message.
        sequences: Whether the inputs are sequences, as against text.
        own_pooling: Whether to pool as the model's makers do. A model of version 1 took the mean
            of all tokens, or followed the one flag for the first token.
    """

    def __init__(
        self, folder: Path, name: str, sequences: bool, device: torch.device, own_pooling: bool
    ) -> None:
        self._name, self._device = name, device
        self._tokenizer, model = _load(folder, name)
        self._model = model.eval().requires_grad_(False).to(device)
        self._spaced = False
        self._check_suits(sequences)
        # Some protein models take a sequence for one unknown word, unless it has spaces.
        self._spaced = sequences and self._has_unknown(_RESIDUES)
        self._before, self._after = self._special_tokens()
        limits = (
            self._tokenizer.model_max_length,
            # RoBERTa and ESM number their positions from 2.
            getattr(model.config, "max_position_embeddings", _USUAL_POSITIONS + 2) - 2,
            _settings(folder, "sentence_bert_config.json").get("max_seq_length"),
            _MOST_POSITIONS,
        )
        positions = min(limit for limit in limits if limit and limit > 0)
        self._window = max(1, positions - len(self._before) - len(self._after))
        pooling = _settings(folder, "1_Pooling/config.json")
        if own_pooling:
            self._poolings = _poolings(pooling, name) or [_RESIDUE_MEAN if sequences else "mean"]
        else:
            self._poolings = ["cls" if pooling.get("pooling_mode_cls_token") else "mean"]
        self._unit = "Normalize" in str(_settings(folder, "modules.json"))

    def tokenise(self, texts: Sequence[str]) -> list[NDArray[np.int32]]:
        """Return each text's tokens, without the special ones."""
        given = [" ".join(text) if self._spaced else text for text in texts]
        encoded = self._tokenizer(given, add_special_tokens=False, verbose=False)
        return [np.array(ids, np.int32) for ids in encoded["input_ids"]]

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

    def embed(self, tokens: Sequence[NDArray]) -> list[Embedding]:
        """Embed one batch. A long text is the mean of equal windows that cover all of it."""
        counts = [self._count_windows(each) for each in tokens]
        windows = [
            np.concatenate([self._before, window, self._after])
            for each, count in zip(tokens, counts, strict=True)
            for window in np.array_split(each, count)
        ]
        size = max(1, self._batch_tokens // max(1, *map(len, windows)))
        pooled = np.concatenate(
            [self._pool(windows[start : start + size]) for start in range(0, len(windows), size)]
        )
        vectors = np.stack([part.mean(0) for part in np.split(pooled, np.cumsum(counts)[:-1])])
        if not np.isfinite(vectors).all():
            raise HexlearnError(f"{self._name} gives numbers that are not finite. Choose another.")
        if self._unit:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        known = [bool((each != self._tokenizer.unk_token_id).any()) for each in tokens]
        return list(map(Embedding, vectors, counts, known))

    @property
    def _batch_tokens(self) -> int:
        return _CPU_BATCH_TOKENS if self._device.type == "cpu" else _DEVICE_BATCH_TOKENS

    def _count_windows(self, tokens: NDArray) -> int:
        return max(1, math.ceil(len(tokens) / self._window))

    @torch.inference_mode()
    def _pool(self, windows: Sequence[NDArray]) -> NDArray[np.float32]:
        # With no special tokens an empty text has no token at all, and becomes one of padding.
        lengths = np.maximum([*map(len, windows)], 1)
        ids = np.full((len(windows), lengths.max()), self._tokenizer.pad_token_id or 0, np.int64)
        for row, window in zip(ids, windows, strict=True):
            row[: len(window)] = window
        mask = (np.arange(ids.shape[1]) < lengths[:, None]).astype(np.int64)
        given, real = (torch.from_numpy(each).to(self._device) for each in (ids, mask))
        try:
            states = self._model(input_ids=given, attention_mask=real).last_hidden_state
        except (TypeError, ValueError, AttributeError, IndexError) as error:
            raise _unusable(self._name, error) from None
        pooled = [self._pooled(mode, states, real) for mode in self._poolings]
        return torch.cat(pooled, dim=1).float().cpu().numpy()

    def _pooled(self, mode: str, states: Tensor, real: Tensor) -> Tensor:
        """Reduce [windows, tokens, width] states. ``real`` is 0 on the padding at the end."""
        lengths = real.sum(1, keepdim=True)
        positions = torch.arange(real.shape[1], device=real.device)
        if mode == "cls":
            return states[:, 0]
        if mode == "max":
            return states.masked_fill(real.unsqueeze(2) == 0, -torch.inf).amax(1)
        weights = real
        if mode == "lasttoken":
            weights = positions == lengths - 1
        elif mode == "weightedmean":
            weights = real * (positions + 1)
        elif mode == _RESIDUE_MEAN:
            inner = (positions >= len(self._before)) & (positions < lengths - len(self._after))
            weights = torch.where(inner.any(1, keepdim=True), inner, real)
        total = weights.sum(1, keepdim=True)
        divisor = total.sqrt() if mode == "mean_sqrt_len_tokens" else total
        return (states * weights.unsqueeze(2)).sum(1) / divisor

    def _special_tokens(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Find what the tokenizer puts around a text, which every window needs too."""
        ids, plain = np.array(self._tokenizer("A")["input_ids"], np.int32), self.tokenise(["A"])[0]
        start = next(
            place for place in range(len(ids)) if (ids[place : place + len(plain)] == plain).all()
        )
        return ids[:start], ids[start + len(plain) :]

    def _has_unknown(self, text: str) -> bool:
        return self._tokenizer.unk_token_id in self.tokenise([text])[0].tolist()

    def _check_suits(self, sequences: bool) -> None:
        unknown, count = self._has_unknown(_WORDS), len(self.tokenise([_WORDS])[0])
        if sequences and not unknown and count <= len(_WORDS.split()):
            raise HexlearnError(
                f"{self._name} was made for text, and the data hold sequences. Choose a model of "
                "sequences, such as hf:facebook/esm2_t6_8M_UR50D, or leave --encoder out."
            )
        if not sequences and unknown and len(self._tokenizer) < _LARGEST_RESIDUE_VOCABULARY:
            raise HexlearnError(
                f"{self._name} knows no common words, and the data hold text. Choose a model of "
                "text, such as hf:sentence-transformers/all-MiniLM-L6-v2, or leave --encoder out."
            )


def unfollowed_steps(folder: Path) -> tuple[str, ...]:
    """Return what sentence-transformers would do with this model besides pooling and scaling."""
    kinds = (str(step.get("type")).rpartition(".")[2] for step in _settings(folder, "modules.json"))
    return tuple(kind for kind in kinds if kind not in _FOLLOWED_MODULES)


def _poolings(config: Mapping[str, Any], name: str) -> list[str]:
    """Return the poolings whose vectors stand side by side."""
    flagged = [mode for mode, flag in _POOLINGS.items() if config.get(f"pooling_mode_{flag}")]
    named = config.get("pooling_mode") or flagged
    modes = [named] if isinstance(named, str) else list(named)
    if unknown := [mode for mode in modes if mode not in _POOLINGS]:
        raise HexlearnError(
            f"{name} pools by {unknown[0]!r}, and hexlearn knows {', '.join(_POOLINGS)}. Choose "
            "another encoder, or give its embeddings as .npy."
        )
    return modes


def _load(folder: Path, name: str) -> tuple[Any, Any]:
    try:
        import transformers
    except ImportError:
        raise missing_extra("hf", f"The encoder {name}") from None
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        with _hushed(transformers.logging), torch.random.fork_rng(devices=[]):
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **safely)
            config = transformers.AutoConfig.from_pretrained(folder, **safely)
            # AutoModel would add a random decoder to a T5 encoder that was saved alone.
            alone = any(kind.endswith("T5EncoderModel") for kind in config.architectures or ())
            loader = transformers.AutoModelForTextEncoding if alone else transformers.AutoModel
            model, report = loader.from_pretrained(
                folder,
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
                **safely,
            )
    except MemoryError:
        raise
    except Exception as error:
        # Each model family and file format fails in its own way.
        raise _unusable(name, error) from None
    absent = [key for key in report["missing_keys"] if not key.startswith(_UNUSED_WEIGHTS)]
    if absent or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        lack = f"the weights {min(absent)}" if absent else "its tokenizer's vocabulary"
        raise HexlearnError(f"{name} lacks {lack}. Save or fetch the whole model again.")
    return tokenizer, model.get_encoder() if alone or model.config.is_encoder_decoder else model


@contextmanager
def _hushed(logging: Any) -> Iterator[None]:
    """The library prints nothing, and a report on unused heads would only alarm."""
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity(logging.CRITICAL)
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


def _unusable(name: str, error: Exception) -> HexlearnError:
    detail = str(error).strip().partition("\n")[0][:160] or type(error).__name__
    if "trust_remote_code" in str(error):
        detail = "it needs code of its own, which is never run"
    return HexlearnError(
        f"{name} cannot be used as an encoder ({detail}). Choose one that transformers supports, "
        "or give its embeddings as .npy."
    )


def _settings(folder: Path, name: str) -> Any:
    """Return one of the files in which sentence-transformers says how a model is used."""
    try:
        return json.loads((folder / name).read_bytes())
    except FileNotFoundError:
        return {}
    except ValueError:
        raise HexlearnError(f"The encoder's {name} is not JSON. Save or fetch it again.") from None
