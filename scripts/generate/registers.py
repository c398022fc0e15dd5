"""Writes the register map as a SystemVerilog block, a C++ header and Markdown.

The block keeps its fields in packed structs and decodes only on an access. PeakRDL's exporter
needs unpacked structs, which Verilator 5.006 does not take on ports.
"""

from dataclasses import dataclass
from pathlib import Path

from systemrdl.compiler import RDLCompiler
from systemrdl.node import FieldNode, RegNode

from .text import banner, bit_range, camel, join, logic, table


@dataclass(frozen=True)
class Field:
    name: str
    lsb: int
    bits: int
    kind: str  # "constant", "status" or "control"
    reset: int
    strobe: bool
    doc: str


@dataclass(frozen=True)
class Register:
    name: str
    address: int
    count: int  # 0 for a register that is no array
    fields: list[Field]

    def of_kind(self, kind: str) -> list[Field]:
        return [field for field in self.fields if field.kind == kind]

    def instances(self) -> list[tuple[int, str]]:
        """Each address, with the struct member behind it."""
        if not self.count:
            return [(self.address, self.name)]
        return [(self.address + 4 * n, f"{self.name}[{n}]") for n in range(self.count)]


class RegisterMap:
    """The switch's map, or that of another `unit`, whose name goes into all that is written."""

    def __init__(self, root: Path, unit: str = "") -> None:
        self.unit = unit
        self.source = f"rtl/spec/{unit or 'registers'}.rdl"
        self.module = f"weft_{unit}_regs" if unit else "weft_regs"
        compiler = RDLCompiler()
        compiler.compile_file(str(root / self.source))
        top = compiler.elaborate().top
        self.counters: list[tuple[int, str, str]] = []
        self.registers = [self._register(node) for node in top.registers()]

    def _register(self, node: RegNode) -> Register:
        count = node.array_dimensions[0] if node.array_dimensions else 0
        fields = [self._field(field) for field in node.fields()]
        return Register(node.inst_name, node.raw_absolute_address, count, fields)

    def _field(self, node: FieldNode) -> Field:
        if encoding := node.get_property("encode"):
            self.counters = [(m.value, m.name, m.rdl_desc or "") for m in encoding.members.values()]
        read_only_kind = "status" if node.is_hw_writable else "constant"
        reset = node.get_property("reset")
        return Field(
            name=node.inst_name,
            lsb=node.lsb,
            bits=node.width,
            kind="control" if node.is_sw_writable else read_only_kind,
            reset=reset if isinstance(reset, int) else 0,
            strobe=node.get_property("swmod"),
            doc=node.get_property("desc") or "",
        )


def package(registers: RegisterMap) -> str:
    lines = [banner(registers.source), f"package {registers.module}_pkg;"]
    if registers.counters:
        lines.append("  typedef enum logic [3:0] {")
        lines.append(",\n".join(f"    Count{camel(n)} = 4'd{v}" for v, n, _ in registers.counters))
        lines.append("  } counter_e;")
    for kind in ("control", "status"):
        members = []
        for register in registers.registers:
            if fields := register.of_kind(kind):
                lines += ["", "  typedef struct packed {"]
                lines += [f"    {logic(field.bits)} {field.name};" for field in reversed(fields)]
                lines.append(f"  }} {register.name}_reg_t;")
                array = f" [{register.count - 1}:0]" if register.count else ""
                members.append(f"    {register.name}_reg_t{array} {register.name};")
        lines += ["", "  typedef struct packed {", *members, f"  }} {kind}_t;"]
    return join([*lines, "endpackage"])


def read_value(register: Register, member: str) -> str:
    parts: list[str] = []
    position = 0
    for field in register.fields:
        if field.lsb > position:
            parts.append(f"{field.lsb - position}'d0")
        sources = {
            "constant": f"{field.bits}'h{field.reset:x}",
            "status": f"status_i.{member}.{field.name}",
            "control": f"control_o.{member}.{field.name}",
        }
        parts.append(sources[field.kind])
        position = field.lsb + field.bits
    if position < 32:
        parts.append(f"{32 - position}'d0")
    return "{" + ", ".join(reversed(parts)) + "}"


