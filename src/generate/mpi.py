"""MPI's interface, and one translation for each function from the kinds of its parameters."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import mpi_constants
from description import Function, Parameter, read_functions
from interface import Interface

HANDLES = ("Comm", "Datatype", "Errhandler", "Group", "Info", "Op", "Request")
NUMBERS = ("Comparison", "Rank", "SplitType", "Tag", "ThreadLevel")

# The C type that the program passes for each kind.
KINDS = {
    **{name: f"MPI_{name}" for name in HANDLES},
    **{name + way: f"MPI_{name}*" for name in HANDLES for way in ("Out", "InOut")},
    **dict.fromkeys(NUMBERS, "int"),
    **{f"{name}Out": "int*" for name in NUMBERS},
    "SendBuffer": "const void*",
    "ReceiveBuffer": "void*",
    "Status": "const MPI_Status*",
    "StatusOut": "MPI_Status*",
    "StatusesOut": "MPI_Status*",
    "RequestsInOut": "MPI_Request*",
}


def in_c(function: Function, *, prefixed: bool) -> Function:
    def spell(parameter: Parameter) -> Parameter:
        c_type = KINDS.get(parameter.type, parameter.type)
        return Parameter(mpi_constants.prefixed(c_type) if prefixed else c_type, parameter.name)

    return replace(function, parameters=tuple(map(spell, function.parameters)))


def translations(functions: list[Function]) -> Iterator[str]:
    """The members of `Translations<Abi>` in mpi/translations.hpp."""

    def translated(parameter: Parameter) -> str:
        if parameter.type not in KINDS:
            return parameter.name
        inputs = ", ".join(filter(None, ("provider", parameter.name, parameter.bracketed)))
        return f"{parameter.type}<Abi>({inputs})"

    for function in functions:
        if function.heading.endswith("by hand"):
            continue
        arguments = ["provider", f'index_of("{function.name}")']
        arguments += map(translated, function.parameters)
        yield f"static {in_c(function, prefixed=False).declare(function.name)} {{"
        yield "  const Provider& provider = current_provider();"
        yield f"  return call_native({', '.join(arguments)});"
        yield "}"
    members = ", ".join(f"&Translations::{function.name}" for function in functions)
    yield f"static Table table() {{ return {{{members}}}; }}"


def describe(root: Path) -> Interface:
    functions = read_functions(root / "src/mpi/functions.txt")
    kinds = mpi_constants.read_kinds(root / "src/mpi/constants.txt")
    types_header = root / "include/latebind/mpi_types.h"
    return Interface(
        "mpi",
        [in_c(function, prefixed=True) for function in functions],
        prototypes=[in_c(function, prefixed=False) for function in functions],
        profiling_prefix="P",
        # Code that was compiled with a vendor's handles must not link. A build system's test for
        # MPI_Init, which uses no header, must.
        set_apart=frozenset(f.name for f in functions if f.name != "MPI_Init"),
        set_apart_needs="latebind_needs_code_compiled_with_its_own_mpi_h",
        extras={
            "mpi_constants.h": list(mpi_constants.standard_values(kinds)),
            "mpi_names.h": list(mpi_constants.standard_names(kinds, types_header)),
            "mpi_native_constants.inc": list(mpi_constants.native_values(kinds)),
            "mpi_translations.inc": list(translations(functions)),
        },
    )
