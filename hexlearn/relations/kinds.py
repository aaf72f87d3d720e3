"""The two kinds of relation, by name."""

from hexlearn.relations.exclusions import EXCLUSION
from hexlearn.relations.implications import IMPLICATION

KINDS = {kind.name: kind for kind in (IMPLICATION, EXCLUSION)}
