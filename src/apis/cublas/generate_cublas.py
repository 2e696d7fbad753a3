"""Expands each cuBLAS function into its precisions and its widths, for each of four headers."""

from collections.abc import Iterator
from dataclasses import replace

from description import Function, Precision, in_each_precision
from interface import Interface

HANDLES = {"cublasLt.h": "cublasLtHandle_t", "cublasXt.h": "cublasXtHandle_t"}
TYPES_BY_NAME = {
    "stream": "cudaStream_t",
    "trans": "cublasOperation_t",
    "transa": "cublasOperation_t",
    "transb": "cublasOperation_t",
    "uplo": "cublasFillMode_t",
    "side": "cublasSideMode_t",
    "diag": "cublasDiagType_t",
}
# The table must compile beside any release's cublasLt.h, and these are not in every one.
STAND_INS = {
    "cublasEmulationStrategy_t": "int",
    "cudaEmulationMantissaControl": "int",
    "cudaEmulationSpecialValuesSupport": "int",
    "cublasLtEmulationDesc_t": "void*",
    "cublasLtEmulationDescAttributes_t": "int",
    "cublasXtHandle_t": "struct cublasXtContext*",
    "cublasXtPinnedMemMode_t": "int",
    "cublasXtBlasOp_t": "int",
    "cublasXtOpType_t": "int",
}


def header_of(function: Function) -> str:
    return function.heading.partition(",")[0]


def element_of(precision: Precision) -> str:
    if precision.is_complex:
        return "cuComplex" if precision.real == "float" else "cuDoubleComplex"
    return "struct __half" if precision.letters == "H" else precision.real


def forms_of(described: Function) -> Iterator[Function]:
    header = header_of(described)
    by_name = {**TYPES_BY_NAME, "handle": HANDLES.get(header, "cublasHandle_t")}
    typed = tuple(
        replace(each, type=each.type or by_name.get(each.name, "index"))
        for each in described.parameters
    )
    # cublas_v2.h makes the first API's names into macros.
    described = replace(
        described, parameters=typed, member_prefix="legacy_" * (header == "cublas.h")
    )
    for precision, function in in_each_precision(described):
        words = {"T": element_of(precision), "R": precision.real, "status": "cublasStatus_t"}
        words |= {name: f"struct {name}" for name in ("__half", "__nv_bfloat16")}
        yield function.with_types({**words, "index": "int"})
        if described.heading.endswith("also _64"):
            wide = replace(function, name=function.name + "_64")
            yield wide.with_types({**words, "index": "int64_t"})


def in_table(function: Function) -> Function:
    """A character is an int, which GCC passes on without widening it."""
    loose = {"char": "int"} | {f"{name}*": "void*" for name in STAND_INS if "Handle" not in name}
    parameters = tuple(replace(p, type=loose.get(p.type, p.type)) for p in function.parameters)
    return replace(function, parameters=parameters).with_types(STAND_INS)


def describe(listed: list[Function]) -> Interface:
    functions = [form for each in listed for form in forms_of(each)]

    def declared_in(header: str) -> list[Function]:
        return [each for each in functions if header_of(each) == header]

    interface = Interface("cublas", list(map(in_table, functions)), declared_in("cublas_api.h"))
    names = [each.name for each in functions]
    interface.extras = {
        "cublas_lt_prototypes.h": list(interface.labelled(declared_in("cublasLt.h"))),
        "cublas_xt_prototypes.h": list(interface.labelled(declared_in("cublasXt.h"))),
        "cublas_legacy_prototypes.h": list(interface.labelled(declared_in("cublas.h"))),
        "cublas_macros.h": [f"#define {n.replace('_v2', '')} {n}" for n in names if "_v2" in n],
        "cublas_renames.h": [f"#pragma redefine_extname {n} latebind_{n}" for n in names],
    }
    return interface
