"""A model's inputs: the fitted path from instances, or terms, to what its encoder reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from scipy import sparse
from torch import nn

from hexlearn.data.columns import Columns
from hexlearn.data.instances import Features
from hexlearn.data.loading import read_instances
from hexlearn.data.new_terms import read_terms
from hexlearn.data.views import Matrix, RowView, blocks, stack_columns, take_columns
from hexlearn.encoders.kmers import KmerVectoriser
from hexlearn.encoders.ngrams import NgramVectoriser
from hexlearn.encoders.pretrained import PretrainedVectoriser
from hexlearn.encoders.pretrained_files import PretrainedFiles
from hexlearn.encoders.scaling import UNSCALED, Scaler
from hexlearn.encoders.sequence_profile import SequenceProfile
from hexlearn.encoders.terms import TermEmbedder, TermVectors, Vocabulary
from hexlearn.encoders.textcnn import TokenVectoriser
from hexlearn.encoders.vectoriser import Arrays, Vectoriser
from hexlearn.errors import HexlearnError, Note, tally
from hexlearn.evidence.homology.database import homolog_note, protein_sequences
from hexlearn.evidence.homology.hits import Hits
from hexlearn.evidence.homology.transfer import Homology
from hexlearn.io.files import StrPath
from hexlearn.io.options import NO_OPTIONS, ReadOptions
from hexlearn.nn.devices import CPU
from hexlearn.nn.encoders import build_encoder
from hexlearn.nn.text import NgramEncoder
from hexlearn.progress import SILENT, Progress
from hexlearn.settings import PRETRAINED, Settings
from hexlearn_ontologies.records import Term

_SAMPLE_ROWS = 1_000
_COLUMN_ENCODERS = ("mlp", "mobius")
_VECTORISERS: Mapping[str, type[Vectoriser]] = {
    NgramVectoriser.kind: NgramVectoriser,
    KmerVectoriser.kind: KmerVectoriser,
    TokenVectoriser.kind: TokenVectoriser,
    PretrainedVectoriser.kind: PretrainedVectoriser,
}


@dataclass(frozen=True)
class Rows:
    """Instances that are ready for the encoder, and the new terms that they are, if they are.

    Attributes:
        hits: Each row's similar training proteins, for a model that has ``homology``.
        unusual: Why some rows, by their number, are unlike the training sequences.
    """

    ids: Sequence[str]
    matrix: Matrix
    notes: tuple[Note, ...] = ()
    terms: Sequence[Term] = ()
    hits: Hits | None = None
    unusual: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class InstanceInputs:
    """What the vectoriser makes of the texts or sequences, if any, then the scaled columns.

    It takes the steps of a :class:`Vectoriser`: training extracts all rows once and fits on some
    of them, and :meth:`encode` is ``transform(extract(features))``.

    Attributes:
        table_weight: Keeps the other columns from drowning the texts.
        homology: Evidence that joins the network's scores. The encoder does not read it.
        profile: Tells the sequences that are unlike those of training.
    """

    columns: Columns
    vectoriser: Vectoriser | None = None
    scaler: Scaler = UNSCALED
    table_weight: float = 1.0
    homology: Homology | None = None
    profile: SequenceProfile | None = None

    @classmethod
    def choose(
        cls, features: Features, settings: Settings, progress: Progress = SILENT
    ) -> tuple[Self, list[Note]]:
        """Return unfitted inputs for these columns, if the settings' encoder suits them."""
        columns = Columns.fit(features)
        name = encoder_name(columns, settings)
        if not columns.texts:
            return cls(columns), []
        texts, profile = columns.documents(features), None
        if not any(map(str.strip, texts)):
            raise HexlearnError(f"No training row has any {columns.holds}. Check the data.")
        vectoriser, notes = _vectoriser(name, texts, columns.holds, settings.glove, progress)
        if columns.holds != "text":
            profile = SequenceProfile.fit(texts, columns.holds == "protein sequences")
        return cls(columns, vectoriser, profile=profile), notes

    @property
    def kind(self) -> str:
        """Its name in a stored model."""
        return "text" if self.vectoriser else "table"

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return self.columns.width + (self.vectoriser.width if self.vectoriser else 0)

    def extract(
        self, features: Features, device: torch.device = CPU, progress: Progress = SILENT
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return unscaled rows, and count what could not be used."""
        table, notes = self.columns.encode(features), self.columns.notes(features)
        if self.vectoriser is None:
            return table, notes
        texts, more = self.vectoriser.extract(self.columns.documents(features), device, progress)
        return stack_columns([texts, _dense(table)]), (*notes, *more)

    def fit_transform(
        self, matrix: Matrix, targets: sparse.csr_array, settings: Settings
    ) -> tuple[Self, Matrix]:
        """Fit on extracted training rows and their closed labels, and transform those rows."""
        if self.vectoriser is None:
            scaler = Scaler.fit(matrix, self.columns.numeric_count, settings.scaling)
            return replace(self, scaler=scaler), scaler.transform(matrix)
        texts, table = self._split(matrix)
        vectoriser, texts = self.vectoriser.fit_transform(texts, targets, settings)
        scaler = Scaler.fit(table, self.columns.numeric_count, settings.scaling)
        table = scaler.transform(table)
        weight = _table_weight(texts, table)
        fitted = replace(self, vectoriser=vectoriser, scaler=scaler, table_weight=weight)
        return fitted, fitted._join(texts, table)

    def transform(self, matrix: Matrix) -> Matrix:
        """Return what the encoder reads, for extracted rows that it was not fitted on."""
        if self.vectoriser is None:
            return self.scaler.transform(matrix)
        texts, table = self._split(matrix)
        return self._join(self.vectoriser.transform(texts), self.scaler.transform(table))

    def encode(
        self, features: Features, device: torch.device = CPU, progress: Progress = SILENT
    ) -> tuple[Matrix, tuple[Note, ...]]:
        """Return what the encoder reads, and count what it could not use."""
        matrix, notes = self.extract(features, device, progress)
        return self.transform(matrix), notes

    def rows(
        self,
        ids: Sequence[str],
        features: Features,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        *,
        hits: StrPath | None = None,
    ) -> Rows:
        """Return instances as a model scores them: encoded, and with their homologs.

        Args:
            hits: A BLAST table of these rows against the training rows, in place of a search.
        """
        found, has_homolog, search_notes = None, np.zeros(len(ids), bool), list[Note]()
        if self.homology is not None:
            sequences = protein_sequences(self.columns, features)
            found, search_notes = self.homology.database.find(ids, sequences, hits, progress)
            has_homolog, search_notes = found.has_homolog(), [*search_notes, homolog_note(found)]
        elif hits is not None:
            raise HexlearnError(
                "This model was trained without homology, so it has no rule for --hits. Leave "
                "--hits out, or train again with --hits or on protein sequences."
            )
        matrix, notes = self.encode(features, device, progress)
        unusual = {}
        if self.profile is not None:
            unusual = self.profile.unusual(self.columns.documents(features), has_homolog)
        message = "{} sequence(s) are unlike those of training, so their scores mean little."
        cases = [f"{ids[row]} ({reason})" for row, reason in unusual.items()]
        notes += (*search_notes, *tally("unusual_sequences", message, cases))
        return Rows(ids, matrix, notes, hits=found, unusual=unusual)

    def read(
        self,
        path: StrPath,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        *,
        hits: StrPath | None = None,
        features: Sequence[StrPath] = (),
        reading: ReadOptions = NO_OPTIONS,
    ) -> Rows:
        """Read a file of instances. ``features`` are files of more columns, joined by id."""
        instances = read_instances(path, like=self.columns, reading=reading, extra=features)
        rows = self.rows(instances.ids, instances.features, device, progress, hits=hits)
        return replace(rows, notes=(*instances.notes, *rows.notes))

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        build = self.vectoriser.encoder if self.vectoriser else build_encoder
        return build(self.width, settings)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        document: dict[str, Any] = {
            "columns": self.columns.to_json(),
            "keeps_zeros": self.scaler.keeps_zeros,
        }
        arrays = {"knots": self.scaler.knots, "values": self.scaler.values}
        if self.vectoriser:
            own, own_arrays = self.vectoriser.state()
            kind = self.vectoriser.kind
            document |= {"table_weight": self.table_weight, "reader": kind, "reading": own}
            arrays |= _under("reading", own_arrays)
        for name, part in (("homology", self.homology), ("profile", self.profile)):
            if part is not None:
                document[name], own_arrays = part.state()
                arrays |= _under(name, own_arrays)
        return document, arrays

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        columns = Columns.from_json(document["columns"])
        scaler = Scaler(arrays["knots"], arrays["values"], document["keeps_zeros"])
        homology = profile = None
        if "profile" in document:
            profile = SequenceProfile.restore(document["profile"], _within("profile", arrays))
        if "homology" in document:
            homology = Homology.restore(document["homology"], _within("homology", arrays))
        if not columns.texts:
            return cls(columns, None, scaler, homology=homology)
        kind = _VECTORISERS[document["reader"]]
        vectoriser = kind.restore(document["reading"], _within("reading", arrays))
        return cls(columns, vectoriser, scaler, document["table_weight"], homology, profile)

    def _split(self, matrix: Matrix) -> tuple[Matrix, Matrix]:
        """Return the texts' columns, and the others, which were dense before they met."""
        if not self.columns.width:
            return matrix, np.zeros((matrix.shape[0], 0), np.float32)
        edge = matrix.shape[1] - self.columns.width
        return take_columns(matrix, slice(edge)), _dense(take_columns(matrix, slice(edge, None)))

    def _join(self, texts: Matrix, table: Matrix) -> Matrix:
        weight = np.float32(self.table_weight)
        weighted = RowView.of(table).map(lambda rows: rows * weight, table.shape[1])
        return stack_columns([texts, weighted if isinstance(table, RowView) else weighted[:]])


@dataclass(frozen=True)
class TermInputs:
    """Names, synonyms and definitions, as a bag of n-grams and perhaps a pretrained embedding."""

    kind: ClassVar[str] = "terms"
    homology: ClassVar[None] = None
    vocabulary: Vocabulary
    embedder: TermEmbedder | None = None

    @classmethod
    def fit(
        cls,
        terms: Sequence[Term],
        settings: Settings,
        device: torch.device = CPU,
        progress: Progress = SILENT,
    ) -> Self:
        """Choose how to read an ontology's text."""
        if not settings.encoder.startswith(PRETRAINED):
            return cls(Vocabulary.fit(terms))
        embedder = TermEmbedder.fit(terms, settings.encoder, device, progress)
        return cls(Vocabulary.fit(terms), embedder)

    def vectors(
        self, terms: Sequence[Term], device: torch.device = CPU, progress: Progress = SILENT
    ) -> TermVectors:
        """Return the vectors of terms, known or new."""
        bags = self.vocabulary.vectors(terms)
        return self.embedder.extend(bags, terms, device, progress) if self.embedder else bags

    @property
    def width(self) -> int:
        """The number of inputs of the encoder."""
        return len(self.vocabulary.ngrams) + (self.embedder.width if self.embedder else 0)

    def encoder(self, settings: Settings) -> nn.Module:
        """Return an untrained encoder for these inputs."""
        return NgramEncoder(self.width, settings.dim)

    def read(
        self,
        path: StrPath,
        device: torch.device = CPU,
        progress: Progress = SILENT,
        *,
        hits: StrPath | None = None,
        features: Sequence[StrPath] = (),
        reading: ReadOptions = NO_OPTIONS,
    ) -> Rows:
        """Read a file of new terms."""
        if hits or features:
            raise HexlearnError(
                "This model learned from an ontology's text, and reads only new terms. Leave "
                f"{'--hits' if hits else '--features'} out."
            )
        terms, notes = read_terms(reading.file(path))
        rows = self.rows(terms, device, progress)
        return replace(rows, notes=(*notes, *rows.notes))

    def rows(
        self, terms: Sequence[Term], device: torch.device = CPU, progress: Progress = SILENT
    ) -> Rows:
        """Return new terms as the encoder reads them."""
        matrix = self.vectors(terms, device, progress).joined()
        blank = [term.id for term, n in zip(terms, np.diff(matrix.indptr), strict=True) if not n]
        message = "{} term(s) share no word with the ontology and are guesses."
        notes = tally("unknown_words", message, blank)
        return Rows([term.id for term in terms], matrix, (*notes,), terms)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        """Return what to store, as JSON and as arrays."""
        document, arrays = self.embedder.state() if self.embedder else (None, {})
        arrays |= {"weights": self.vocabulary.weights}
        own = {"ngrams": self.vocabulary.ngrams, "tokeniser": self.vocabulary.tokeniser}
        return {**own, "pretrained": document}, arrays

    @classmethod
    def restore(cls, document: Mapping[str, Any], arrays: Arrays) -> Self:
        """Undo :meth:`state`."""
        pretrained = document["pretrained"]
        embedder = TermEmbedder.restore(pretrained, arrays) if pretrained else None
        tokeniser = document.get("tokeniser", f"terms {1 + document.get('keeps_signs', False)}")
        return cls(Vocabulary(tuple(document["ngrams"]), arrays["weights"], tokeniser), embedder)


Inputs = InstanceInputs | TermInputs
KINDS: Mapping[str, type[Inputs]] = {
    "table": InstanceInputs,
    "text": InstanceInputs,
    TermInputs.kind: TermInputs,
}


def encoder_name(columns: Columns, settings: Settings) -> str:
    """Return the encoder that reads these columns: the one named, or one that needs no download."""
    name = settings.encoder
    if settings.glove and (name, columns.holds) != ("textcnn", "text"):
        raise HexlearnError(
            "GloVe vectors start the words of --encoder textcnn, on text. Choose that "
            "encoder, or leave --glove out."
        )
    if not columns.texts:
        if name not in _COLUMN_ENCODERS:
            raise HexlearnError(
                f"The encoder '{name}' reads text or sequences, and the data hold only feature "
                "columns. Leave --encoder out, or name the column to read 'text' or 'sequence'."
            )
        return "mlp"
    default = "ngrams" if columns.holds == "text" else "kmers"
    if name in ("ngrams", "kmers") and name != default:
        raise HexlearnError(
            f"The encoder '{name}' reads {'text' if name == 'ngrams' else 'sequences'}, and the "
            f"data hold {columns.holds}. Leave --encoder out, or choose {default}, textcnn or "
            "hf:NAME."
        )
    return default if name in _COLUMN_ENCODERS else name


def _vectoriser(
    name: str, texts: Sequence[str], holds: str, glove: str, progress: Progress
) -> tuple[Vectoriser, list[Note]]:
    if name == "kmers":
        return KmerVectoriser(describes=holds == "protein sequences"), []
    if name.startswith(PRETRAINED):
        return PretrainedVectoriser(PretrainedFiles.find(name, progress), holds != "text"), []
    with progress.task("Finding the vocabulary"):
        if name == "ngrams":
            return NgramVectoriser.of(texts), []
        return TokenVectoriser.of(texts, holds != "text", glove)


def _table_weight(texts: Matrix, table: Matrix) -> float:
    """Return the factor that makes the other columns, together, no longer than the texts'."""
    if not table.shape[1]:
        return 1.0
    sample = slice(None, None, 1 + table.shape[0] // _SAMPLE_ROWS)
    lengths = [float(sum((b * b).sum() for b in blocks(m[sample]))) ** 0.5 for m in (texts, table)]
    return min(1.0, lengths[0] / lengths[1]) if all(lengths) else 1.0


def _dense(matrix: Matrix) -> Matrix:
    return matrix.toarray() if isinstance(matrix, sparse.csr_array) else matrix


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _within(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
