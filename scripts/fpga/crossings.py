"""Finds every path between two clocks in an ECP5 netlist, and says which of them are safe.

A path is safe if it goes straight from a flop or a pin into the first flop of a weft_synchronizer,
or from the memory of a weft_crossing to a flop.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

Bit = int | str  # A string is a constant.
Cell = dict[str, Any]
OUTSIDE = "outside"  # The clock of pins, and of a PLL's lock.

# What comes from a clock, and whether it is a crossing's memory.
Origin = tuple[Bit, bool]

LOGIC = {"LUT4", "PFUMX", "L6MUX21", "CCU2C"}
CROSSING_MEMORY = re.compile(r"\.(inwards|outwards)\.entries\.")


@dataclass
class Findings:
    safe: Counter[str] = field(default_factory=Counter)
    unsafe: list[str] = field(default_factory=list)


def bits(cell: Cell, direction: str) -> Iterator[tuple[str, Bit]]:
    for pin, connected in cell["connections"].items():
        if cell["port_directions"][pin] == direction:
            yield from ((pin, bit) for bit in connected)


def clock_of(cell: Cell, pin: str) -> Bit | None:
    """The clock that samples an input, or None if nothing does."""
    pins = cell["connections"]
    clock = {"TRELLIS_FF": "CLK", "TRELLIS_DPR16X4": "WCK", "DP16KD": "CLKA"}.get(cell["type"])
    if clock is None or pin in (clock, "RAD", "CLKB"):
        return None
    found: Bit = pins[clock][0]
    return found


class Netlist:
    def __init__(self, module: dict[str, Any]) -> None:
        self.cells: dict[str, Cell] = module["cells"]
        self.drivers = {bit: name for name, c in self.cells.items() for _, bit in bits(c, "output")}
        self.synchronized = {
            bit
            for name, net in module["netnames"].items()
            if name.endswith("unsettled_q")
            for bit in net["bits"]
        }
        self.origins: dict[Bit, frozenset[Origin]] = {}

    def origins_of(self, bit: Bit) -> frozenset[Origin]:
        if bit not in self.origins:
            self.origins[bit] = frozenset(self._trace(bit))
        return self.origins[bit]

    def _trace(self, bit: Bit) -> Iterator[Origin]:
        if isinstance(bit, str):
            return
        name = self.drivers.get(bit)
        if name is None or self.cells[name]["type"] == "EHXPLLL":
            yield OUTSIDE, False
            return
        cell = self.cells[name]
        if (clock := clock_of(cell, "")) is not None:
            yield clock, CROSSING_MEMORY.search(name) is not None
        elif cell["type"] not in LOGIC:
            raise ValueError(f"{name} is a {cell['type']}, which the check of crossings lacks")
        for pin, before in bits(cell, "input"):
            if cell["type"] in LOGIC or pin == "RAD":
                yield from self.origins_of(before)

    def _is_synchronizer(self, cell: Cell, pin: str, bit: Bit) -> bool:
        driver = self.cells.get(self.drivers.get(bit, ""), {"type": OUTSIDE})
        return (
            cell["type"] == "TRELLIS_FF"
            and pin == "DI"
            and cell["connections"]["Q"][0] in self.synchronized
            and driver["type"] in ("TRELLIS_FF", "EHXPLLL", OUTSIDE)
        )

    def crossings(self) -> Findings:
        found = Findings()
        for name, cell in self.cells.items():
            if cell["type"] == "DP16KD" and cell["connections"]["CLKB"] not in (
                cell["connections"]["CLKA"],
                ["0"],
            ):
                found.unsafe.append(f"{name} has two clocks")
            for pin, bit in bits(cell, "input"):
                if (clock := clock_of(cell, pin)) is None:
                    continue
                foreign = [is_memory for other, is_memory in self.origins_of(bit) if other != clock]
                if not foreign:
                    continue
                if self._is_synchronizer(cell, pin, bit):
                    found.safe["into synchronizers"] += 1
                elif all(foreign) and (cell["type"], pin) == ("TRELLIS_FF", "DI"):
                    found.safe["out of crossings' memories"] += 1
                else:
                    found.unsafe.append(f"pin {pin} of {name}")
        return found
