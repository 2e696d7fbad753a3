"""The files that every API gets, derived from its list of functions."""

from collections.abc import Iterator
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
    # Further files, by name.
    extras: dict[str, list[str]] = field(default_factory=dict)

    def names_of(self, function: Function) -> list[str]:
        profiled = [self.profiling_prefix + function.name] if self.profiling_prefix else []
        return [function.name, *profiled]

    def files(self) -> dict[str, list[str]]:
        return {
            f"{self.name}_prototypes.h": list(prototypes(self)),
            f"{self.name}_members.h": [f"{f.declare(f'(*{f.name})')};" for f in self.functions],
            f"{self.name}_function_names.inc": [f'{{"{f.name}"}},' for f in self.functions],
            f"{self.name}_entry_points.cpp": list(entry_points(self)),
            f"{self.name}_forwarders.cpp": list(forwarders(self, apart=False)),
            f"{self.name}_other_forwarders.cpp": list(forwarders(self, apart=True)),
            f"{self.name}_exports.cpp": list(stub_exports(self)),
            **self.extras,
        }


def prototypes(interface: Interface) -> Iterator[str]:
    for function in interface.prototypes:
        for name in interface.names_of(function):
            yield f"{function.declare(name)} LATEBIND_LABEL({name});"


def entry_points(interface: Interface) -> Iterator[str]:
    """The exported functions. Each of the vendor's is one jump through its slot."""
    yield f'#include "{interface.name}/api.hpp"'
    yield "using latebind::detail::dispatch::read_slot;"
    yield f"using latebind::detail::{interface.name}::slots;"
    yield 'extern "C" {'
    api, table = f"latebind::detail::{interface.name}::api", f"latebind_{interface.name}_table"
    yield f"latebind_api* latebind_{interface.name}() {{ return &{api}; }}"
    getter = f"latebind_get_{interface.name}_table"
    yield f"const {table}* {getter}() {{ return {api}.table<{table}>(); }}"
    for function in interface.functions:
        *weak_names, strong = (f"latebind_{name}" for name in interface.names_of(function))
        call = f"read_slot(slots.{function.name})({function.arguments})"
        yield f"LATEBIND_PUBLIC {function.declare(strong)} {{ return {call}; }}"
        for weak in weak_names:
            alias = f'__attribute__((weak, alias("{strong}")))'
            yield f"LATEBIND_PUBLIC {function.declare(weak)} {alias};"
    yield "}"


def forwarders(interface: Interface, *, apart: bool) -> Iterator[str]:
    """The vendor's names, for code compiled without our labels. They stay inside its binary."""
    yield f'#include "latebind/{interface.name}_table.h"'
    yield 'extern "C" {'
    guard = ""
    if apart and interface.set_apart_needs:
        yield f"extern char {interface.set_apart_needs};"
        guard = f'asm volatile("" : : "r"(&{interface.set_apart_needs})); '
    for function in interface.functions:
        if (function.name in interface.set_apart) != apart:
            continue
        for name in interface.names_of(function):
            yield f"LATEBIND_PUBLIC {function.declare(f'latebind_{name}')};"
            call = f"latebind_{name}({function.arguments})"
            yield f"__attribute__((weak)) {function.declare(name)} {{ {guard}return {call}; }}"
    yield "}"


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
