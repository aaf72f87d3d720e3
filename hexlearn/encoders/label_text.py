"""The text of labels, as vectors in the space that a model's encoder maps its rows to."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hexlearn.data.views import Matrix, stack_columns
from hexlearn.encoders.inputs import InstanceInputs
from hexlearn.encoders.terms import Vocabulary, name_of
from hexlearn.geometry.halfspaces import unit
from hexlearn.nn.network import encode
from hexlearn.progress import SILENT
from hexlearn_ontologies.records import Term


def has_text(terms: Sequence[Term]) -> np.ndarray:
    """Return which terms have words. An id counts, unless it is a code such as ``01/02``."""
    return np.array(
        [bool(t.name or t.definition) or not any(map(str.isdigit, name_of(t))) for t in terms], bool
    )


def space_coordinates(encoder: nn.Module, matrix: Matrix, device: torch.device) -> Tensor:
    """Return where an encoder puts some rows, as [rows, dim] on the CPU: its members' mean."""
    return torch.cat([block.mean(0)[:, :-1].cpu() for block in encode(encoder, matrix, device)])


def encoded_texts(
    terms: Sequence[Term],
    inputs: InstanceInputs,
    encoder: nn.Module,
    centre: Tensor,
    device: torch.device,
) -> Tensor:
    """Return the direction from ``centre`` to where the encoder puts each term's text.

    It is zero for a term with no text, and for every term if the encoder does not read text.
    """
    vectors, worded = torch.zeros(len(terms), len(centre)), np.flatnonzero(has_text(terms))
    if inputs.vectoriser is None or inputs.columns.holds != "text" or not len(worded):
        return vectors
    texts = [_whole_text(terms[label]) for label in worded.tolist()]
    extracted = inputs.vectoriser.extract(texts, device, SILENT)[0]
    others = np.zeros((len(texts), inputs.columns.width), np.float32)
    matrix = stack_columns([inputs.vectoriser.transform(extracted), others])
    vectors[worded] = unit(space_coordinates(encoder, matrix, device) - centre)
    return vectors


def projected_texts(terms: Sequence[Term], dim: int) -> Tensor:
    """Return a random projection of each term's TF-IDF vector, so that like names lie close.

    This is for an encoder that cannot read text. It learns the axes that these vectors set.
    """
    vectors, worded = torch.zeros(len(terms), dim), np.flatnonzero(has_text(terms))
    if len(worded):
        known = [terms[label] for label in worded.tolist()]
        bags = Vocabulary.fit(known).vectors(known).joined()
        projected = bags @ torch.randn(bags.shape[1], dim).numpy()
        vectors[worded] = unit(torch.from_numpy(projected).float())
    return vectors


def _whole_text(term: Term) -> str:
    parts = (name_of(term).replace("_", " "), *term.synonyms, term.definition)
    return ". ".join(filter(None, parts))
