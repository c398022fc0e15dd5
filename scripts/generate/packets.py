"""Writes the packet layout as SystemVerilog, C++ and Markdown."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .text import banner, bit_range, camel, join, logic, table

SOURCE = "rtl/spec/packets.toml"
LINE_BYTES = 64


@dataclass(frozen=True)
class Field:
    name: str
    lsb: int
    bits: int
    doc: str


@dataclass(frozen=True)
class PacketType:
    code: int
    name: str
    response: bool
    header_words: int
    payload_bytes: int
    answer: str
    doc: str

    @property
    def words(self) -> int:
        return self.header_words + self.payload_bytes // 4

    @property
    def may_be_urgent(self) -> bool:
        # A trimmed response is a whole line until it reaches the trunk.
        return self.payload_bytes < LINE_BYTES and self.name != "trimmed_response"


class Layout:
    def __init__(self, root: Path) -> None:
        spec = tomllib.loads((root / SOURCE).read_text(encoding="utf-8"))
        self.fields = [Field(**field) for field in spec["fields"]]
        self.piece_fields = [Field(**field) for field in spec["piece_fields"]]
        self.piece_code: int = spec["piece_code"]
        self.markers = [(code, f"{name}_marker") for name, code in spec["markers"].items()]
        self.operations: list[str] = spec["operations"]
        self.types = [
            PacketType(
                code=code,
                name=entry["name"],
                response=entry["class"] == "response",
                header_words=spec["header_words"][entry["class"]],
                payload_bytes=entry["payload_bytes"],
                answer=entry.get("answer", "none"),
                doc=entry["doc"],
            )
            for code, entry in enumerate(spec["types"], 1)
        ]
        self.reserved = list(enumerate(spec["reserved"], len(self.types) + 1))
        for kind in self.types:
            if kind.words % 2 == 0:
                raise ValueError(f"{SOURCE}: {kind.name} must have an odd number of words")

    def mask(self, wanted: Callable[[PacketType], bool]) -> int:
        return sum(1 << kind.code for kind in self.types if wanted(kind))

    def longest(self, wanted: Callable[[PacketType], bool]) -> int:
        return max(kind.words for kind in self.types if wanted(kind))


def word_struct(name: str, fields: list[Field]) -> list[str]:
    first_word = [field for field in fields if field.lsb < 32]
    spare = 32 - sum(field.bits for field in first_word)
    members = [f"    {logic(spare)} zero;"] if spare else []
    for field in sorted(first_word, key=lambda field: -field.lsb):
        member = "kind" if field.name == "type" else field.name  # `type` is a keyword.
        members.append(f"    {logic(field.bits)} {member};")
    return ["  typedef struct packed {", *members, f"  }} {name};", ""]


def systemverilog(layout: Layout) -> str:
    sizes = {
        "NumTypes": len(layout.types),
        "RequestWords": layout.longest(lambda kind: not kind.response),
        "RefetchBit": next(field.lsb for field in layout.fields if field.name == "refetch"),
    }
    masks = {
        "KnownTypes": layout.mask(lambda _: True),
        "ResponseTypes": layout.mask(lambda kind: kind.response),
        "UrgentTypes": layout.mask(lambda kind: kind.may_be_urgent),
    }
    codes = [(0, "none"), *((kind.code, kind.name) for kind in layout.types)]
    codes += [*layout.reserved, *layout.markers, (layout.piece_code, "piece")]
    words = {kind.code: kind.words for kind in layout.types}
    packed_words = "_".join(f"{words.get(code, 0):02x}" for code in reversed(range(32)))
    return join(
        [
            banner(SOURCE),
            "package weft_wire_pkg;",
            "  typedef enum logic [4:0] {",
            ",\n".join(f"    {camel(name)} = 5'd{code}" for code, name in codes),
            "  } type_e;",
            "",
            *word_struct("header_t", layout.fields),
            *word_struct("piece_t", layout.piece_fields),
            *(f"  localparam int unsigned {name} = {size};" for name, size in sizes.items()),
            "",
            "  // Sets of types: bit n stands for code n.",
            *(f"  localparam logic [31:0] {name} = 32'h{mask:x};" for name, mask in masks.items()),
            "",
            "  // Header and payload words, by code.",
            "  localparam logic [31:0][7:0] PacketWords =",
            f"      256'h{packed_words};",
            "endpackage",
        ]
    )


def cpp(layout: Layout) -> str:
    def field_line(prefix: str, field: Field) -> str:
        return f"inline constexpr Field k{prefix}{camel(field.name)}{{{field.lsb}, {field.bits}}};"

    def type_line(kind: PacketType) -> str:
        flags = f"{str(kind.response).lower()}, {str(kind.may_be_urgent).lower()}"
        sizes = f"{kind.header_words}, {kind.words}"
        return f'    {{"{kind.name}", {sizes}, {flags}, PacketType::k{camel(kind.answer)}}},'

    return join(
        [
            banner(SOURCE),
            "#pragma once",
            "#include <array>",
            "#include <cstdint>",
            "#include <string_view>",
            "",
            "namespace weft::wire {",
            "",
            "enum class PacketType : std::uint8_t {",
            "  kNone = 0,",
            *(f"  k{camel(kind.name)} = {kind.code}," for kind in layout.types),
            *(f"  k{camel(name)} = {code},  // Reserved." for code, name in layout.reserved),
            *(f"  k{camel(name)} = {code}," for code, name in layout.markers),
            f"  kPiece = {layout.piece_code},",
            "};",
            "",
            "enum class Operation : std::uint8_t {",
            *(f"  k{camel(name)} = {code}," for code, name in enumerate(layout.operations)),
            "};",
            "",
            "struct Field {",
            "  unsigned lsb;",
            "  unsigned bits;",
            "};",
            "",
            "namespace field {",
            *(field_line("", field) for field in layout.fields),
            *(field_line("Piece", field) for field in layout.piece_fields),
            "}  // namespace field",
            "",
            "struct TypeInfo {",
            "  std::string_view name;",
            "  std::uint8_t header_words = 1;",
            "  std::uint8_t words = 1;",
            "  bool response = false;",
            "  bool may_be_urgent = false;",
            "  PacketType answer = PacketType::kNone;",
            "};",
            "",
            "/// The types that a switch carries have the codes 1 to kNumTypes.",
            f"inline constexpr unsigned kNumTypes = {len(layout.types)};",
            f"inline constexpr unsigned kMaxWords = {layout.longest(lambda _: True)};",
            "",
            "/// By code. A code that is not carried has no name.",
            "inline constexpr std::array<TypeInfo, 32> kTypes{{",
            "    {},",
            *map(type_line, layout.types),
            "}};",
            "",
            "}  // namespace weft::wire",
        ]
    )


def markdown(layout: Layout) -> dict[str, str]:
    def field_table(fields: list[Field]) -> str:
        rows = [(bit_range(f.lsb, f.bits), f"`{f.name}`", f.doc) for f in fields]
        return table(("Bits", "Field", "Meaning"), rows)

    def type_row(kind: PacketType) -> tuple[object, ...]:
        flits = " / ".join(str(-(-kind.words // width)) for width in (2, 4, 8))
        answer = "" if kind.response else f"`{kind.answer}`"
        urgent = "yes" if kind.may_be_urgent else "no"
        return (kind.code, f"`{kind.name}`", answer, kind.words * 4, flits, urgent, kind.doc)

    columns = ("Code", "Type", "Answered by", "Bytes", "Flits of 8 / 16 / 32", "May be urgent")
    reserved = ", ".join(f"{code} `{name}`" for code, name in layout.reserved)
    operations = ", ".join(f"{code} `{name}`" for code, name in enumerate(layout.operations))
    return {
        "types": table((*columns, "Payload"), map(type_row, layout.types))
        + f"\nReserved for coherence: {reserved}.\n",
        "header": field_table(layout.fields) + f"\nOperations: {operations}.\n",
        "piece": field_table(layout.piece_fields),
    }
