// A library that the program describes for itself. Reference BLAS plays the part.
#include <latebind/library.h>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <thread>

#include "support/checks.hpp"

// As a vendor's header may do.
#define sum cblas_dasum

#define ALGEBRA(F, L)                                                    \
  F(L, double, sum, (int n, const double* x, int step), -1)              \
  F(L, void, cblas_dscal, (int n, double factor, double* x, int step), ) \
  F(L, int, a_function_that_the_library_lacks_and_whose_name_is_long, (), (errno = ENOSYS, -2))

LATEBIND_DECLARE_LIBRARY(algebra, ALGEBRA)
/* NOLINTNEXTLINE(misc-unused-parameters) */
LATEBIND_DEFINE_LIBRARY(algebra, ALGEBRA, "libalgebra.so.1 libalgebra.so.0", nullptr,
                        "install algebra", "ALGEBRA_HOME")

namespace {

constexpr const char* lacking = "a_function_that_the_library_lacks_and_whose_name_is_long";

latebind::Api algebra() { return latebind::Api(algebra_api()); }

std::string place_library() {
  std::string file = path("home/lib/libalgebra.so.0.7");
  std::filesystem::copy_file(system_library("blas/libblas.so.3"), file);
  set("ALGEBRA_HOME", path("home"));
  return file;
}

double sum_of_two() {
  const double x[] = {3, -4};
  return algebra_table()->sum(2, x, 1);
}

}  // namespace

TEST_CASE("it is found by the usual search, past a broken copy, and computes") {
  const std::string file = place_library();
  const std::string cut = write_file("cut/libalgebra.so.1", read_file(file).substr(0, 9000));
  algebra().add_folder(path("cut"));
  CHECK(sum_of_two() == 7);
  CHECK(algebra().path() == file);
  CHECK(algebra().version() == "0.7");
  CHECK(result_at(algebra(), cut) == "truncated");
}

TEST_CASE("a function that it lacks returns its error, and says why once") {
  const std::string file = place_library();
  const std::string logged = afresh([&] {
    CHECK(algebra().has_function("cblas_dscal"));
    CHECK_FALSE(algebra().has_function(lacking));
    for (int call = 0; call < 2; ++call) {
      errno = 0;
      const int result =
          algebra_table()->a_function_that_the_library_lacks_and_whose_name_is_long();
      CHECK((result == -2 && errno == ENOSYS));
    }
    CHECK_CONTAINS(latebind_last_error(), lacking + (" is missing from algebra 0.7 at " + file));
  });
  CHECK_CONTAINS(logged, lacking);
  CHECK(logged.find(lacking) == logged.rfind(lacking));
}

TEST_CASE("with no library, a void function goes to the failure handler") {
  double x = 1;
  const auto scale = [&] { algebra_table()->cblas_dscal(1, 2, &x, 1); };
  const Ending ending = in_child(scale);
  CHECK(ending.signal == SIGABRT);
  CHECK_CONTAINS(ending.error_output, "install algebra, or set LATEBIND_ALGEBRA");

  std::string failed;
  auto handler = [&](const latebind::Failure& failure) {
    failed = failure.api + std::string(" ") + failure.function;
  };
  latebind::set_failure_handler(handler);
  scale();
  CHECK(failed == "algebra cblas_dscal");
}

TEST_CASE("its variable and the settings work as those of our own APIs do") {
  const std::string file = place_library();
  afresh([] {
    set("LATEBIND_ALGEBRA", " None ");
    CHECK(sum_of_two() == -1);
  });
  afresh([&] {
    algebra().require_function(lacking);
    CHECK(result_at(algebra(), file) == "missing_symbol");
  });
  algebra().set_minimum_version("0.8");
  CHECK(result_at(algebra(), file) == "too_old");
  algebra().set_minimum_version("0.7");
  CHECK(sum_of_two() == 7);
}

TEST_CASE("a file without the first function is another library") {
  const std::string other = fake_nccl("libalgebra.so.1", 21801);
  set("LATEBIND_ALGEBRA", other);
  CHECK(result_at(algebra(), other) == "missing_symbol");
}

TEST_CASE("threads that define it at once get one API") {
  place_library();
  std::vector<std::pair<latebind_api*, double>> seen(8);
  {
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (auto& each : seen) threads.emplace_back([&] { each = {algebra_api(), sum_of_two()}; });
  }
  CHECK(seen == decltype(seen)(8, {algebra_api(), 7}));
}

TEST_CASE("a faulty description is refused with its flaw") {
  const auto check_refused = [](auto latebind_library::*member, auto value, const char* flaw) {
    latebind_library description = algebra_description;
    description.*member = value;
    latebind_api* handle = nullptr;
    CHECK(latebind_define(&description, &handle) == nullptr);
    CHECK_CONTAINS(latebind_last_error(), flaw);
    CHECK(latebind_get_table(handle) == nullptr);
  };
  check_refused(&latebind_library::size, 8, "size");
  check_refused(&latebind_library::name, "a b", "\"a b\"");
  check_refused(&latebind_library::name, "Log", "LATEBIND_LOG");
  check_refused(&latebind_library::functions, " ", "no function");
  check_refused(&latebind_library::failures, nullptr, "failures");
  check_refused(&latebind_library::sonames, nullptr, "no soname");
  check_refused(&latebind_library::sonames, "ibverbs", "\"ibverbs\" is not a soname");
}

TEST_CASE(
    "a table that was fetched before the library was found follows the search that finds it") {
  const algebra_functions* early = algebra_table();
  const double x[] = {3, -4};
  CHECK(early->sum(2, x, 1) == -1);
  algebra().set_selection(place_library());
  CHECK(algebra().available());
  CHECK(early->sum(2, x, 1) == 7);
}

TEST_CASE("the first call through such a table runs that search") {
  const algebra_functions* early = algebra_table();
  const double x[] = {3, -4};
  algebra().set_selection(place_library());
  CHECK(early->sum(2, x, 1) == 7);
}
