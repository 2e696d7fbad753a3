"""The forms in which one line of MPI's functions.txt exists: nonblocking, persistent and `_c`."""

import re
from collections.abc import Iterator
from dataclasses import replace

from description import Function, Parameter

# The C type of each width, in the plain form and in the `_c` form.
WIDTHS = {
    "Count": ("int", "MPI_Count"),
    "Cursor": ("int", "MPI_Count"),
    "Offset": ("int", "MPI_Aint"),
    "Bytes": ("MPI_Aint", "MPI_Count"),
}


def width_of(parameter: Parameter) -> str:
    found = re.search(rf"\b({'|'.join(WIDTHS)})\b", parameter.type)
    return found[0] if found else ""


def has_widths(function: Function) -> bool:
    return any(map(width_of, function.parameters))


def is_large(function: Function) -> bool:
    return function.name.endswith("_c")


def named_forms(function: Function) -> Iterator[Function]:
    """The blocking form, and the nonblocking and persistent ones if the line names them."""
    blocking, *others = function.name.split("/")
    yield replace(function, name=blocking)
    for name in others:
        parameters = [each for each in function.parameters if each.type != "StatusOut"]
        if function.heading == "collectives" and name.endswith("_init"):
            parameters.append(Parameter("Info", "info"))
        request = Parameter("RequestOut", "request")
        yield replace(function, name=name, parameters=(*parameters, request))


def all_forms(listed: list[Function]) -> Iterator[Function]:
    """A `_c` form directly follows its plain one, which mpi/derived.cpp relies on."""
    for function in (form for each in listed for form in named_forms(each)):
        yield function
        if has_widths(function):
            yield replace(function, name=f"{function.name}_c")
