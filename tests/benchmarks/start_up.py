"""The time from a program's start to its first BLAS result, beside direct linking."""

import statistics

from support.harness import CXX, SOURCE, SYSTEM_LIBRARIES, install, run, scratch


def build(source, *flags):
    program = scratch() / "program"
    run(*CXX, "-O2", SOURCE / "tests/benchmarks" / source, "-o", program, *flags)
    return program


timer = build("start_in_pairs.cpp")
headers = install().includes("latebind-blas")
openblas = SYSTEM_LIBRARIES / "libopenblas.so.0"
# The same RUNPATH for both, because the dynamic linker seeks every library in it.
runpath = f"-Wl,-rpath,{install().libdir}"
direct = build("first_result.cpp", "-DLATEBIND_NO_ASM_LABELS", *headers, openblas, runpath)

contenders = {
    "shared latebind": install().flags("latebind-blas"),
    "static latebind": install().flags("latebind-blas", static=True),
    "bare dlopen": [f'-DBARE_DLOPEN="{openblas}"', *headers],
}

for name, flags in contenders.items():
    output = run(timer, direct, build("first_result.cpp", *flags, runpath)).stdout
    pairs = [tuple(map(int, line.split())) for line in output.splitlines()]
    low, ratio, high = statistics.quantiles(after / before for before, after in pairs)
    milliseconds = statistics.median(before for before, _ in pairs) / 1e6
    quartiles = f"quartiles {low:.2f} and {high:.2f}"
    print(f"{name}: {ratio:.2f}x ({quartiles}) of {milliseconds:.1f} ms")
