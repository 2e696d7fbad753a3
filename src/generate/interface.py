"""The files that every API gets, derived from its list of functions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from description import Function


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
    # Has the types of `functions`, where the table header is too long to read once for each part.
    types_header: str = ""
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
    return (f'{{"{each.name}"}},' for each in interface.functions)


def declarations(interface: Interface) -> Iterator[str]:
    """What every API's folder has. Its api.cpp defines `api`, and its examiner.cpp `examiner`."""
    yield "#pragma once"
    yield '#include "dispatch/api.hpp"'
    yield f'#include "latebind/{interface.name}_table.h"'
    yield f"namespace latebind::detail::{interface.name} {{"
    yield f"using Table = latebind_{interface.name}_table;"
    yield "inline constexpr dispatch::FunctionName function_names[] = {"
    yield from function_names(interface)
    yield "};"
    yield '[[gnu::visibility("hidden")]] extern Table slots;'
    yield '[[gnu::visibility("hidden")]] extern dispatch::Api api;'
    yield "extern const loader::Examiner examiner;"
    yield "Table unserved_table();"
    yield "}"


def slots(interface: Interface) -> Iterator[str]:
    """The two tables that follow from `Unserved`, in the API's unserved.hpp."""
    yield f'#include "{interface.name}/unserved.hpp"'
    yield f"namespace latebind::detail::{interface.name} {{"
    yield "constinit Table slots = dispatch::table_of<Table, dispatch::FirstCall<api, Unserved>>();"
    yield "Table unserved_table() { return dispatch::table_of<Table, Unserved>(); }"
    yield "}"


def entry_points(interface: Interface) -> Iterator[str]:
    """The exported functions. Each of the vendor's is one jump through its slot."""
    yield f'#include "latebind/generated/{interface.name}_api.inc"'
    yield "using latebind::detail::dispatch::read_slot;"
    yield f"using latebind::detail::{interface.name}::slots;"
    yield 'extern "C" {'
    api, table = f"latebind::detail::{interface.name}::api", f"latebind_{interface.name}_table"
    yield f"latebind_api* latebind_{interface.name}() {{ return &{api}; }}"
    getter = f"latebind_get_{interface.name}_table"
    yield f"const {table}* {getter}() {{ return {api}.table<{table}>(); }}"
    for function in interface.functions:
        *weak_names, strong = (f"latebind_{name}" for name in interface.names_of(function))
        call = f"read_slot(slots.{function.member})({function.arguments})"
        yield f"LATEBIND_PUBLIC {function.declare(strong)} {{ return {call}; }}"
        for weak in weak_names:
            alias = f'__attribute__((weak, alias("{strong}")))'
            yield f"LATEBIND_PUBLIC {function.declare(weak)} {alias};"
    yield "}"


def forwarders(interface: Interface, functions: list[Function], needs: str = "") -> Iterator[str]:
    """The vendor's names, for code compiled without our labels. They stay inside its binary."""
    yield f'#include "latebind/{interface.types_header or interface.name + "_table.h"}"'
    yield 'extern "C" {'
    if needs:
        yield f"extern char {needs};"
    guard = f'asm volatile("" : : "r"(&{needs})); ' if needs else ""
    for function in functions:
        for name in interface.names_of(function):
            yield f"LATEBIND_PUBLIC {function.declare(f'latebind_{name}')};"
            call = f"latebind_{name}({function.arguments})"
            yield f"__attribute__((weak)) {function.declare(name)} {{ {guard}return {call}; }}"
    yield "}"


def forwarder_files(interface: Interface, parts: int) -> dict[str, list[str]]:
    """Each is an archive member. Every forwarder that a program pulls in slows its start."""
    offered = interface.functions + interface.borrowed
    apart = [each for each in offered if each.name in interface.set_apart]
    rest = [each for each in offered if each.name not in interface.set_apart]
    files = {"apart": forwarders(interface, apart, interface.set_apart_needs)}
    for part in range(parts):
        share = rest[len(rest) * part // parts : len(rest) * (part + 1) // parts]
        files[str(part)] = forwarders(interface, share)
    return {f"{interface.name}_forwarders_{key}.cpp": list(text) for key, text in files.items()}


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
    "slots.cpp": slots,
    "entry_points.cpp": entry_points,
    "exports.cpp": stub_exports,
}
