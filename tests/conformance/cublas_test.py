import re
import unittest

from conformance.probe import evaluate, linkable, own_header
from support.harness import BUILD, CUDA, CXX, OWN_HEADERS, conda, cuda_headers, need, run, scratch

OURS = own_header("cublas", "cublas.h").parent
OWN_FLAGS = ["-DLATEBIND_NO_CUDA_HEADERS", *OWN_HEADERS]
# cublas.h cannot be included with the others.
GROUPS = (["cublas_v2.h", "cublasLt.h", "cublasXt.h"], ["cublas.h"])
FOR_TUNING = r"CUBLASLT_(MATMUL_(TILE|STAGES|INNER_SHAPE)|CLUSTER_SHAPE|SEARCH)_\w+"


class Headers:
    def __init__(self, folder, group, *flags):
        self.files = [folder / name for name in group]
        self.flags = ["-isystem", folder, *flags]
        self.includes = [part for file in self.files for part in ("-include", file)]
        self.text = self.compile("", "-E", "-P").stdout
        result, label = r"(?:^|[;{}]) ?(?! ?return)[\w *]+[ *]", r"(?:__asm__[^{};]*)?"
        declared = result + r"(cublas\w+) ?\([^{};]*\) ?" + label + "(?=;)"
        self.functions = set(re.findall(declared, re.sub(r"\s+", " ", self.text)))
        self.inline = set(re.findall(r"inline cublasStatus_t\s+(\w+)", self.text))
        bodies = re.findall(
            r"enum[\w\s]*{([^}]*)}\s*(?:cublas|cudaDataType|libraryProp)", self.text
        )
        self.constants = set(re.findall(r"(?:^|,)\s*(\w+)", ",".join(bodies)))
        macros = re.findall(r"#define (cublas\w+) (\w+)", self.compile("", "-E", "-dM").stdout)
        self.renames = {(name, target) for name, target in macros if target in self.functions}

    def compile(self, code, *flags):
        source = scratch() / "source.cpp"
        source.write_text(code)
        return run(*CXX, *self.flags, *self.includes, *flags, source)

    def values(self, expressions):
        return evaluate(self.files, sorted(f"value({each})" for each in expressions), *self.flags)


class Cublas(unittest.TestCase):
    maxDiff = None

    def compare(self, folder, is_newest=False):
        """Returns the number of its functions."""
        generated = BUILD.glob("include/latebind/generated/cublas*prototypes.h")
        lines = "".join(file.read_text() for file in generated)
        prototypes = {name: line for line, name in re.findall(r"(.*) LATEBIND_LABEL\((\w+)", lines)}
        functions = set()
        for group in GROUPS:
            # conda keeps the compiler's own headers in another package.
            vendors = Headers(folder, group, "-idirafter", cuda_headers())
            ours = Headers(OURS, group, *OWN_FLAGS)
            self.assertEqual(vendors.functions - ours.functions, set())
            self.assertEqual(vendors.renames - ours.renames, set())
            self.assertEqual(
                vendors.inline
                - ours.inline
                - {"cublasSetEmulationStrategy", "cublasGetEmulationStrategy"},
                set(),
            )
            functions |= vendors.functions
            # A C function cannot be declared with two types.
            again = ";\n".join(prototypes[name] for name in vendors.functions)
            vendors.compile(f'extern "C" {{ {again}; }}', "-fsyntax-only")

            lacking = {
                c for c in vendors.constants - ours.constants if not re.fullmatch(FOR_TUNING, c)
            }
            self.assertEqual(lacking if is_newest else set(), set())
            asked = {
                c for c in vendors.constants & ours.constants if is_newest or not c.endswith("_END")
            }
            self.assertGreater(len(asked), 100)
            types = ["cuComplex", "cuDoubleComplex"]
            types += (
                re.findall(r"} (cublasLt\w+(?:Opaque|Algo|Result)_t);", vendors.text) * is_newest
            )
            asked |= {f"{measure}({name})" for name in types for measure in ("sizeof", "alignof")}
            self.assertEqual(ours.values(asked), vendors.values(asked))
        self.assertEqual(functions - linkable("cublas"), set())
        return len(functions)

    def test_the_headers_agree_with_the_installed_release(self):
        self.assertGreater(self.compare(need(CUDA / "include/cublas_v2.h").parent), 700)

    def test_the_headers_agree_with_12_0_and_12_9(self):
        for release, count in (("12.0", 773), ("12.9", 782)):
            folder = conda(f"cublas-{release}/targets/x86_64-linux/include")
            self.assertEqual(self.compare(folder), count)

    def test_the_headers_have_all_of_13_3(self):
        folder = conda("cublas-13.3/targets/x86_64-linux/include")
        self.assertEqual(self.compare(folder, is_newest=True), 799)
