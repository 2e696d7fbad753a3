// The explicit API: questions, tables, errors and the log.
#include <cblas.h>
#include <latebind/blas_table.h>
#include <latebind/mpi_table.h>
#include <latebind/nccl_table.h>
#include <algorithm>
#include <cerrno>
#include <vector>

#include "support/checks.hpp"

using latebind::blas;
using latebind::mpi;
using latebind::nccl;

namespace {

void select_broken_then_working_blas() {
  set("LATEBIND_BLAS", write_file("libblas.so.3", "") + "," + system_library("blas/libblas.so.3"));
}

double square(double x) { return cblas_ddot(1, &x, 1, &x, 1); }

template <class Table>
bool has_null_member(const Table& table) {
  const auto* members = reinterpret_cast<void* const*>(&table);
  return std::count(members, members + sizeof(Table) / sizeof(void*), nullptr) > 0;
}

}  // namespace

TEST_CASE("asking prints nothing, even about a second choice or a missing library") {
  select_broken_then_working_blas();
  set("LATEBIND_NCCL", "typo");
  set("LATEBIND_MPI", "none");
  CHECK(afresh([] {
          CHECK(blas().available());
          CHECK_FALSE(nccl().available());
          CHECK_FALSE(mpi().has_function("MPI_Init"));
        }) == "");
}

TEST_CASE("a second choice warns once, at the first call, with the reason") {
  select_broken_then_working_blas();
  const std::string output = afresh([] {
    CHECK(blas().available());
    CHECK(square(3) == 9);
    CHECK(square(4) == 16);
    blas().load();
  });
  CHECK_CONTAINS(output, "[latebind] [warning] BLAS: using reference");
  CHECK_CONTAINS(output, "the file is empty");
  CHECK(output.rfind("[latebind]") == 0);
}

TEST_CASE("the log callback takes the place of stderr, and may call latebind") {
  select_broken_then_working_blas();
  CHECK(afresh([] {
          std::vector<std::string> lines;
          auto callback = [&](latebind::LogLevel level, std::string_view message) {
            CHECK(level == LATEBIND_LOG_WARN);
            CHECK(square(2) == 4);
            lines.emplace_back(message);
          };
          latebind::set_log_callback(callback);
          blas().load();
          CHECK(lines == std::vector<std::string>{blas().report().text});
        }) == "");
}

TEST_CASE("a log callback may call latebind in the middle of a search") {
  select_broken_then_working_blas();
  set("LATEBIND_LOG", "debug");
  int warnings = 0;
  auto callback = [&](latebind::LogLevel level, std::string_view) {
    warnings += level == LATEBIND_LOG_WARN ? 1 : 0;
    CHECK(square(2) == 4);
  };
  latebind::set_log_callback(callback);
  CHECK(square(3) == 9);
  CHECK(warnings == 1);
}

TEST_CASE("LATEBIND_LOG takes a level in any case, and complains of anything else") {
  select_broken_then_working_blas();
  const auto output_at = [](const char* level) {
    set("LATEBIND_LOG", level);
    return afresh([] { blas().load(); });
  };
  CHECK_CONTAINS(output_at(" Debug "), "[debug] BLAS: trying");
  CHECK(output_at("ERROR") == "");
  CHECK(output_at("off") == "");
  CHECK_CONTAINS(output_at("loud"), "LATEBIND_LOG=loud is not one of: trace, debug");
}

TEST_CASE("load throws the report") {
  set("LATEBIND_MPI", "/nowhere");
  CHECK_THROWS_WITH_AS(mpi().load(), mpi().report().text, latebind::Error);
  CHECK(latebind_load(latebind_mpi()) == LATEBIND_ERROR_UNAVAILABLE);
  CHECK_CONTAINS(latebind_last_error(), "/nowhere");
}

TEST_CASE("tables have no null member, even with nothing behind them") {
  for (const char* variable : {"LATEBIND_NCCL", "LATEBIND_BLAS", "LATEBIND_MPI"})
    set(variable, "none");
  CHECK_FALSE(has_null_member(latebind::nccl_table()));
  CHECK_FALSE(has_null_member(latebind::blas_table()));
  CHECK_FALSE(has_null_member(latebind::mpi_table()));
  CHECK(latebind::nccl_table().ncclGroupStart() == ncclSystemError);
}

TEST_CASE("bad arguments get an error and change nothing") {
  system_library("blas/libblas.so.3");
  CHECK(latebind_available(nullptr) == 0);
  CHECK(latebind_has_function(latebind_blas(), nullptr) == 0);
  CHECK(latebind_set_selection(latebind_blas(), nullptr) == LATEBIND_ERROR_BAD_ARGUMENT);
  CHECK(latebind_add_folder(latebind_blas(), " ") == LATEBIND_ERROR_BAD_ARGUMENT);
  CHECK(latebind_set_minimum_version(latebind_blas(), "new") == LATEBIND_ERROR_BAD_ARGUMENT);
  CHECK(latebind_require_function(latebind_blas(), "dgem_") == LATEBIND_ERROR_BAD_ARGUMENT);
  CHECK(blas().available());
  CHECK_FALSE(blas().has_function("dgem_"));
}

TEST_CASE("the first call leaves errno alone") {
  select_broken_then_working_blas();
  set("LATEBIND_LOG", "off");
  errno = EDOM;
  const double result = square(3);
  CHECK(errno == EDOM);
  CHECK(result == 9);
}

TEST_CASE(
    "a table that was fetched before a provider was found follows the search that finds one") {
  for (latebind::Api api : {latebind::nccl(), latebind::blas(), latebind::mpi()}) {
    api.set_selection("none");
  }
  const latebind_nccl_table& nccl = latebind::nccl_table();
  const latebind_blas_table& blas = latebind::blas_table();
  const latebind_mpi_table& mpi = latebind::mpi_table();
  CHECK(nccl.ncclGroupStart() == ncclSystemError);
  for (latebind::Api api : {latebind::nccl(), latebind::blas(), latebind::mpi()}) {
    api.set_selection("builtin");
  }
  CHECK(nccl.ncclGroupStart() == ncclSuccess);
  const double x[] = {3, 4};
  CHECK(blas.cblas_dnrm2(2, x, 1) == 5);
  CHECK(mpi.MPI_Init(nullptr, nullptr) == 0);
}
