"""Counts the instructions of a call with callgrind, through latebind and linked directly."""

import sys
import unittest

from support.harness import (
    CC,
    SOURCE,
    SYSTEM_LIBRARIES,
    count_instructions,
    install,
    main,
    need,
    real_nccl,
    run,
    scratch,
)

CALLS = 10_000


def instructions_per_call(macro, flags, env):
    program = scratch() / "calls"
    run(*CC, "-O2", f"-D{macro}", SOURCE / "tests/benchmarks/calls.c", "-o", program, *flags)
    total = count_instructions("measured", program, str(CALLS), env=env)
    return round(total / CALLS)


def extra_instructions(label, macro, api, library):
    late = install().flags(f"latebind-{api}")
    # The same declarations without labels are an ordinary vendor header.
    unlabelled = ["-DLATEBIND_NO_ASM_LABELS", *(flag for flag in late if flag.startswith("-I"))]
    direct = [*unlabelled, need(library), f"-Wl,-rpath,{library.parent}"]
    env = {f"LATEBIND_{api.upper()}": library, "OPENBLAS_NUM_THREADS": "1"}
    before, after = (instructions_per_call(macro, f, env) for f in (direct, late))
    print(
        f"{label:32} direct {before:5}   latebind {after:5}   {after - before:+}", file=sys.stderr
    )
    return after - before


class CallCost(unittest.TestCase):
    # Clang has no noplt, and loads the slot before it jumps.
    allowed = 2 if "clang" in run(*CC, "--version").stdout else 0

    def test_cblas_calls_cost_nothing(self):
        for name in ("cblas_ddot", "cblas_dgemm"):
            library = SYSTEM_LIBRARIES / "libopenblas.so.0"
            self.assertIn(
                extra_instructions(name, name.upper(), "blas", library), range(self.allowed + 1)
            )

    def test_a_fortran_name_costs_its_forwarder(self):
        library = SYSTEM_LIBRARIES / "libopenblas.so.0"
        extra = extra_instructions("ddot_, self-declared", "FORTRAN_DDOT", "blas", library)
        self.assertLessEqual(extra, self.allowed + 1)

    def test_nccl_calls_cost_nothing(self):
        extra = extra_instructions("ncclGetVersion", "NCCL_GET_VERSION", "nccl", real_nccl())
        self.assertIn(extra, range(self.allowed + 1))


main()
