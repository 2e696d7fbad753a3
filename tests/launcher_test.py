"""One binary under each launcher, with no variable to say which MPI it is."""

import unittest

from support import launchers
from support.harness import BUILD, EXAMPLE, main, run

RANKS = BUILD / "tests/mpi_ranks"


def launch(launcher, *command, ranks=2, env=None, **options):
    environment = {**launchers.ENVIRONMENT, **(env or {})}
    return run(*launcher, "-n", str(ranks), *command, env=environment, **options)


class Launchers(unittest.TestCase):
    def check(self, launcher, provider):
        for ranks, thread_level in ((2, "single"), (3, "serialized")):
            output = launch(launcher, RANKS, thread_level, ranks=ranks).stdout
            self.assertIn(f"{ranks} ranks on MPI: using {provider}", output)
            self.assertIn("(the launcher's installation)", output)
        self.assertIn("sum = [3 6; 9 12], by MPI", launch(launcher, EXAMPLE).stdout)

    def test_open_mpi_4(self):
        self.check(launchers.open_mpi_4(), "openmpi")

    def test_mpich_4(self):
        self.check(launchers.mpich_4(), "mpich")

    def test_open_mpi_5(self):
        self.check(launchers.open_mpi_5(), "openmpi 5")

    def test_mpich_5(self):
        self.check(launchers.mpich_5(), "mpich 5")

    def test_intel_mpi(self):
        self.check(launchers.intel_mpi(), "intel 20")

    def test_the_launcher_is_found_behind_a_script(self):
        output = launch(launchers.mpich_4(), "sh", "-c", '"$0"; exit $?', RANKS).stdout
        self.assertRegex(output, "2 ranks on MPI: using mpich.*the launcher's installation")

    def test_hydra_is_known_without_the_variable_that_only_local_ranks_get(self):
        output = launch(launchers.mpich_4(), "env", "-u", "HYDI_CONTROL_FD", RANKS).stdout
        self.assertIn("2 ranks on MPI: using mpich", output)

    def test_a_library_forced_on_the_wrong_launcher_is_an_error(self):
        pairs = (launchers.open_mpi_4(), "mpich"), (launchers.mpich_4(), "openmpi")
        for launcher, forced in pairs:
            result = launch(launcher, RANKS, env={"LATEBIND_MPI": forced}, status=None)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn("launcher_mismatch", result.stderr)
            self.assertNotIn("ranks on", result.stdout)

    def test_a_function_that_the_provider_lacks_is_fatal_under_the_default_handler(self):
        result = launch(launchers.open_mpi_4(), RANKS, "isendrecv", status=None)
        if "using openmpi 5" in result.stdout:
            self.skipTest("this Open MPI has MPI_Isendrecv")
        self.assertNotEqual(result.returncode, 0)
        self.assertNotIn("survived", result.stdout)
        self.assertIn("MPI_Isendrecv is missing from openmpi", result.stderr)

    def test_abort_passes_its_exit_code_on(self):
        result = launch(launchers.open_mpi_4(), RANKS, "abort", status=None)
        self.assertEqual(result.returncode, 42)


main()
