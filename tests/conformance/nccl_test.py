import re
import unittest

from conformance.probe import evaluate, own_header, preprocess
from support.harness import CUDA, conda, cuda_headers, need

OURS = own_header("nccl", "nccl.h")
NOT_NUMBERS = r"NCCL_(H_|OS_LINUX|SUFFIX|MAJOR|MINOR|PATCH|VERSION_CODE|\w+_INITIALIZER)|\w+_dummy"


def questions(text, is_newest):
    """Older releases have smaller structures and shorter enumerations."""
    code = re.sub(r"^#.*", "", text, flags=re.M)
    functions = sorted(set(re.findall(r"(?<![\w\"])(nccl\w+)\s*\(", code)))
    yield from (f"type<decltype({name})>()" for name in functions)

    names = re.findall(r"^#define (NCCL_\w+) ", text, flags=re.M)
    for body in re.findall(r"enum\s*{(.*?)}", code, flags=re.S):
        names += re.findall(r"(\w+)\s*=", body)
    for name in names:
        if not re.fullmatch(NOT_NUMBERS, name) and (is_newest or not name.startswith("ncclNum")):
            yield f"value({name})"

    flat = re.sub(r"(?<!typedef )(struct|union) {[^}]*}", "", code)
    initializers = dict(map(reversed, re.findall(r"(\w+_INITIALIZER) {\s*sizeof\((\w+)", text)))
    for body, struct in re.findall(r"typedef struct \w* ?{(.*?)}\s*(\w+);", flat, flags=re.S):
        if is_newest:
            yield f"value(sizeof({struct}))"
        for member in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            yield f"value(offsetof({struct}, {member}))"
            yield f"value(sizeof({struct}::{member}))"
            if struct in initializers and (is_newest or member not in ("size", "version")):
                yield f"value({struct} {initializers[struct]}.{member})"


class Nccl(unittest.TestCase):
    maxDiff = None

    def compare(self, vendor, is_newest=False):
        flags = ["-DNCCL_OS_LINUX", "-isystem", cuda_headers()]
        asked = list(questions(preprocess(vendor, *flags), is_newest))

        def answers(header):
            # A structure's tag carries the release that last extended it.
            found = evaluate([header], asked, *flags)
            return {key: re.sub(r"_v\d+|_vidmem", "", value) for key, value in found.items()}

        self.assertEqual(answers(OURS), answers(vendor))
        self.assertIn("value(ncclFloat64)", asked)
        self.assertIn("value(sizeof(ncclUniqueId::internal))", asked)
        return sum(question.startswith("type<") for question in asked)

    def test_nccl_h_agrees_with_the_installed_release(self):
        self.assertGreater(self.compare(need(CUDA / "include/nccl.h")), 20)

    def test_nccl_h_agrees_with_2_7(self):
        self.assertEqual(self.compare(conda("nccl-2.7/include/nccl.h")), 21)

    def test_nccl_h_has_all_of_2_32(self):
        self.assertEqual(self.compare(conda("nccl-2.32/include/nccl.h"), is_newest=True), 73)
