"""Reads the description files: `[heading]` lines, each followed by its entries."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path


def replace_words(text: str, words: Mapping[str, str]) -> str:
    return re.sub(r"\w+", lambda word: words.get(word[0], word[0]), text)


@dataclass(frozen=True)
class Parameter:
    # Empty where the description leaves it to the API's default.
    type: str
    name: str
    # What follows the name in brackets; each API gives it a meaning.
    bracketed: str = ""

    def declare(self) -> str:
        if "(*)" in self.type:
            return self.type.replace("(*)", f" (*{self.name})", 1)
        return f"{self.type} {self.name}".strip()


@dataclass(frozen=True)
class Function:
    result: str
    name: str
    parameters: tuple[Parameter, ...]
    heading: str = ""
    # Keeps a table's member from a name that the vendor's header makes a macro.
    member_prefix: str = ""

    @property
    def member(self) -> str:
        return self.member_prefix + self.name

    def with_types(self, words: Mapping[str, str]) -> "Function":
        """This function, with these words of its types replaced."""
        parameters = (
            Parameter(replace_words(p.type, words), p.name, p.bracketed) for p in self.parameters
        )
        return replace(self, result=replace_words(self.result, words), parameters=tuple(parameters))

    def declare(self, name: str) -> str:
        """This function's C declarator, under `name`."""
        parameters = ", ".join(each.declare() for each in self.parameters)
        return f"{self.result} {name}({parameters or 'void'})"


@dataclass(frozen=True)
class Precision:
    """As BLAS spells it: `s` is float and `z` complex double; so is a mix such as `dz`."""

    letters: str

    @property
    def real(self) -> str:
        return "double" if self.letters.lower().startswith(("d", "z")) else "float"

    @property
    def is_complex(self) -> bool:
        return any(letter in "cz" for letter in self.letters.lower())


def in_each_precision(described: Function) -> Iterator[tuple[Precision, Function]]:
    """`{s,d}gemm` stands for `sgemm` and `dgemm`, and a name with no braces for itself."""
    before, _, rest = described.name.partition("{")
    listed, _, after = rest.partition("}")
    for letters in listed.split(","):
        yield Precision(letters), replace(described, name=before + letters + after)


def fortran_form(function: Function) -> Function:
    """Scalars go by reference, and each string of characters adds a hidden length."""
    by_reference = (
        each if "*" in each.type else replace(each, type=f"const {each.type}*")
        for each in function.parameters
    )
    lengths = (
        Parameter("size_t", f"{each.name}_length")
        for each in function.parameters
        if "char" in each.type
    )
    return replace(function, name=function.name + "_", parameters=(*by_reference, *lengths))


def read_entries(path: Path) -> Iterator[tuple[str, str]]:
    """Yields each entry with its heading."""
    heading = ""
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            heading = line.strip("[]")
        elif line and not line.startswith("#"):
            yield heading, line


def read_functions(path: Path) -> list[Function]:
    def match(pattern: str, text: str) -> tuple[str, ...]:
        found = re.fullmatch(pattern, text.strip())
        if not found:
            raise SystemExit(f"{path}: cannot read `{text}`")
        return found.groups("")

    functions = []
    for heading, entry in read_entries(path):
        result, name, listed = match(r"([^(]+) ([^ (]+)\((.*)\)", entry)
        parameters = tuple(
            Parameter(*match(r"(?:(.+?) )?(\w+)(?:\[(.+)\])?", text))
            for text in re.split(r",(?![^[]*\])", listed)
            if text
        )
        functions.append(Function(result, name, parameters, heading))
    return functions
