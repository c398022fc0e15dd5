"""Writes the FuseSoC core from the file lists."""

from pathlib import Path

from .text import join

TARGETS = """\
  constraints:
    files: [fpga/weft_fpga.xdc]
    file_type: xdc

targets:
  default: &default
    description: The switch and the FPGA top, for a core that depends on them
    filesets: [switch, fpga, "tool_vivado ? (constraints)"]
    toplevel: weft_fpga
  switch:
    description: The switch alone
    filesets: [switch]
    toplevel: weft_switch
  lint:
    <<: *default
    description: Verilator's checks of the FPGA top
    flow: lint
    flow_options:
      tool: verilator
      verilator_options: [-Wall, --assert]"""


def fileset(rtl: Path, name: str) -> list[str]:
    lines = [f"  {name}:", "    file_type: systemVerilogSource", "    files:"]
    for entry in (rtl / f"weft_{name}.f").read_text(encoding="utf-8").splitlines():
        if entry.startswith("+incdir+"):
            headers = sorted((rtl / entry.removeprefix("+incdir+")).glob("*.svh"))
            lines += [f"      - {h.relative_to(rtl)}: {{is_include_file: true}}" for h in headers]
        elif entry.endswith(".sv"):
            lines.append(f"      - {entry}")
    return lines


def fusesoc(root: Path) -> str:
    return join(
        [
            "CAPI=2:",
            "# Generated from rtl/*.f by scripts/generate-rtl. Do not edit.",
            "name: weft:weft:switch:1.0.0",
            "description: A NetCrafter multi-GPU switch, and an FPGA top around two of them",
            "",
            "filesets:",
            *fileset(root / "rtl", "switch"),
            *fileset(root / "rtl", "fpga"),
            TARGETS,
        ]
    )
