"""The twenty standard amino acids, as small numbers."""

import numpy as np

LETTERS = "ARNDCQEGHILKMFPSTWYV"
UNKNOWN = len(LETTERS)
"""The code of any other letter."""

CODES = np.array([LETTERS.find(chr(byte)) % (UNKNOWN + 1) for byte in range(256)], np.uint8)
"""The code of each ASCII letter."""
