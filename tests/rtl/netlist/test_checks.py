"""The checks of scripts/bitstream, on netlists and reports that are small enough to read."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "scripts"))

from fpga import crossings, floorplan, timing  # noqa: E402

FAST, SLOW = 1, 2


def cell(kind, outputs, **inputs):
    pins = inputs | outputs
    return {
        "type": kind,
        "connections": {pin: [bit] for pin, bit in pins.items()},
        "port_directions": {pin: "output" if pin in outputs else "input" for pin in pins},
    }


def flop(clock, data, output, **more):
    return cell("TRELLIS_FF", {"Q": output}, CLK=clock, DI=data, **more)


def check(cells, name="a.unsettled_q"):
    """Bit 10 comes from the fast clock, and bit 20 is the net of that name."""
    cells = {"source": flop(FAST, "0", 10)} | cells
    return crossings.Netlist({"cells": cells, "netnames": {name: {"bits": [20]}}}).crossings()


class Crossings(unittest.TestCase):
    def test_only_a_synchronizer_takes_another_clocks_flop(self):
        self.assertEqual(check({"f": flop(SLOW, 10, 20)}).unsafe, [])
        self.assertEqual(check({"f": flop(SLOW, 10, 20)}, "a.other_q").unsafe, ["pin DI of f"])
        self.assertEqual(check({"f": flop(SLOW, "0", 20, CE=10)}).unsafe, ["pin CE of f"])
        self.assertEqual(check({"f": flop(SLOW, 99, 21)}).unsafe, ["pin DI of f"])

    def test_no_logic_comes_before_a_synchronizer(self):
        cells = {"gate": cell("LUT4", {"Z": 11}, A=10), "f": flop(SLOW, 11, 20)}
        self.assertEqual(check(cells).unsafe, ["pin DI of f"])

    def test_only_a_crossings_memory_is_read_on_another_clock_and_by_its_address(self):
        for name, address, unsafe in (
            ("t.inwards.entries.0", 21, 0),
            ("t.queue.entries.0", 21, 1),
            ("t.inwards.entries.0", 10, 1),
        ):
            memory = cell("TRELLIS_DPR16X4", {"DO": 12}, WCK=FAST, DI=10, RAD=address)
            self.assertEqual(len(check({name: memory, "f": flop(SLOW, 12, 21)}).unsafe), unsafe)


class Timing(unittest.TestCase):
    def test_a_slow_clock_and_a_long_crossing_miss(self):
        for mhz, delay_ns, misses in ((50.1, 16, 0), (49.9, 16, 1), (50.1, 17, 1)):
            clocks = {
                "a": {"achieved": mhz, "constraint": 50},
                "b": {"achieved": 90, "constraint": 60},
            }
            path = {"from": "posedge a", "to": "posedge b", "path": [{"delay": delay_ns / 2}] * 2}
            self.assertEqual(
                len(timing.judge({"fmax": clocks, "critical_paths": [path]})[1]), misses
            )


class Floorplan(unittest.TestCase):
    def test_each_block_ram_of_a_switch_gets_a_place_of_its_own_in_the_order_of_its_bits(self):
        names = [
            f"top.g_switch[{switch}].node.core.{memory}.0.{part}"
            for switch in range(2)
            for memory in ("input", "queue", "replay")
            for part in range(17)
        ]
        cells = {name: {"type": "DP16KD", "attributes": {}} for name in [*names, "top.ring.0.0"]}
        floorplan.pin(cells)
        places = [cells[name]["attributes"]["BEL"] for name in names]
        self.assertEqual(len(set(places)), len(names))
        x = [int(place.split("/")[0][1:]) for place in places]
        self.assertLess(max(x[0::17]), min(x[8::17]))
        self.assertLess(max(x[8::17]), min(x[16::17]))
        self.assertEqual(cells["top.ring.0.0"]["attributes"], {})
