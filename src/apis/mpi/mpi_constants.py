"""MPI's constants: the standard's values for the headers, and the families' for translation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from description import read_entries


def prefixed(c_type: str) -> str:
    return re.sub(r"\bMPI_", "latebind_MPI_", c_type)


@dataclass
class Kind:
    name: str
    type: str
    rows: list[list[str]] = field(default_factory=list)

    @property
    def is_handle(self) -> bool:
        return self.type.startswith("MPI_")


def read_kinds(path: Path) -> list[Kind]:
    kinds: dict[str, Kind] = {}
    for heading, entry in read_entries(path):
        name, _, c_type = heading.partition(" ")
        kinds.setdefault(name, Kind(name, c_type)).rows.append(entry.split())
    return list(kinds.values())


def standard_values(kinds: list[Kind]) -> Iterator[str]:
    for kind in kinds:
        if kind.type.startswith("enum "):
            members = ", ".join(f"LATEBIND_{row[0]} = {row[1]}" for row in kind.rows)
            yield f"typedef enum {{ {members} }} {prefixed(kind.type.removeprefix('enum '))};"
            continue
        for name, value, *rest in kind.rows:
            cast = "" if kind.type == "int" else f"({prefixed(kind.type or rest[0])})"
            bare = not cast and not value.startswith("-")
            yield f"#define LATEBIND_{name} " + (value if bare else f"({cast}{value})")


def standard_names(kinds: list[Kind], types_header: Path) -> Iterator[str]:
    types = re.findall(r"\blatebind_(MPI_\w+)", types_header.read_text(encoding="utf-8"))
    types += [kind.type.removeprefix("enum ") for kind in kinds if kind.type.startswith("enum ")]
    for name in dict.fromkeys(types):
        yield f"typedef latebind_{name} {name};"
    for kind in kinds:
        for name, *_ in kind.rows:
            yield f"#define {name} LATEBIND_{name}"


def native_values(kinds: list[Kind]) -> Iterator[str]:
    """One array for each kind, of the structures in mpi/constants.hpp."""

    def number(cell: str) -> str:
        value, _, since = cell.partition("@")
        return "lacking" if value == "-" else f"{{static_cast<int>({value}), {since or 0}}}"

    for kind in kinds:
        if not kind.type:
            continue
        yield f"inline constexpr {'Handle' if kind.is_handle else 'Number'} {kind.name}[] = {{"
        for name, standard, mpich, open_mpi in kind.rows:
            last = f'"{open_mpi.strip("-")}"' if kind.is_handle else number(open_mpi)
            yield f'    {{"{name}", {standard}, {number(mpich)}, {last}}},'
        yield "};"
