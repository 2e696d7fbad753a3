"""Counts the instructions of MPI calls with callgrind, through latebind and linked directly."""

import functools
import re
import sys
import unittest

from support import launchers
from support.harness import CC, IS_CLANG, SOURCE, install, instructions_in, profile, run, scratch

CALLS = 10_000
BUILTIN = {"LATEBIND_MPI": "builtin"}


def libraries_called_by_latebind(record):
    called, callee, is_ours = set(), None, False
    for line in record.splitlines():
        if line.startswith("ob="):
            is_ours = "liblatebind" in line
        elif line.startswith("cob="):
            callee = line
        elif line.startswith("calls="):
            # Callgrind also lists, with no cost, the calls outside what it measures.
            if is_ours and callee and int(re.match(r"calls=(\d+)", line)[1]) >= CALLS:
                called.add(re.search(r"([^/]+?)\.so", callee)[1])
            callee = None
    return called - {"liblatebind"}


class Family:
    def profiles(self, source, *options, arguments):
        """For each argument, the records of the direct build and of ours."""
        direct = run("pkg-config", "--cflags", "--libs", self.package).stdout.split()
        programs = scratch() / "direct", scratch() / "late"
        for program, flags in zip(programs, (direct, install().flags("latebind-mpi")), strict=True):
            run(*CC, "-O2", *options, SOURCE / "tests/benchmarks" / source, "-o", program, *flags)
        launcher = [*self.launcher(), "-n", "1"]
        return [
            [profile("measured", program, str(each), launcher=launcher) for program in programs]
            for each in arguments
        ]

    def extra(self, label, records, repeats):
        before, after = (round(instructions_in(record) / repeats) for record in records)
        label = f"{label}, {self.package}"
        print(
            f"{label:32} direct {before:5}   latebind {after:5}   {after - before:+}",
            file=sys.stderr,
        )
        return after - before

    def test_calls_cost_little_and_neither_lock_nor_allocate(self):
        limits = 10, 125, 170, 18
        # Clang has no noplt, loads the slot before it jumps, and pushes stack arguments.
        if IS_CLANG:
            limits = 14, 140, 190, 25
        elif int(run(*CC, "-dumpversion").stdout.partition(".")[0]) > 12:
            limits = 12, 130, 185, 30
        names = "MPI_COMM_RANK", "MPI_EXCHANGE", "MPI_EXCHANGE -DWITH_STATUSES", "MPI_ALLREDUCE"
        for name, limit in zip(names, limits, strict=True):
            [records] = self.profiles("calls.c", *f"-D{name}".split(), arguments=[CALLS])
            self.assertLessEqual(self.extra(name, records, CALLS), limit)
            self.assertEqual(libraries_called_by_latebind(records[1]), {self.library})

    def test_waitall_costs_the_same_for_each_request_however_many(self):
        counts = 1000, 100_000
        few, many = (
            self.extra(f"Waitall of {count}", records, count)
            for count, records in zip(
                counts, self.profiles("wait_all.c", arguments=counts), strict=True
            )
        )
        self.assertIn(many, range(1, few + 2))


class OpenMpi(Family, unittest.TestCase):
    package, library, launcher = "ompi-c", "libmpi", staticmethod(launchers.system_open_mpi)


class Mpich(Family, unittest.TestCase):
    package, library, launcher = "mpich", "libmpich", staticmethod(launchers.system_mpich)


@functools.cache
def builtin_cases():
    program, source = scratch() / "builtin", SOURCE / "tests/benchmarks/builtin_mpi.c"
    run(*CC, "-O2", source, "-o", program, *install().flags("latebind-mpi"))
    return program


class Builtin(unittest.TestCase):
    def test_ten_times_the_entries_cost_about_ten_times_as_much(self):
        for (
            case
        ) in "unexpected_messages posted_receives cancelled_receives attributes info_keys".split():
            few, many = (
                instructions_in(profile("measured", builtin_cases(), case, size, env=BUILTIN))
                for size in ("300", "3000")
            )
            print(f"{case:32} {many / few:.1f} times the instructions", file=sys.stderr)
            self.assertLess(many / few, 15, case)

    def test_a_buffer_goes_to_its_receiver_with_no_copy_between(self):
        ints = 8 << 20
        for case in ("to_posted_receive", "from_started_send", "by_exchange", "with_gaps"):
            added = run(builtin_cases(), f"copy_{case}", str(ints), env=BUILTIN).stdout
            self.assertLess(int(added) * 1024, ints, case)
