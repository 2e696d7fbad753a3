"""Expands each LAPACK routine into its precisions, its Fortran form and its two LAPACKE forms."""

import re
from collections.abc import Iterator
from dataclasses import replace

from description import (
    Function,
    Parameter,
    Precision,
    fortran_form,
    in_each_precision,
    read_functions,
)
from interface import Interface
from manifest import APIS

WORK_SPACE = re.compile(r"(l|ld)?[ribcs]?work")
LAYOUT = Parameter("int", "layout")
INFO = Parameter("int*", "info")


def with_types_of(precision: Precision, described: Function) -> Function:
    element = f"complex_{precision.real}" if precision.is_complex else precision.real
    words = {"T": element, "R": precision.real}
    for count in (1, 2, 3):
        words[f"select{count}"] = f"int(*)({', '.join([f'const {element}*'] * count)})"
    other_kind = "real" if precision.is_complex else "complex"
    taken = (each for each in described.parameters if each.bracketed != other_kind)
    parameters = tuple(Parameter(each.type or "int", each.name) for each in taken)
    return replace(described, parameters=parameters).with_types(words)


def fortran(routine: Function) -> Function:
    if routine.result == "info":
        routine = replace(routine, result="void", parameters=(*routine.parameters, INFO))
    return fortran_form(routine)


def lapacke(routine: Function, suffix: str, *parameters: Parameter) -> Function:
    result = "int" if routine.result in ("info", "void") else routine.result
    return Function(result, f"LAPACKE_{routine.name}{suffix}", parameters)


def forms_of(routine: Function) -> Iterator[Function]:
    if routine.heading.startswith("as written"):
        yield routine
    elif routine.heading == "LAPACKE only":
        yield lapacke(routine, "", *routine.parameters)
    else:
        yield fortran(routine)
    if routine.heading.startswith("all forms"):
        layout = [] if routine.heading.endswith("no layout") else [LAYOUT]
        given = [*layout, *routine.parameters]
        yield lapacke(routine, "_work", *given)
        yield lapacke(routine, "", *(each for each in given if not WORK_SPACE.fullmatch(each.name)))


def in_header(function: Function) -> Function:
    return function.with_types({f"complex_{r}": f"lapack_complex_{r}" for r in ("float", "double")})


def in_table(function: Function) -> Function:
    """Any complex array fits. A character is an int, which GCC passes on without widening it."""

    def loosen(spelling: str) -> str:
        return re.sub(r"^char$", "int", re.sub(r"^(const )?complex_\w+\*$", r"\1void*", spelling))

    parameters = tuple(Parameter(loosen(each.type), each.name) for each in function.parameters)
    words = {f"complex_{real}": f"latebind_complex_{real}" for real in ("float", "double")}
    return replace(function, parameters=parameters).with_types(words)


def macros(function: Function) -> Iterator[str]:
    """LAPACK_dgetrs(...) calls dgetrs_ and supplies its hidden lengths."""
    name = function.name.removesuffix("_")
    if lengths := sum(each.type == "size_t" for each in function.parameters):
        yield f"#define LAPACK_{name}_base {name}_"
        yield f"#define LAPACK_{name}(...) {name}_(__VA_ARGS__{', 1' * lengths})"
    else:
        yield f"#define LAPACK_{name} {name}_"


def info_position(function: Function) -> int:
    """Of a Fortran routine's `info`, counting from 1."""
    has_info = function.name.endswith("_") and INFO in function.parameters
    return function.parameters.index(INFO) + 1 if has_info else 0


def describe(listed: list[Function]) -> Interface:
    by_name = {
        form.name: form
        for described in listed
        for precision, routine in in_each_precision(described)
        for form in forms_of(with_types_of(precision, routine))
    }
    functions = list(by_name.values())
    declared = [in_header(f) for f in functions if not f.heading.endswith("not in lapack.h")]
    in_fortran = [each for each in declared if each.name.endswith("_")]
    in_c = [each for each in declared if not each.name.endswith("_")]
    lsame = [f for f in read_functions(APIS / "blas/functions.txt") if f.name == "lsame_"]

    interface = Interface(
        "lapack",
        list(map(in_table, functions)),
        prototypes=in_fortran,
        borrowed=lsame,
        set_apart=frozenset({"lsame_"}),
    )
    interface.extras = {
        "lapack_macros.h": [line for each in in_fortran for line in macros(each)],
        "lapack_c_prototypes.h": list(interface.labelled(in_c)),
        "lapack_info_positions.inc": [f"{info_position(each)}," for each in functions],
    }
    return interface
