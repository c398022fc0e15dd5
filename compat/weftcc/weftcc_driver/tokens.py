"""The tokens of preprocessed C++, and edits to them that keep every line where it is."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from .errors import SourceError

_MARKER = re.compile(r'^# (\d+) "((?:[^"\\\n]|\\.)*)"([ \d]*)\n', re.M)
# Each < and > is a token of its own, so that templates and launches can be told apart later.
_TOKEN = re.compile(
    r"""(?P<directive>^\#.*$)
    | (?:u8|[uUL])?R"(?P<fence>[^\s()\\]*)\((?s:.*?)\)(?P=fence)"
    | (?:u8|[uUL])?(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')
    | \.?\d(?:[eEpP][-+]|'?\w|\.)*
    | [\w$\\]+
    | ::|->|\.\.\.|[<>=!]=|\S""",
    re.M | re.X | re.A,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True)
class _Stretch:
    """Consecutive lines of one file."""

    start: int
    end: int
    file: str
    line: int


def _stretches(text: str) -> list[_Stretch]:
    """Those that are not from system headers. Weft's own count as none, even under /usr."""
    markers = list(_MARKER.finditer(text))
    system = {marker[2] for marker in markers if marker[3].startswith(" 1 3")}
    ends = [marker.start() for marker in markers[1:]] + [len(text)]
    return [
        _Stretch(marker.end(), end, marker[2], int(marker[1]))
        for marker, end in zip(markers, ends, strict=False)
        if marker[2] not in system or "/include/weft/" in marker[2]
    ]


def _place(text: str, marker_end: int, file: str, line: int, offset: int) -> str:
    name = re.sub(r"\\(.)", r"\1", file).encode("latin-1").decode(errors="replace")
    return name + ":" + str(line + text.count("\n", marker_end, offset))


def system_includes(text: str) -> Iterator[tuple[str, str]]:
    """The place of each #include of a system header in another kind of file, and the path."""
    for before, marker in pairwise(_MARKER.finditer(text)):
        if marker[3].startswith(" 1 3") and " 3" not in before[3]:
            yield _place(text, before.end(), before[2], int(before[1]), marker.start()), marker[2]


class Tokens:
    """The tokens of the files in which `wanted` occurs. Indexing past either end gives ""."""

    def __init__(self, text: str, wanted: re.Pattern[str]) -> None:
        self._text = text
        stretches = _stretches(text)
        files = {each.file for each in stretches if wanted.search(text, each.start, each.end)}
        self._stretches = [each for each in stretches if each.file in files]
        matches = [
            match
            for each in self._stretches
            for match in _TOKEN.finditer(text, each.start, each.end)
            if not match["directive"]
        ]
        self.words = [match[0] for match in matches]
        self._starts = [match.start() for match in matches]
        self._before: dict[int, str] = {}
        self._instead: dict[int, str] = {}
        self._after: dict[int, str] = {}
        self._partners: dict[int, int] = {}
        self.parents: list[int] = []
        """For each token, the bracket that is open around it, or -1."""
        self._pair_brackets()

    def _pair_brackets(self) -> None:
        open_at = [-1]
        for at, word in enumerate(self.words):
            if word == _CLOSERS.get(self[open_at[-1]]):
                self._partners[at] = open_at.pop()
                self._partners[self._partners[at]] = at
            self.parents.append(open_at[-1])
            if word in _CLOSERS:
                open_at.append(at)

    def __getitem__(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def is_name(self, at: int) -> bool:
        return self[at].isidentifier()

    def partner(self, at: int) -> int:
        if at not in self._partners:
            raise self.error(at, f"this '{self[at]}' has no partner")
        return self._partners[at]

    def level(self, first: int, end: int | None = None) -> Iterator[int]:
        """From `first` to the enclosing bracket's end, giving only the opener of each group."""
        at = first
        while at < (len(self.words) if end is None else end) and self[at] not in (")", "]", "}"):
            yield at
            at = self.partner(at) + 1 if self[at] in _CLOSERS else at + 1

    def outside_templates(self, first: int, end: int) -> Iterator[int]:
        """Like level(), but without template arguments either."""
        depth = 0
        for at in self.level(first, end):
            if self[at] == "<" and self.is_name(at - 1) and self[at + 1] != "<":
                depth += 1
            elif self[at] == ">" and depth > 0:
                depth -= 1
            elif depth == 0:
                yield at

    def split(self, first: int, end: int) -> list[range]:
        """The parts of a list of declarations."""
        commas = [at for at in self.outside_templates(first, end) if self[at] == ","]
        starts = [first, *(at + 1 for at in commas)]
        return [range(a, b) for a, b in zip(starts, [*commas, end], strict=True) if a < b]

    def opening_angle(self, at: int) -> int:
        """The < that the > at `at` closes."""
        depth = 0
        for back in self.level_backwards(at):
            is_shift = "<" in (self[back - 1], self[back + 1])
            depth += (self[back] == ">") - (self[back] == "<" and not is_shift)
            if depth == 0:
                return back
        raise self.error(at, "this '>' has no partner")

    def level_backwards(self, at: int) -> Iterator[int]:
        """Back to the start of the statement, giving only the opener of each group."""
        while self[at] not in ("", ";", "{", "}", "(", "["):
            at = self.partner(at) if self[at] in (")", "]") else at
            yield at
            at -= 1

    def spell(self, span: range) -> str:
        """The tokens on one line, with the edits so far."""
        return "".join(
            (" " if at > span.start and not self._touches_last(at) else "") + self._edited(at)
            for at in span
        )

    def _touches_last(self, at: int) -> bool:
        return self._starts[at - 1] + len(self[at - 1]) == self._starts[at]

    def _edited(self, at: int) -> str:
        return self._before.get(at, "") + self._instead.get(at, self[at]) + self._after.get(at, "")

    def replace(self, at: int, text: str) -> None:
        self._instead[at] = text

    def erase(self, span: range) -> None:
        for at in span:
            self._before[at] = self._after[at] = ""
            self._instead[at] = " " * len(self[at])

    def prepend(self, at: int, text: str) -> None:
        self._before[at] = text + self._before.get(at, "")

    def append(self, at: int, text: str) -> None:
        self._after[at] = self._after.get(at, "") + text

    def error(self, at: int, message: str) -> SourceError:
        offset = self._starts[min(at, len(self._starts) - 1)]
        stretch = self._stretches[bisect_right(self._stretches, offset, key=lambda s: s.start) - 1]
        place = _place(self._text, stretch.start, stretch.file, stretch.line, offset)
        return SourceError(place, message)

    def text(self) -> str:
        pieces = []
        done = 0
        for at in sorted({*self._before, *self._instead, *self._after}):
            pieces += [self._text[done : self._starts[at]], self._edited(at)]
            done = self._starts[at] + len(self[at])
        return "".join([*pieces, self._text[done:]])
