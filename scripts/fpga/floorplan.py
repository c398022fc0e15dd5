"""Pins the switches' block RAMs on an ECP5-85F.

Left to itself, nextpnr puts them far from their logic. A weft_ram stores like bits of all its words
side by side, so the datapath falls into slices: bit 0 of every word at the chip's left, bit 31 at
its right. Each switch has two rows of block RAM, which take its slices in turn.
"""

import re
from collections import Counter
from typing import Any

# The x of each block RAM in a row. They come in fours, and the clock's spine splits the row.
COLUMNS = [x + 2 * n for x in (*range(4, 59, 9), *range(69, 115, 9)) for n in range(4)]
ROWS = ((22, 46), (82, 70))
SLACK = 1.125  # Places for each block RAM. More would lengthen the paths that span a memory.
SLICES = 17  # The block RAMs of the widest memory.

PART = re.compile(r"(.*g_switch\[(\d)\]\.node\.core\..*)\.(\d+)$")


def pin(cells: dict[str, Any]) -> None:
    blocks = [name for name, cell in cells.items() if cell["type"] == "DP16KD"]
    parts = [match for name in blocks if (match := PART.match(name))]
    widths = Counter(part[1] for part in parts)
    free = {row: set(range(len(COLUMNS))) for rows in ROWS for row in rows}
    span = round(SLACK * len(parts) / len(free))
    for part in sorted(parts, key=lambda part: (-widths[part[1]], part.string)):
        share = (int(part[3]) + 0.5) / widths[part[1]]
        best = (len(COLUMNS) - span) / 2 + share * span - 0.5
        row = ROWS[int(part[2])][int(share * SLICES) % 2]
        _, column = min((abs(column - best), column) for column in free[row])
        free[row].remove(column)
        cells[part.string]["attributes"]["BEL"] = f"X{COLUMNS[column]}/Y{row}/EBR{column % 4}"
