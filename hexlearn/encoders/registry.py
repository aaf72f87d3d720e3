"""Choose the vectoriser that ``--encoder`` names. ``settings.VECTORISERS`` lists them."""

import pkgutil
from collections.abc import Mapping

from hexlearn.data.columns import Columns
from hexlearn.encoders.vectoriser import Vectoriser
from hexlearn.errors import HexlearnError
from hexlearn.settings import COLUMN_ENCODERS, VECTORISERS, Settings, family_of

_CLASSES: Mapping[str, type[Vectoriser]] = {
    name: pkgutil.resolve_name(place) for name, place in VECTORISERS.items()
}


def vectoriser_class(name: str) -> type[Vectoriser]:
    """Return the class behind an encoder of texts or sequences."""
    return _CLASSES[family_of(name)]


def encoder_name(columns: Columns, settings: Settings) -> str:
    """Return the encoder that reads these columns: the one named, or the first that can."""
    name, holds = settings.encoder, columns.holds
    if settings.glove and (name, holds) != ("textcnn", "text"):
        raise HexlearnError(
            "GloVe vectors start the words of --encoder textcnn, on text. Choose that "
            "encoder, or leave --glove out."
        )
    if not columns.texts:
        if name not in COLUMN_ENCODERS:
            raise HexlearnError(
                f"The encoder '{name}' reads text or sequences, and the data hold only feature "
                "columns. Leave --encoder out, or name the column to read 'text' or 'sequence'."
            )
        return "mlp"
    suited = [each for each, cls in _CLASSES.items() if holds.endswith(cls.reads)]
    if name in COLUMN_ENCODERS:
        return suited[0]
    if family_of(name) not in suited:
        raise HexlearnError(
            f"The encoder '{name}' reads {' or '.join(vectoriser_class(name).reads)}, and the "
            f"data hold {holds}. Leave --encoder out, or choose from: {', '.join(suited)}."
        )
    return name
