"""Counts the instructions of a search that finds nothing, over more and more folders."""

import sys
import unittest

from support.harness import CC, SOURCE, count_instructions, install, run, scratch


class SearchCost(unittest.TestCase):
    def test_a_search_grows_linearly_with_its_folders(self):
        root = scratch()
        program = root / "report"
        run(*CC, SOURCE / "tests/hosts/report.c", "-o", program, *install().flags("latebind"))
        folders = [root / str(number) for number in range(1000, 2000)]
        for folder in folders:
            folder.mkdir()
            (folder / "libother.so.1").touch()

        costs = {}
        for count in (100, 400, 700, 1000):
            path = ":".join(map(str, folders[:count]))
            env = {"LD_LIBRARY_PATH": path, "LATEBIND_NCCL": "libabsent.so.1"}
            costs[count] = count_instructions("latebind_get_report", program, "1", env=env)
            print(f"{count:5} folders {costs[count]:9} instructions", file=sys.stderr)
        first_step, last_step = costs[400] - costs[100], costs[1000] - costs[700]
        self.assertGreater(first_step, 300 * 100)
        self.assertLess(last_step, 1.25 * first_step)
