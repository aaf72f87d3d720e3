"""Every source of evidence, in the order in which they are fitted and applied."""

from hexlearn.evidence.homology.transfer import Homology
from hexlearn.evidence.source import Evidence
from hexlearn.evidence.unseen import UnseenLabels

SOURCES: tuple[type[Evidence], ...] = (UnseenLabels, Homology)
