"""Counts the instructions of the built-in NCCL and the stubs, at one size and at ten times it."""

import functools
import sys
import unittest

from support.harness import BUILD, CC, OWN_HEADERS, SOURCE, count_instructions, run, scratch


@functools.cache
def program():
    output = scratch() / "scaling"
    headers = [*OWN_HEADERS, f"-I{BUILD}/include/latebind/compat/nccl"]
    library = f"-L{BUILD}/src", f"-Wl,-rpath,{BUILD}/src", "-llatebind", "-ldl"
    source = SOURCE / "tests/engines/nccl/scaling.c"
    run(*CC, "-DLATEBIND_NO_CUDA_HEADERS", *headers, source, "-o", output, *library)
    return output


class Scaling(unittest.TestCase):
    def check(self, what, count, **settings):
        env = {"LATEBIND_NCCL": "builtin", **settings}
        few, many = (
            count_instructions("measured", program(), what, str(size), env=env)
            for size in (count, 10 * count)
        )
        print(f"{what:14} {many / few:5.1f} times the instructions", file=sys.stderr)
        self.assertGreater(many, 5 * few)
        self.assertLess(many, 14 * few)

    def test_a_group_of_collectives(self):
        self.check("collectives", 300)

    def test_a_group_of_sends_and_receives(self):
        self.check("sends", 300)

    def test_a_group_that_makes_communicators(self):
        self.check("communicators", 30)

    def test_a_group_of_splits(self):
        self.check("splits", 30)

    def test_reductions_of_the_programs_own(self):
        self.check("operators", 300)

    def test_allocations_and_registrations(self):
        self.check("buffers", 300)

    def test_the_nccl_stub_while_it_records(self):
        self.check("collectives", 300, LATEBIND_NCCL=BUILD / "stubs", LATEBIND_STUB_NCCL="record")

    def test_the_cuda_stubs_memory_and_streams(self):
        self.check("runtime", 300, LD_PRELOAD=BUILD / "stubs/libcudart.so.13")
