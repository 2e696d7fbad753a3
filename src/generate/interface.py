"""The files that every API gets, derived from its list of functions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from string import Template

from description import Function

MACROS = '#include "dispatch/assembly.inc"'


@dataclass
class Interface:
    name: str
    # With the types of the table header, in table order.
    functions: list[Function]
    # With the types of the drop-in header.
    prototypes: list[Function] = field(default_factory=list)
    # Each function also exists under this prefix, for profilers to call.
    profiling_prefix: str = ""
    # Functions whose forwarders get an archive member of their own, which only their use pulls in.
    set_apart: frozenset[str] = frozenset()
    # A symbol without which those do not link.
    set_apart_needs: str = ""
    # Functions that another API serves, and that this one's vendor also offers.
    borrowed: list[Function] = field(default_factory=list)
    # The result type of the functions that return an error code.
    status: str = "int"
    # Declares the table, if latebind/<name>_table.h does not.
    table_header: str = ""
    # Further files, by name.
    extras: dict[str, list[str]] = field(default_factory=dict)

    def names_of(self, function: Function) -> list[str]:
        profiled = [self.profiling_prefix + function.name] if self.profiling_prefix else []
        return [function.name, *profiled]

    def files(self, forwarder_parts: int) -> dict[str, list[str]]:
        return {
            **{f"{self.name}_{suffix}": list(write(self)) for suffix, write in WRITERS.items()},
            **forwarder_files(self, forwarder_parts),
            **self.extras,
        }

    def labelled(self, functions: Iterable[Function]) -> Iterator[str]:
        for function in functions:
            for name in self.names_of(function):
                yield f"{function.declare(name)} LATEBIND_LABEL({name});"


def prototypes(interface: Interface) -> Iterator[str]:
    return interface.labelled(interface.prototypes)


def members(interface: Interface) -> Iterator[str]:
    return (f"{each.declare(f'(*{each.member})')};" for each in interface.functions)


def function_names(interface: Interface) -> Iterator[str]:
    width = max(len(each.name) for each in interface.functions) + 1
    yield f"inline constexpr char function_names[][{width}] = {{"
    yield from (f'"{each.name}",' for each in interface.functions)
    yield "};"


def declarations(interface: Interface) -> Iterator[str]:
    kinds = {"void": "nothing", "const char*": "text", interface.status: "status"}
    results = (kinds.get(each.result, "value") for each in interface.functions)
    yield Template(Path(__file__).with_name("api.inc.in").read_text(encoding="utf-8")).substitute(
        name=interface.name,
        table_header=interface.table_header or f"latebind/{interface.name}_table.h",
        function_names="\n".join(function_names(interface)),
        results="\n".join(f"dispatch::Returns::{each}," for each in results),
    )


def slots(interface: Interface) -> Iterator[str]:
    yield MACROS
    yield f"slots_and_thunks latebind_{interface.name}, {len(interface.functions)}"


def jumps(lines: Iterable[str]) -> Iterator[str]:
    return iter([MACROS, "begin_jumps", *lines, "end_jumps"])


def entry_points(interface: Interface) -> Iterator[str]:
    lines = (
        f"entry_point {interface.name}, {index}, {', '.join(reversed(interface.names_of(each)))}"
        for index, each in enumerate(interface.functions)
    )
    return jumps([f"accessors {interface.name}", *lines])


def forwarders(interface: Interface, functions: list[Function], needs: str = "") -> Iterator[str]:
    """The vendor's names, for code compiled without our labels."""
    lines = (f"forwarder {name}" for each in functions for name in interface.names_of(each))
    return jumps([*([f"refer_to {needs}"] if needs else []), *lines])


def forwarder_files(interface: Interface, parts: int) -> dict[str, list[str]]:
    """Each is an archive member. Every forwarder that a program pulls in slows its start."""
    offered = interface.functions + interface.borrowed
    apart = [each for each in offered if each.name in interface.set_apart]
    rest = [each for each in offered if each.name not in interface.set_apart]
    files = {"apart": forwarders(interface, apart, interface.set_apart_needs)}
    for part in range(parts):
        share = rest[len(rest) * part // parts : len(rest) * (part + 1) // parts]
        files[str(part)] = forwarders(interface, share)
    return {f"{interface.name}_forwarders_{key}.S": list(text) for key, text in files.items()}


def stub_exports(interface: Interface) -> Iterator[str]:
    """The vendor's names, in a stub. Each passes its call to `intercept` in stubs/intercept.hpp."""
    yield f'#include "{interface.name}_stub.hpp"'
    yield "using namespace latebind::detail::stubs;"
    yield 'extern "C" {'
    exported = '__attribute__((visibility("default")))'
    for index, function in enumerate(interface.functions):
        name, *aliases = interface.names_of(function)
        names = "\\0".join(each.name for each in function.parameters)
        inputs = filter(None, (f'"{names}"', f"&Stub::Table::{name}", function.arguments))
        call = f"intercept<Stub, {index}>({', '.join(inputs)})"
        yield f'{exported} {function.declare(f"stub_{name}")} __asm__("{name}");'
        yield f"{function.declare(f'stub_{name}')} {{ return {call}; }}"
        for alias in aliases:
            label = f'__asm__("{alias}") __attribute__((alias("{name}")))'
            yield f"{exported} {function.declare(f'stub_{alias}')} {label};"
    yield "}"


WRITERS: dict[str, Callable[[Interface], Iterator[str]]] = {
    "prototypes.h": prototypes,
    "members.h": members,
    "function_names.inc": function_names,
    "api.inc": declarations,
    "slots.S": slots,
    "entry_points.S": entry_points,
    "exports.cpp": stub_exports,
}
