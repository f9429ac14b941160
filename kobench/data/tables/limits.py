"""How large an input may be. Each limit is far above real data, and is checked before memory is spent."""

MIB = 1 << 20
GIB = 1 << 30

TEXT_FILE_BYTES = 4 * GIB
ROW_CHARACTERS = 16 * MIB
FIELD_CHARACTERS = 2 * MIB
COLUMNS = 16_384
NESTING = 32
# A JSON file that is one object cannot be streamed, unlike a list or JSON Lines. Nor can a transcript.
JSON_OBJECT_CHARACTERS = 64 * MIB
YAML_CHARACTERS = 2 * MIB
YAML_EXPANDED_CHARACTERS = 4 * MIB
XLSX_EXPANDED_BYTES = 512 * MIB
# Every part of a workbook but its sheets is held in memory.
XLSX_PART_BYTES = 128 * MIB
PARQUET_GROUP_BYTES = 4 * GIB
# Expanded size over stored size, for anything that expands to more than EXPANSION_FREE_BYTES.
EXPANSION_RATIO = 200
EXPANSION_FREE_BYTES = 64 * MIB


def expands_too_far(expanded: int, stored: int) -> bool:
    """Say whether compressed data expands far more than any real table does."""
    return expanded > max(EXPANSION_FREE_BYTES, EXPANSION_RATIO * stored)


def size_text(size: int) -> str:
    """Write a number of bytes for a message, such as `1.5 GiB`."""
    return f"{size / GIB:.3g} GiB" if size >= GIB else f"{size / MIB:.3g} MiB"
