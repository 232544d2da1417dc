"""Tables as text, for reprs."""

from collections.abc import Mapping, Sequence
from typing import Any

MOST_ROWS, MOST_CHARACTERS = 10, 100


def cell_text(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float | complex) else str(value)


def shown_rows(count: int) -> list[int]:
    half = MOST_ROWS // 2
    return list(range(count)) if count <= MOST_ROWS else [*range(half), *range(count - half, count)]


def table_text(columns: Mapping[str, Sequence[Any]], rows: int, more_columns: int = 0) -> str:
    """`columns` holds the cells of `shown_rows(rows)`. Those that do not fit are counted."""
    lines = [""] * (1 + min(rows, MOST_ROWS) + (rows > MOST_ROWS))
    for done, (name, values) in enumerate(columns.items()):
        cells = [name, *map(cell_text, values)]
        if rows > MOST_ROWS:
            cells.insert(1 + MOST_ROWS // 2, "...")
        width = max(map(len, cells)) + 2 * (done > 0)
        if done and len(lines[0]) + width > MOST_CHARACTERS:
            more_columns += len(columns) - done
            break
        lines = [line + cell.rjust(width) for line, cell in zip(lines, cells, strict=True)]
    if more_columns:
        lines.append(f"and {more_columns:,} more column{'s' * (more_columns > 1)} in to_frame()")
    return "\n".join(lines)
