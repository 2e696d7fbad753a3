"""The time from a program's start to its first BLAS result, beside direct linking."""

import statistics

from support.harness import CXX, SOURCE, SYSTEM_LIBRARIES, install, run, scratch


def build(source, *flags):
    program = scratch() / "program"
    run(*CXX, "-O2", SOURCE / "tests/benchmarks" / source, "-o", program, *flags)
    return program


timer = build("start_in_pairs.cpp")
headers = [flag for flag in install().flags("latebind-blas") if flag.startswith("-I")]
openblas = SYSTEM_LIBRARIES / "libopenblas.so.0"
direct = build("first_result.cpp", "-DLATEBIND_NO_ASM_LABELS", *headers, openblas)

print("1..2")
for number, static in enumerate((False, True), 1):
    flags = install().flags("latebind-blas", static=static)
    late = build("first_result.cpp", *flags)
    pairs = [tuple(map(int, line.split())) for line in run(timer, direct, late).stdout.splitlines()]
    low, ratio, high = statistics.quantiles(after / before for before, after in pairs)
    before, after = (statistics.median(times) / 1000 for times in zip(*pairs, strict=True))
    print(
        f"ok {number} - {'static' if static else 'shared'}: {ratio:.2f}x (quartiles {low:.2f} and "
        f"{high:.2f}); direct {before:.0f} us, latebind {after:.0f} us"
    )