def block(registers: RegisterMap) -> str:
    resets: list[str] = []
    writes: list[str] = []
    reads: list[str] = []
    strobes: list[str] = []
    for register in registers.registers:
        for address, member in register.instances():
            label = f"        12'h{address:03x}:"
            reads.append(f"{label} read_data_o <= {read_value(register, member)};")
            actions = []
            for field in register.of_kind("control"):
                target = f"control_o.{member}.{field.name}"
                actions.append(f"{target} <= write_data_i[{bit_range(field.lsb, field.bits)}];")
                if field.reset:
                    resets.append(f"      {target} <= {field.bits}'h{field.reset:x};")
                if field.strobe:
                    strobes.append(f"{register.name}_written_o")
                    actions.append(f"{strobes[-1]} <= 1'b1;")
            if actions:
                writes += [f"{label} begin", *(f"          {a}" for a in actions), "        end"]
    return join(
        [
            banner(registers.source),
            "",
            "/// The register block. An access answers in the next cycle; `error_o` then means an",
            "/// unmapped address, or a write to a register that has nothing to write.",
            f"module {registers.module} (",
            "  input  logic clk_i,",
            "  input  logic rst_ni,",
            "  input  logic read_i,",
            "  input  logic write_i,",
            "  input  logic [11:0] address_i,",
            "  input  logic [31:0] write_data_i,",
            "  output logic [31:0] read_data_o,",
            "  output logic error_o,",
            *(f"  output logic {strobe}," for strobe in strobes),
            f"  input  {registers.module}_pkg::status_t status_i,",
            f"  output {registers.module}_pkg::control_t control_o",
            ");",
            "  always_ff @(posedge clk_i) begin",
            *(f"    {strobe} <= 1'b0;" for strobe in strobes),
            "    if (!rst_ni) begin",
            "      control_o <= '0;",
            *resets,
            "    end else if (write_i) begin",
            "      error_o <= 1'b0;",
            "      case (address_i)",
            *writes,
            "        default: error_o <= 1'b1;",
            "      endcase",
            "    end else if (read_i) begin",
            "      error_o <= 1'b0;",
            "      case (address_i)",
            *reads,
            "        default: begin",
            "          read_data_o <= '0;",
            "          error_o <= 1'b1;",
            "        end",
            "      endcase",
            "    end",
            "  end",
            "endmodule",
        ]
    )


def cpp(registers: RegisterMap) -> str:
    namespace = f"weft::regs::{registers.unit}" if registers.unit else "weft::regs"
    lines = [
        banner(registers.source),
        "#pragma once",
        "#include <array>",
        "#include <cstdint>",
        "",
        '#include "weft/regs/field.h"',
        "",
        f"namespace {namespace} {{",
    ]
    if registers.counters:
        lines += [
            "",
            "enum class Counter : std::uint8_t {",
            *(f"  k{camel(name)} = {value}," for value, name, _ in registers.counters),
            "};",
            f"inline constexpr unsigned kNumCounters = {len(registers.counters)};",
            "inline constexpr std::array<const char*, kNumCounters> kCounterNames{",
            *(f'    "{name}",' for _, name, _ in registers.counters),
            "};",
        ]
    rows = []
    for register in registers.registers:
        lines += ["", f"namespace {register.name} {{"]
        lines.append(f"inline constexpr std::uint32_t kAddress = 0x{register.address:02x};")
        if register.count:
            lines.append(f"inline constexpr unsigned kCount = {register.count};")
        for field in register.fields:
            values = f"{field.lsb}, {field.bits}, 0x{field.reset:x}"
            lines.append(f"inline constexpr Field k{camel(field.name)}{{{values}}};")
        lines.append(f"}}  // namespace {register.name}")
        reset = sum(field.reset << field.lsb for field in register.fields)
        writable = sum((2**f.bits - 1) << f.lsb for f in register.of_kind("control"))
        numbers = f"0x{register.address:02x}, {register.count or 1}, 0x{reset:x}, 0x{writable:x}"
        rows.append(f'    {{"{register.name}", {numbers}}},')
    lines += [
        "",
        f"inline constexpr std::array<Register, {len(rows)}> kRegisters{{{{",
        *rows,
        "}};",
    ]
    return join([*lines, "", f"}}  // namespace {namespace}"])


def markdown(registers: RegisterMap) -> dict[str, str]:
    rows = [
        (
            f"0x{register.address:02X}" + (" + 4n" if register.count else ""),
            f"`{register.name}{f'[{register.count}]' if register.count else ''}.{field.name}`",
            bit_range(field.lsb, field.bits),
            "rw" if field.kind == "control" else "r",
            "" if field.kind == "status" else f"0x{field.reset:X}",
            field.doc,
        )
        for register in registers.registers
        for field in register.fields
    ]
    counters = [(value, f"`{name}`", doc) for value, name, doc in registers.counters]
    titles = ("Address", "Field", "Bits", "Access", "Reset", "Meaning")
    blocks = {registers.unit or "registers": table(titles, rows)}
    if counters:
        blocks["counters"] = table(("Index", "Counter", "Counts"), counters)
    return blocks
