"""Asks the compiler what a header says."""

import re

from support.harness import BUILD, CC, CXX, OWN_HEADERS, SOURCE, run, scratch

PRELUDE = """
#include <cxxabi.h>
#include <cstddef>
#include <cstdio>
#include <string>
#include <typeinfo>
template <class T> std::string type() {
  return abi::__cxa_demangle(typeid(T).name(), nullptr, nullptr, nullptr);
}
template <class T> std::string value(T x) { return std::to_string((long long)x); }
"""


def own_header(api, name):
    return (BUILD if api == "nccl" else SOURCE) / "include/latebind/compat" / api / name


def preprocess(header, *flags):
    """The header's own declarations, without those of its includes."""
    text = run(*CC, "-E", "-dD", "-xc", header, *OWN_HEADERS, *flags).stdout
    parts = re.split(r'^# \d+ "(.*)".*\n', text, flags=re.M)[1:]
    files_and_parts = zip(parts[::2], parts[1::2], strict=True)
    return "".join(
        part for file, part in files_and_parts if file == str(header) or "generated/" in file
    )


def evaluate(headers, expressions, *flags):
    """The value of each std::string expression, in a program that includes `headers`."""
    folder = scratch()
    includes = "".join(f'#include "{header}"\n' for header in headers)
    lines = "".join(f"  puts(({expression}).c_str());\n" for expression in expressions)
    (folder / "probe.cpp").write_text(f"{includes}{PRELUDE}int main() {{\n{lines}}}\n")
    run(*CXX, "-w", folder / "probe.cpp", "-o", folder / "probe", *OWN_HEADERS, *flags)
    return dict(zip(expressions, run(folder / "probe").stdout.splitlines(), strict=True))


def redeclare(vendor_header, api, *flags):
    """Declares our functions after the vendor's. In C, any difference is an error."""
    source = scratch() / "both.c"
    ours = f"latebind/generated/{api}_prototypes.h"
    source.write_text(f'#include "{vendor_header}"\n#define LATEBIND_LABEL(x)\n#include "{ours}"\n')
    return run(*CC, "-fsyntax-only", source, *OWN_HEADERS, *flags, status=None).stderr


def linkable(api):
    """The vendor's names that have both a forwarder and an entry point."""

    def defined(*arguments):
        return set(run("nm", "--defined-only", "-j", *arguments).stdout.split())

    exports = defined("-D", BUILD / "src/liblatebind.so")
    forwarders = defined(BUILD / f"src/install/drop_in/liblatebind-{api}.a")
    return {name for name in forwarders if f"latebind_{name}" in exports}
