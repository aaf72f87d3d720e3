"""How much input the readers take. Each limit is far above real use; docs/data.md lists them."""

MAX_BYTES = 32 * 2**30
"""The size of one file after decompression, and of the arrays that it declares."""

MAX_EXPANSION = 300
"""How many times its own size compressed data may unpack to, past ``FREE_EXPANSION_BYTES``."""

FREE_EXPANSION_BYTES = 128 * 2**20
"""Small regular files compress very well, so up to this size any ratio passes."""

MAX_LINE_CHARACTERS = 32 * 2**20
"""The length of one line, or of one row of a table, in the formats that are read by line."""

MAX_NESTING = 200
"""How deep brackets, elements or the steps of a label's path may nest."""


def unpacked_allowance(packed_bytes: int) -> int:
    """Return the number of bytes that a compressed file of this size may unpack to."""
    return min(MAX_BYTES, max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed_bytes))
