"""A program that was built against a release runs on every later one."""

import functools
import unittest

from abi import facts

current = functools.cache(facts.current)


class Abi(unittest.TestCase):
    def test_nothing_in_the_baseline_has_gone_or_changed(self):
        self.assertGreater(len(facts.recorded()), 1000)
        self.assertEqual(sorted(facts.recorded() - current()), [])

    def test_what_is_new_is_in_the_baseline(self):
        self.assertEqual(sorted(current() - facts.recorded()), [], "run ./dev abi")
