"""Writes, or with --check compares, every file that derives from rtl/spec."""

import argparse
import sys
from pathlib import Path

from . import core, packets, registers
from .text import replace_block

ROOT = Path(__file__).resolve().parents[2]


def page(path: str, blocks: dict[str, str]) -> str:
    text = (ROOT / path).read_text(encoding="utf-8")
    for name, content in blocks.items():
        text = replace_block(text, name, content)
    return text


def outputs() -> dict[str, str]:
    layout = packets.Layout(ROOT)
    register_map = registers.RegisterMap(ROOT)
    board, tester = (registers.RegisterMap(ROOT, unit) for unit in ("board", "tester"))
    pages = {
        "docs/fpga.md": registers.markdown(board) | registers.markdown(tester),
        "docs/wire-format.md": packets.markdown(layout),
        "docs/registers.md": registers.markdown(register_map),
    }
    files = {
        "rtl/weft.core": core.fusesoc(ROOT),
        "rtl/generated/weft_wire_pkg.sv": packets.systemverilog(layout),
        "rtl/include/weft/wire/layout.h": packets.cpp(layout),
    }
    for each in (register_map, board, tester):
        files[f"rtl/generated/{each.module}_pkg.sv"] = registers.package(each)
        files[f"rtl/generated/{each.module}.sv"] = registers.block(each)
        files[f"rtl/include/weft/regs/{each.unit or 'map'}.h"] = registers.cpp(each)
    return files | {path: page(path, blocks) for path, blocks in pages.items()}


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/generate-rtl", description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail on drift")
    check: bool = parser.parse_args().check
    status = 0
    for name, text in outputs().items():
        path = ROOT / name
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if check:
            print(f"{name} is out of date: run scripts/generate-rtl", file=sys.stderr)
            status = 1
        else:
            path.write_text(text, encoding="utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main())
