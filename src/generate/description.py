"""Reads the description files: `[heading]` lines, each followed by its entries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Parameter:
    type: str
    name: str
    # What follows the name in brackets; each API gives it a meaning.
    bracketed: str = ""

    def declare(self) -> str:
        if "(*)" in self.type:
            return self.type.replace("(*)", f" (*{self.name})")
        return f"{self.type} {self.name}".strip()


@dataclass(frozen=True)
class Function:
    result: str
    name: str
    parameters: tuple[Parameter, ...]
    heading: str = ""

    def declare(self, name: str) -> str:
        """This function's C declarator, under `name`."""
        parameters = ", ".join(each.declare() for each in self.parameters)
        return f"{self.result} {name}({parameters or 'void'})"

    @property
    def arguments(self) -> str:
        return ", ".join(each.name for each in self.parameters)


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
            Parameter(*match(r"(.+?) (\w+)(?:\[(.+)\])?", text))
            for text in re.split(r",(?![^[]*\])", listed)
            if text
        )
        functions.append(Function(result, name, parameters, heading))
    return functions
