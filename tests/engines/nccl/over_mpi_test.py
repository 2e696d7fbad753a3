"""The built-in and the stub NCCL over each MPI, on this machine alone."""

import unittest

from support import launchers
from support.harness import BUILD
from support.launchers import launch

PROGRAM = BUILD / "tests/nccl_over_mpi"
FORCED = {"LATEBIND_NCCL": "builtin", "LATEBIND_NCCL_TRANSPORT": "mpi"}


class OverMpi(unittest.TestCase):
    def check(self, launcher):
        for processes, each in ((2, 1), (3, 1), (2, 2)):
            output = launch(launcher, PROGRAM, str(each), ranks=processes, env=FORCED).stdout
            self.assertIn(f"{processes * each} ranks are done", output)

    def test_the_systems_open_mpi(self):
        self.check(launchers.system_open_mpi())

    def test_the_systems_mpich(self):
        self.check(launchers.system_mpich())

    def test_open_mpi_5(self):
        self.check(launchers.open_mpi_5())

    def test_mpich_5(self):
        self.check(launchers.mpich_5())

    def test_the_stub_takes_mpi_unasked_when_the_launcher_has_ranks_elsewhere(self):
        command = "env", "OMPI_COMM_WORLD_LOCAL_SIZE=1", PROGRAM
        output = launch(
            launchers.system_open_mpi(), *command, env={"LATEBIND_NCCL": BUILD / "stubs"}
        )
        self.assertIn("2 ranks are done", output.stdout)
