"""Expands each BLAS routine into its precisions and its four forms."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from description import (
    Function,
    Parameter,
    fortran_form,
    in_each_precision,
    replace_words,
)
from interface import Interface

OPTIONS = ("layout", "transpose", "uplo", "diag", "side")


@dataclass(frozen=True)
class Routine:
    """One line of the description in one precision."""

    described: Function
    name: str
    operation: str
    real: str
    is_complex: bool

    @property
    def has_fortran(self) -> bool:
        return not self.described.heading.endswith("CBLAS only")

    @property
    def returns_complex(self) -> bool:
        return self.described.result == "T" and self.is_complex

    def spell(self, described: str, bits: int) -> str:
        types = {
            "T": "void" if self.is_complex else self.real,
            "R": self.real,
            "int": "int" if bits == 32 else "int64_t",
        }
        return replace_words(described, types)


def expand(described: Function) -> Iterator[Routine]:
    operation = described.name.partition("}")[2]
    for precision, function in in_each_precision(described):
        yield Routine(described, function.name, operation, precision.real, precision.is_complex)


def fortran(routine: Routine, bits: int) -> Function:
    """There is no layout, and the other options are characters."""

    def spell(described: str) -> str:
        return "char" if described in OPTIONS else routine.spell(described, bits)

    parameters = tuple(
        Parameter(spell(each.type), each.name)
        for each in routine.described.parameters
        if each.type != "layout"
    )
    result = spell(routine.described.result.replace("index", "int"))
    if routine.returns_complex:
        result = f"latebind_complex_{routine.real}"
    return fortran_form(Function(result, routine.name + ("" if bits == 32 else "_64"), parameters))


def cblas(routine: Routine, bits: int, *, enumerations: bool = False) -> Function:
    """Complex scalars go by pointer, and a complex result through a last parameter."""

    def spell(described: str) -> str:
        if described == "T" and routine.is_complex:
            return "const void*"
        return re.sub(
            "|".join(OPTIONS),
            lambda option: f"CBLAS_{option[0].upper()}" if enumerations else "int",
            routine.spell(described, bits).replace("index", "size_t"),
        )

    parameters = [Parameter(spell(each.type), each.name) for each in routine.described.parameters]
    result, name = spell(routine.described.result), f"cblas_{routine.name}"
    if routine.returns_complex:
        parameters.append(Parameter("void*", "result"))
        result, name = "void", f"{name}_sub"
    return Function(result, name + ("" if bits == 32 else "_64"), tuple(parameters))


def routine_row(routine: Routine) -> str:
    """An initialiser of `Routine` in blas/call.hpp."""

    def kind(described: str) -> str:
        plain = {"int": "integer", "T": "scalar", "R": "real", "void": "none", "double": "real64"}
        return "Kind::" + ("pointer" if "*" in described else plain.get(described, described))

    parameters = ", ".join(
        f"{{{kind(each.type)}, offsetof(Call, {each.bracketed or each.name})}}"
        for each in routine.described.parameters
    )
    precision = ("complex_" if routine.is_complex else "real_") + routine.real
    return (
        f'{{"{routine.name}", Operation::{routine.operation}, Precision::{precision}, '
        f"{kind(routine.described.result)}, {str(routine.has_fortran).lower()}, {{{parameters}}}}},"
    )


def describe(listed: list[Function]) -> Interface:
    helpers = [each for each in listed if each.heading == "helpers"]
    routines = [routine for each in listed if each not in helpers for routine in expand(each)]
    # A hidden forwarder would hide the program's own xerbla_ from the provider.
    interface = Interface("blas", [*helpers], set_apart=frozenset({"xerbla_"}))

    forms = []
    for index, routine in enumerate(routines):
        for bits in (32, 64):
            if routine.has_fortran:
                interface.functions.append(fortran(routine, bits))
                forms.append(f"{{{index}, Language::fortran, {bits}}},")
            interface.functions.append(cblas(routine, bits))
            interface.prototypes.append(cblas(routine, bits, enumerations=True))
            forms.append(f"{{{index}, Language::cblas, {bits}}},")

    interface.extras = {
        "blas_operations.inc": [f"{o}," for o in dict.fromkeys(r.operation for r in routines)],
        "blas_routines.inc": [routine_row(routine) for routine in routines],
        "blas_forms.inc": forms,
    }
    return interface
