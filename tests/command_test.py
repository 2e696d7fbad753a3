"""The latebind command, and the example."""

import json
import unittest

from support.harness import (
    COMMAND,
    EXAMPLE,
    SYSTEM_LIBRARIES,
    conda,
    fake,
    main,
    need,
    run,
    scratch,
)

HIDDEN = {"LATEBIND_NCCL": "none", "LATEBIND_BLAS": "none", "LATEBIND_MPI": "none"}


def doctor(*arguments, **options):
    return json.loads(run(COMMAND, "doctor", "--json", *arguments, **options).stdout)


class Doctor(unittest.TestCase):
    def test_json_has_the_fields_of_the_contract(self):
        good = need(SYSTEM_LIBRARIES / "libopenblas.so.0")
        bad = scratch() / "libopenblas.so.0"
        bad.write_bytes(good.read_bytes()[:5000])
        reports = doctor("BLAS", env={"LD_LIBRARY_PATH": bad.parent})
        self.assertEqual(list(reports), ["blas"])
        report = reports["blas"]
        self.assertEqual((report["status"], report["usable"]), ("loaded", True))
        self.assertEqual(report["provider"], "openblas")
        self.assertTrue(good.samefile(report["path"]))
        self.assertRegex(report["version"], r"^0\.3\.\d+$")
        first, last = report["attempts"]
        self.assertEqual(list(first), ["path", "source", "result", "reason", "fix"])
        self.assertEqual(list(first.values())[:3], [str(bad), "LD_LIBRARY_PATH", "truncated"])
        self.assertEqual((last["source"], last["result"]), ("ld.so.cache", "selected"))

    def test_the_newest_nccl_loads_beside_its_own_cxx_runtime(self):
        report = doctor("nccl", env={"LD_LIBRARY_PATH": conda("nccl-2.32/lib")}, status=None)[
            "nccl"
        ]
        self.assertEqual((report["status"], report["version"]), ("loaded", "2.32.3"))

    def test_it_exits_with_1_if_any_api_is_not_usable(self):
        reports = doctor(env=HIDDEN, status=1)
        self.assertEqual(list(reports), ["nccl", "blas", "mpi"])
        self.assertEqual({report["status"] for report in reports.values()}, {"unavailable"})

    def test_text_starts_with_the_verdict_and_gives_a_fix(self):
        output = run(COMMAND, "doctor", "mpi", env={"LATEBIND_MPI": "mpitch"}, status=1).stdout
        self.assertEqual(output.splitlines()[0], "MPI: unavailable")
        self.assertRegex(output, "fix: .*openmpi, intel, mpich")

    def test_misuse_exits_with_2(self):
        for arguments in ([], ["doctor", "cuda"], ["doctor", "--jsn"], ["prefix"], ["docter"]):
            result = run(COMMAND, *arguments, status=2)
            self.assertEqual(result.stdout, "")
            self.assertIn("--help", result.stderr)


class Example(unittest.TestCase):
    def test_the_example_survives_with_every_library_hidden(self):
        output = run(EXAMPLE, env=HIDDEN).stdout
        self.assertIn("sum = [1 2; 3 4], by this process alone", output)
        self.assertIn("square = [7 10; 15 22], by the program's own", output)
        self.assertEqual(output.count(": unavailable"), 3)

    def test_the_example_takes_nccl_when_that_is_usable(self):
        folder = scratch()
        fake("nccl.c", folder / "libnccl.so.2", "-DVERSION=2708")
        fake("cuda_driver.c", folder / "libcuda.so.1")
        blas = need(SYSTEM_LIBRARIES / "blas/libblas.so.3")
        env = {"LD_LIBRARY_PATH": folder, "LATEBIND_MPI": "none", "LATEBIND_BLAS": blas}
        output = run(EXAMPLE, env=env).stdout
        self.assertIn("sum = [1 2; 3 4], by NCCL", output)
        self.assertIn("square = [7 10; 15 22], by BLAS", output)


main()
