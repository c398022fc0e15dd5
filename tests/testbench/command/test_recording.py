"""Waves and traces."""

import json
import resource
import signal
import struct
from collections import Counter, defaultdict

from harness import WeftTest

GUPS = "run gups --size tiny"


def room_for(size):
    """Makes writes fail past a size, as on a disk that fills."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit


class Trace(WeftTest):
    def record(self, line):
        """The run's result, its packets, and its other spans by track."""
        result = self.result(f"{line} --trace trace.json")
        events = json.loads((self.folder / "trace.json").read_text())
        names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        tracks = defaultdict(list)
        for event in events:
            if event["ph"] == "X":
                tracks[names[event["tid"]]].append(event)
        phases = Counter(event["ph"] for event in events)
        self.assertEqual(phases["b"], phases["e"])
        return result, [event for event in events if event["ph"] == "b"], tracks

    def test_packets_kernels_and_firmware_share_a_clock(self):
        for backend in ("rtl", "systemc"):
            with self.subTest(backend):
                line = f"{GUPS} --on {backend} --set faults.policy_period_cycles=1000"
                result, packets, tracks = self.record(line)
                self.assertEqual(result["cycles"], self.result(line)["cycles"])
                trimmed = sum("trimmed" in packet["args"] for packet in packets)
                self.assertEqual(trimmed, result["trunk"]["trimmed"])
                self.assertGreater(len(packets), result["trunk"]["packets"])
                kernels = [span for gpu in range(4) for span in tracks[f"kernels {gpu}"]]
                start = min(span["ts"] for span in kernels)
                end = max(span["ts"] + span["dur"] for span in kernels)
                self.assertLessEqual(end, result["cycles"] / 1000)
                self.assertTrue(any(start < span["ts"] < end for span in tracks["firmware 0"]))
                for packet in packets:
                    self.assertTrue(start <= packet["ts"] <= end, packet)
                    self.assertIs(packet["args"]["delivered"], True)

    def test_a_window_keeps_exactly_the_packets_that_touch_it(self):
        every = [packet["args"] for packet in self.record(GUPS)[1]]
        inside = [p for p in every if p["first_cycle"] <= 3000 and p["last_cycle"] >= 2000]
        self.assertTrue(0 < len(inside) < len(every))
        kept = self.record(f"{GUPS} --cycles 2000:3000")[1]
        self.assertEqual([packet["args"] for packet in kept], inside)

    def test_a_window_after_the_run_gets_a_warning(self):
        for line in (GUPS, "regress --test gups --craft all"):
            for cycles, is_late in (("2000:", False), ("9000000:", True)):
                done = self.weft(f"{line} --on systemc --trace trace.json --cycles {cycles}")
                self.assertEqual("the run took only" in done.stderr, is_late, done.stderr)

    def test_a_hang_leaves_a_whole_trace(self):
        self.weft(f"{GUPS} --trace trace.json -- --skip-barrier 1", status=1)
        self.assertGreater(len(json.loads((self.folder / "trace.json").read_text())), 100)

    def test_a_trace_without_room_leaves_the_earlier_one(self):
        (self.folder / "t.json").write_text("kept")
        done = self.weft(
            "run uniform --on systemc --size tiny --trace t.json", 1, preexec_fn=room_for(20_000)
        )
        self.assertIn("--trace: cannot write t.json", done.stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["t.json"])
        self.assertEqual((self.folder / "t.json").read_text(), "kept")

    def test_refusals(self):
        (self.folder / "kept.json").write_text("kept")
        for flags, cause in (
            ("--cycles 1:2", "add one of them"),
            ("--trace t.json --cycles 9:2", "ends before it starts"),
            ("--trace t.json --cycles 100", "FIRST:LAST"),
            ("--trace kept.json --json kept.json", "both name"),
            ("--trace missing/t.json", "cannot write"),
            ("--waves missing/w", "cannot write"),
            ("--waves w --on systemc", "only the RTL"),
        ):
            self.assert_refused(f"{GUPS} {flags}", cause)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["kept.json"])
        self.assertEqual((self.folder / "kept.json").read_text(), "kept")


class Waves(WeftTest):
    def test_each_switch_leaves_the_window(self):
        case = "regress --test gups --shape smallest --craft all"
        self.weft(f"{case} --waves w --cycles 1000:3000")
        for switch in (0, 1):
            waves = (self.folder / f"w.{switch}.fst").read_bytes()
            # The header block, which is filled in when the file is closed. Times are picoseconds.
            kind, _, first, last = struct.unpack_from(">BQQQ", waves)
            self.assertEqual((kind, first, last), (0, 1_000_000, 3_000_500))
            self.assertGreater(len(waves), 50_000)

    def test_waves_without_room_leave_the_earlier_ones(self):
        line = "regress --test gups --shape smallest --craft all --waves w --cycles 1000:3000"
        self.weft(line)
        earlier = {path.name: path.read_bytes() for path in self.folder.glob("w.*")}
        self.assertEqual(sorted(earlier), ["w.0.fst", "w.1.fst"])
        room = min(len(waves) for waves in earlier.values()) - 100
        done = self.weft(line, 1, preexec_fn=room_for(room))
        self.assertIn("--waves: cannot write w.0.fst", done.stdout + done.stderr)
        self.assertEqual(
            {path.name: path.read_bytes() for path in self.folder.glob("w.*")}, earlier
        )
