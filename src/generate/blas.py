"""Expands each BLAS routine into its precisions, in Fortran and in CBLAS form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from description import Function, Parameter, read_functions
from interface import Interface

OPTIONS = ("layout", "transpose", "uplo", "diag", "side")


@dataclass(frozen=True)
class Precision:
    real: str
    is_complex: bool

    @staticmethod
    def of(prefix: str) -> "Precision":
        """`s` is float and `z` complex double; so are mixed prefixes such as `dz` and `dc`."""
        real = "float" if prefix[0] in "sc" else "double"
        return Precision(real, any(letter in "cz" for letter in prefix[:2]))

    def spell(self, described: str) -> str:
        element = "void" if self.is_complex else self.real
        return re.sub(r"\bR\b", self.real, re.sub(r"\bT\b", element, described))


def precisions(routine: Function) -> Iterator[tuple[Function, Precision]]:
    before, prefixes, after = re.split("[{}]", routine.name)
    for prefix in prefixes.split(","):
        yield replace(routine, name=before + prefix + after), Precision.of(prefix)


def fortran(routine: Function, precision: Precision) -> Function:
    """Everything goes by reference, and options are characters with a hidden length."""
    parameters, lengths = [], []
    for each in routine.parameters:
        if each.type == "layout":
            continue
        if each.type in OPTIONS:
            parameters.append(Parameter("const char*", each.name))
            lengths.append(Parameter("size_t", f"{each.name}_length"))
        else:
            pointer = each.type if each.type.endswith("*") else f"const {each.type}*"
            parameters.append(Parameter(precision.spell(pointer), each.name))
    if routine.result == "T" and precision.is_complex:
        result = f"latebind_complex_{precision.real}"
    else:
        result = precision.spell(routine.result).replace("index", "int")
    return Function(result, f"{routine.name}_", (*parameters, *lengths))


def cblas(routine: Function, precision: Precision, *, enumerations: bool) -> Function:
    """Complex scalars go by pointer, and a complex result through a last parameter."""

    def spell(described: str) -> str:
        if described in OPTIONS:
            return f"CBLAS_{described.upper()}" if enumerations else "int"
        if described == "T" and precision.is_complex:
            return "const void*"
        return precision.spell(described).replace("index", "size_t")

    parameters = tuple(Parameter(spell(each.type), each.name) for each in routine.parameters)
    if routine.result == "T" and precision.is_complex:
        return Function(
            "void", f"cblas_{routine.name}_sub", (*parameters, Parameter("void*", "result"))
        )
    return Function(spell(routine.result), f"cblas_{routine.name}", parameters)


def describe(root: Path) -> Interface:
    # A hidden forwarder would hide the program's own xerbla_ from the provider.
    interface = Interface("blas", [], set_apart=frozenset({"xerbla_"}))
    for described in read_functions(root / "src/blas/functions.txt"):
        if described.heading == "helpers":
            interface.functions.append(described)
            continue
        for routine, precision in precisions(described):
            interface.functions.append(fortran(routine, precision))
            interface.functions.append(cblas(routine, precision, enumerations=False))
            interface.prototypes.append(cblas(routine, precision, enumerations=True))
    return interface
