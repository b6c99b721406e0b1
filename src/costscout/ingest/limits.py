"""How much an ingest takes on. Each limit lies well above real tender packs."""

MEGABYTE = 2**20

MAX_FILE_BYTES = 2048 * MEGABYTE
MAX_TEXT_BYTES = 256 * MEGABYTE
"""For formats that are text throughout, which must fit in memory several times over."""
MAX_FILES = 100_000
MAX_UNPACKED_BYTES = 16_384 * MEGABYTE
MAX_EXPANSION = 200
EXPANSION_ALLOWANCE = 64 * MEGABYTE
"""An archive may unpack to this much, however well it is compressed."""
MAX_NESTING = 6
MAX_SILENT_SECONDS = 180
"""How long a converter may work without getting any further."""
MAX_DRAWING_SECONDS = 15
"""For one picture of a page, which a whole run waits for."""


def show_size(size: int) -> str:
    return f"{size / MEGABYTE:,.0f} MB"


def expands_too_far(packed: int, unpacked: int) -> bool:
    return unpacked > max(EXPANSION_ALLOWANCE, packed * MAX_EXPANSION)
