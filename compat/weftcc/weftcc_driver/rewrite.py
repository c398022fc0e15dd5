"""Turns preprocessed CUDA into C++. weft/model/language.h has what the result calls."""

import re
from dataclasses import dataclass

from .tokens import Tokens
from .unsupported import lacks

_MODEL = "::weft::model::"
_BUILT_INS = ("threadIdx", "blockIdx", "blockDim", "gridDim")
_MARKS = ("__global__", "__device__", "__host__", "__shared__")
_WANTED = re.compile("|".join([*_BUILT_INS, *_MARKS, "__noinline__", "__assert_fail", r"<<\s*<"]))
_ATTRIBUTES = ("__attribute__", "alignas")
_MEMBER_ACCESS = (".", "->", "::")
_STATEMENT_WORDS = {"else", "do", "return", "if", "while", "for", "switch", "constexpr"}
_TYPE_WORDS = {"typename", "class", "auto", "bool", "char", "short", "int", "long", "unsigned"}


@dataclass(frozen=True)
class _Shared:
    """A __shared__ variable, which becomes a reference to the running block's copy."""

    name: str
    binding: str
    scope: range
    is_local: bool


class _Rewriter:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._shared: list[_Shared] = []

    def _find(self, *words: str) -> list[int]:
        return [at for at, word in enumerate(self._tokens.words) if word in words]

    def run(self) -> None:
        t = self._tokens
        self._rewrite_names()
        for at in self._find("__shared__"):
            self._rewrite_shared(at)
        functions = {self._body_after(at): at for at in self._find("__global__", "__device__")}
        functions.pop(-1, None)
        for body, mark in functions.items():
            self._refuse_ptx(body)
            self._bind_shared(range(mark, body), body, local=False)
        self._bind_shared_in_lambdas()
        for body, mark in functions.items():
            if t[mark] == "__global__":
                self._rewrite_kernel(mark, body)
        for at in self._find("<"):
            if t[at + 1] == t[at + 2] == "<" and t[at - 1] != "operator":
                self._refuse_nested_launch(at, functions)
                self._rewrite_launch(at)

    def _rewrite_names(self) -> None:
        t = self._tokens
        for at in self._find(*_MARKS):
            t.erase(range(at, at + 1))
        for at in self._find("__noinline__"):
            if t[at - 1] not in ("(", ",", "::"):
                t.erase(range(at, at + 1))
        for at in self._find("__assert_fail"):
            t.replace(at, f"{_MODEL}fail_assertion")
        # Programs call their own variables gridDim too, so the compiler decides which is meant.
        for at in self._find(*_BUILT_INS):
            if t[at + 1] == "." and t[at - 1] not in _MEMBER_ACCESS:
                t.replace(at, f" {_MODEL}built_in({t[at]})")

    def _body_after(self, mark: int) -> int:
        """The { of the function or lambda that has `mark`, or -1 if it marks something else."""
        t = self._tokens
        has_parameters = t[mark - 1] == "]"
        in_initializers = False
        for at in t.level(mark):
            if t[at] == ";" or (t[at] == "=" and not has_parameters and not self._in_operator(at)):
                break
            if t[at] == "{" and not (in_initializers and (t.is_name(at - 1) or t[at - 1] == ">")):
                return at if has_parameters else -1
            has_parameters |= t[at] == "(" and t[at - 1] not in _ATTRIBUTES
            in_initializers |= t[at] == ":"
        return -1

    def _in_operator(self, at: int) -> bool:
        return "operator" in (self._tokens[at - 1], self._tokens[at - 2])

    def _refuse_ptx(self, body: int) -> None:
        t = self._tokens
        for at in range(body, t.partner(body)):
            if t[at] in ("asm", "__asm", "__asm__"):
                code = next((each + 1 for each in t.level(at) if t[each] == "("), at)
                if t[code] != '""':
                    raise t.error(at, f"asm: {lacks('inline PTX')}")

    def _refuse_nested_launch(self, at: int, functions: dict[int, int]) -> None:
        t = self._tokens
        for body, mark in functions.items():
            if body < at < t.partner(body) and "__host__" not in (t[mark - 1], t[mark + 1]):
                raise t.error(at, f"a launch in device code: {lacks('dynamic parallelism')}")

    # Kernels and launches.

    def _rewrite_kernel(self, mark: int, body: int) -> None:
        """Called from the host, a kernel queues its body; on a GPU thread, it runs it."""
        t = self._tokens
        groups = (at for at in t.outside_templates(mark, body) if t[at] == "(")
        opener = next((at for at in groups if t[at - 1] not in (*_ATTRIBUTES, "decltype")), None)
        if opener is None:
            raise t.error(mark, "expected a kernel's name and parameters; is a '>' missing?")
        parameters = ", ".join(
            t.spell(self._without_default(part)) for part in t.split(opener + 1, t.partner(opener))
        )
        name_at = t.opening_angle(opener - 1) - 1 if t[opener - 1] == ">" else opener - 1
        first = name_at
        while t[first - 1] == "::" and t.is_name(first - 2) and t[first - 2] != "void":
            first -= 2
        name = t.spell(range(first, opener))
        if t[opener - 1] != ">":
            name += self._template_arguments(mark)
        address = f"static_cast<void (*)({parameters})>(&{name})"
        t.prepend(body, f"{{ {_MODEL}enter_kernel<{address}>([=]() mutable -> void ")
        t.append(t.partner(body), "); }")
        for at in range(body, t.partner(body)):
            if t[at] in ("__func__", "__FUNCTION__"):
                t.replace(at, f'"{t[name_at]}"')

    def _without_default(self, part: range) -> range:
        t = self._tokens
        equals = (at for at in t.outside_templates(part.start, part.stop) if t[at] == "=")
        return range(part.start, next(equals, part.stop))

    def _template_arguments(self, mark: int) -> str:
        """Such as <T, N>, from the template head before `mark`. Unnamed parameters get names."""
        t = self._tokens
        heads = [at for at in t.level_backwards(mark) if t[at] == "template" and t[at + 1] == "<"]
        if not heads:
            return ""
        head = heads[-1]
        after = next((at for at in t.outside_templates(head, mark + 1) if at > head), None)
        if after is None:
            raise t.error(head, "expected '>' after the template's parameters")
        names: list[str] = []
        for part in map(self._without_default, t.split(head + 2, after - 1)):
            if not part:
                raise t.error(part.start, "expected a template parameter before '='")
            last = part[-1]
            name = t[last]
            if len(part) == 1 or not t.is_name(last) or name in _TYPE_WORDS or t[last - 1] == "::":
                name = f"__weft_parameter{len(names)}"
                t.append(last, f" {name} ")
            names.append(name + ("..." if "..." in (t[last], t[last - 1]) else ""))
        return f"<{', '.join(names)}>"

    def _callee_start(self, at: int) -> int:
        """Where the expression that ends at `at` starts."""
        t = self._tokens
        while True:
            if t[at] == ">":
                at = t.opening_angle(at) - 1
            if t[at] in (")", "]"):
                at = t.partner(at)
                is_named = t.is_name(at - 1) and t[at - 1] not in _STATEMENT_WORDS
                if not (is_named or t[at] == "[" or t[at - 1] in ("]", ">")):
                    return at
                at -= 1
                continue
            if not t.is_name(at):
                raise t.error(at, "expected a kernel before <<<")
            at -= t[at - 1] == "template"
            if t[at - 1] not in _MEMBER_ACCESS:
                return at
            is_scope = t[at - 2] == ">" or (t.is_name(at - 2) and t[at - 2] not in _STATEMENT_WORDS)
            if t[at - 1] == "::" and not is_scope:
                return at - 1
            at -= 2

    def _rewrite_launch(self, opener: int) -> None:
        """k<<<shape>>>(x) becomes (push_launch(shape), k(x))."""
        t = self._tokens
        for at in t.level(opener + 3):
            if t[at] == ";":
                break
            if t.words[at : at + 4] == [">", ">", ">", "("]:
                callee = range(self._callee_start(opener - 1), opener)
                kernel = t.spell(callee)
                t.erase(range(callee.start, opener + 3))
                t.erase(range(at, at + 3))
                t.replace(opener, f"({_MODEL}push_launch(")
                t.replace(at, f"), {kernel}")
                t.append(t.partner(at + 3), ")")
                return
        raise t.error(opener, "expected >>> and the kernel's arguments after <<<")

    # Shared memory.

    def _is_namespace(self, brace: int) -> bool:
        t = self._tokens
        words = [t[at] for at in t.level_backwards(brace - 1)]
        return brace < 0 or "namespace" in words or t[brace - 1].startswith('"')

    def _declared_name(self, part: range) -> int:
        t = self._tokens
        name = -1
        for at in t.outside_templates(part.start, part.stop):
            if t[at] == "=":
                raise t.error(at, "a __shared__ variable cannot have an initializer")
            if t[at] == "(" and t[at + 1] == "*":
                return t.partner(at) - 1
            if t.is_name(at) and t[at] not in _ATTRIBUTES:
                name = at
        if name < 0:
            raise t.error(part.start, "expected the name of a __shared__ variable")
        return name

    def _rewrite_shared(self, mark: int) -> None:
        """The declaration moves into a struct or, for dynamic memory, becomes a typedef."""
        t = self._tokens
        first = mark
        for at in t.level_backwards(mark):
            if t[at] == ":":
                break
            first = at
        end = next((at for at in t.level(mark) if t[at] == ";"), None)
        if end is None:
            raise t.error(mark, "expected a declaration that ends with ';' after __shared__")
        names = [self._declared_name(part) for part in t.split(first, end)]
        is_dynamic = "extern" in t.words[first:end]
        for at in t.level(first, end):
            if t[at] in ("extern", "static"):
                t.erase(range(at, at + 1))
            elif is_dynamic and t[at] in _ATTRIBUTES:
                t.erase(range(at, t.partner(at + 1) + 1))

        brace = t.parents[mark]
        is_local = not self._is_namespace(brace)
        scope = range(end, t.partner(brace) if is_local else len(t.words))
        holder = f"__weft_shared{mark}"
        if is_dynamic:
            t.prepend(first, "typedef ")
        else:
            t.prepend(first, f"{'' if is_local else 'namespace { '}struct {holder} {{ ")
            t.append(end, " };" if is_local else " }; }")
        for at in names:
            place = f"{_MODEL}static_shared<{holder}>().{t[at]}"
            if is_dynamic:
                t.replace(at, f"{holder}_{t[at]}")
                place = f"{_MODEL}dynamic_shared<{holder}_{t[at]}>()"
            binding = f" [[maybe_unused]] auto& {t[at]} = {place};"
            self._shared.append(_Shared(t[at], binding, scope, is_local))
            if is_local:
                t.append(end, binding)

    def _bind_shared(self, head: range, body: int, local: bool) -> None:
        """Starts a function with references to the outer __shared__ variables that it names."""
        t = self._tokens
        visible = {
            each.name: each.binding
            for each in self._shared
            if body in each.scope and (local or not each.is_local)
        }
        if not visible:
            return
        used = {t[at] for at in range(body, t.partner(body)) if t[at - 1] not in _MEMBER_ACCESS}
        used -= {t[at] for at in head}
        if bindings := "".join(text for name, text in visible.items() if name in used):
            t.append(body, bindings + " {")
            t.prepend(t.partner(body), "} ")

    def _bind_shared_in_lambdas(self) -> None:
        """A lambda never captures a __shared__ variable, though it would a reference to one."""
        t = self._tokens
        for at in self._find("["):
            starts_operand = t[at - 1] in ("=", "(", ",", "{", ";", "return")
            if not starts_operand or t[at + 1] == "[":
                continue
            body = next((each for each in t.level(at) if t[each] in ("{", ";")), -1)
            if t[body] == "{":
                self._bind_shared(range(at, body), body, local=True)


def rewrite(text: str) -> str:
    """Raises SourceError for what the model cannot do."""
    tokens = Tokens(text, _WANTED)
    _Rewriter(tokens).run()
    return tokens.text()
