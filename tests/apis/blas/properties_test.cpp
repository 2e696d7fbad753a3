// Every member of the table, on seeded random calls, against reference BLAS called directly.
#include <dlfcn.h>
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "apis/blas/adapters.hpp"
#include "apis/blas/problem.hpp"
#include "engines/blas/builtin.hpp"
#include "engines/blas/tile.hpp"
#include "support/checks.hpp"
#include "test_config.hpp"

using namespace test::blas;

namespace {

// ---- What the results should be ----

void* reference_function(const Routine& routine) {
  static void* const library = dlopen(system_library("blas/libblas.so.3").c_str(), RTLD_NOW);
  const char* ending = routine.is_complex(routine.result) ? "_sub" : "";
  return dlsym(library, ("cblas_" + std::string(routine.name) + ending).c_str());
}

void reference_gemm(Call call) {
  call.routine = &sibling(call, Operation::gemm);
  call_cblas(reference_function(*call.routine), {}, call);
}

// sum, amin, max and min.
Value reduce_vector(const BlasProblem& problem) {
  const Call& call = problem.call;
  const Operation operation = call.routine->operation;
  std::vector<double> terms;
  for (Index i = 0; i < call.n; ++i) {
    const Number z = problem.get(call.x, i * call.incx);
    terms.push_back(operation == Operation::amin ? std::abs(z.real()) + std::abs(z.imag())
                                                 : z.real() + z.imag());
  }
  if (operation == Operation::sum) return {std::accumulate(terms.begin(), terms.end(), 0.0)};
  const auto found = operation == Operation::max ? std::ranges::max_element(terms)
                                                 : std::ranges::min_element(terms);
  return {{}, terms.empty() ? 0 : found - terms.begin() + 1};
}

// The extensions, from their definitions.
void compute_extension(BlasProblem& problem) {
  Call call = problem.call;
  const auto at = [&](Index row, Index column, Index ld) {
    return call.layout == CblasColMajor ? row + column * ld : row * ld + column;
  };
  const auto times = [](Number factor, Number value) { return factor == 0.0 ? 0 : factor * value; };
  const Index bytes = call.routine->element_size();
  const Operation operation = call.routine->operation;

  if (operation == Operation::axpby) {
    const auto nth = [&](Index i, Index step) { return (step > 0 ? i : i + 1 - call.n) * step; };
    for (Index i = 0; i < call.n; ++i) {
      problem.put(call.y, nth(i, call.incy),
                  call.alpha * problem.get(call.x, nth(i, call.incx)) +
                      times(call.beta, problem.get(call.y, nth(i, call.incy))));
    }
  } else if (call.routine->has(offsetof(Call, x))) {
    problem.value = reduce_vector(problem);
  } else if (call.routine->copies_matrix()) {
    std::vector<std::pair<Index, Number>> results;
    for (Index i = 0; i < call.m; ++i) {
      for (Index j = 0; j < call.n; ++j) {
        const Number element = problem.get(call.a, at(i, j, call.lda));
        results.emplace_back(
            call.transa == CblasNoTrans ? at(i, j, call.ldb) : at(j, i, call.ldb),
            call.alpha * (call.transa == CblasConjTrans ? std::conj(element) : element));
      }
    }
    void* target = operation == Operation::omatcopy ? call.b : call.a;
    for (const auto& [index, result] : results) problem.put(target, index, result);
  } else if (operation == Operation::geadd) {
    for (Index i = 0; i < call.m; ++i) {
      for (Index j = 0; j < call.n; ++j) {
        problem.put(call.c, at(i, j, call.ldc),
                    call.alpha * problem.get(call.a, at(i, j, call.lda)) +
                        times(call.beta, problem.get(call.c, at(i, j, call.ldc))));
      }
    }
  } else if (operation == Operation::gemm3m) {
    reference_gemm(call);
  } else if (operation == Operation::gemm_batch_strided) {
    for (Index i = 0; i < call.batch; ++i) {
      reference_gemm(call);
      for (void** array : {&call.a, &call.b, &call.c})
        *array = static_cast<char*>(*array) + call.stride_a * bytes;
    }
  } else if (operation == Operation::gemmt || operation == Operation::gemmtr) {
    std::vector<char> whole(call.n * call.ldc * bytes + 1);
    std::memcpy(whole.data(), call.c, whole.size() - 1);
    call.m = call.n, call.c = whole.data();
    reference_gemm(call);
    for (Index i = 0; i < call.n; ++i) {
      for (Index j = 0; j <= i; ++j) {
        const Index index = call.uplo == CblasLower ? at(i, j, call.ldc) : at(j, i, call.ldc);
        problem.put(problem.call.c, index, problem.get(whole.data(), index));
      }
    }
  } else {
    std::array<std::vector<float>, 2> wide;
    for (void** array : {&call.a, &call.b}) {
      std::vector<float>& floats = wide[array == &call.b ? 1 : 0];
      for (Index i = 0; i < call.stride_a; ++i)
        floats.push_back(std::bit_cast<float>(uint32_t{static_cast<uint16_t*>(*array)[i]} << 16));
      *array = floats.data();
    }
    reference_gemm(call);
  }
}

void compute_expected(BlasProblem& problem) {
  const Routine& routine = *problem.call.routine;
  // There is nothing to do, and reference cblas_cgemv would hang.
  if (is_empty(problem.call) && routine.has(offsetof(Call, layout))) return;
  void* function = reference_function(routine);
  if (function == nullptr) return compute_extension(problem);
  // Debian's CBLAS 3.11 passes these their argument wrongly.
  if (routine.operation == Operation::abs1) {
    const Number z = problem.get(problem.call.x, 0);
    problem.value.number = std::abs(z.real()) + std::abs(z.imag());
    return;
  }
  problem.value = call_cblas(function, {}, problem.call);
}

// ---- What they are ----

bool is_latebinds(void* function) {
  Dl_info found{};
  dladdr(function, &found);
  const std::string file = found.dli_fname;
  return contains(file, "liblatebind.so") || file.ends_with("blas_properties_test");
}

struct Sweep {
  int seeds = 40;
  int max_size = 7;
  std::function<bool(const Routine&, Form)> takes = [](auto&, auto) { return true; };
};

void sweep(const Table& table, const Sweep& sweep) {
  int compared = 0;
  for (size_t index = 0; index < std::size(function_names); ++index) {
    const Form form = forms[index];
    if (form.language != Language::fortran && form.language != Language::cblas) continue;
    const Routine& routine = routines[form.routine];
    if (routine.operation == Operation::gemm_batch || !sweep.takes(routine, form)) continue;
    void* function = reinterpret_cast<void* const*>(&table)[index];
    const bool is_fortran = form.language == Language::fortran;
    const bool is_native = !is_latebinds(function);
    for (int seed = 0; seed < sweep.seeds; ++seed, ++compared) {
      BlasProblem expected(routine, index * 1000 + seed, sweep.max_size, is_fortran);
      BlasProblem actual(routine, index * 1000 + seed, sweep.max_size, is_fortran);
      // OpenBLAS defines the copies, and counts an empty matrix as a bad argument.
      if (routine.copies_matrix() && is_empty(actual.call) && is_native) continue;
      compute_expected(expected);
      actual.value =
          (is_fortran ? call_fortran : call_cblas)(function, {.bits = form.bits}, actual.call);
      const std::string difference = actual.differs_from(expected);
      const std::string name = function_names[index] + std::string(is_native ? " (native)" : "");
      CHECK_MESSAGE(difference.empty(), name, ", seed ", seed, ": ", difference);
      if (!difference.empty()) break;
    }
  }
  CHECK(compared > 0);
}

bool takes_matrix(const Routine& routine, Form) { return routine.has(offsetof(Call, layout)); }

bool is_level_3(const Routine& routine, Form form) {
  return form.language == Language::cblas && form.bits == 32 && !routine.has(offsetof(Call, x));
}

// Two groups of 2 by 1 times 1 by 1 products, the second transposed.
template <class Integer>
void check_grouped_batch(auto function) {
  using Z = std::complex<double>;
  const std::array<Z, 4> a{1, 2, Z{0, 3}, 4};
  const Z b = 10;
  std::array<Z, 6> c{NAN, NAN, NAN, NAN, 1, 1};
  const std::array<int, 2> transa{CblasNoTrans, CblasConjTrans}, transb{CblasNoTrans, CblasTrans};
  const std::array<Integer, 2> twos{2, 2}, ones{1, 1}, lda{2, 1}, sizes{2, 1};
  const std::array<Z, 2> alpha{1, 2}, beta{0, Z{0, 1}};
  std::array<const void*, 3> as{&a[0], &a[1], &a[2]}, bs{&b, &b, &b};
  std::array<void*, 3> cs{&c[0], &c[2], &c[4]};
  function(CblasColMajor, transa.data(), transb.data(), twos.data(), ones.data(), ones.data(),
           alpha.data(), as.data(), lda.data(), bs.data(), ones.data(), beta.data(), cs.data(),
           twos.data(), 2, sizes.data());
  CHECK(c == std::array<Z, 6>{10, 20, 20, Z{0, 30}, Z{0, -59}, Z{80, 1}});
}

void check_dots_by_value(const Table& table) {
  const std::array<std::complex<float>, 2> x{{{1, 2}, {3, 4}}};
  const std::array<std::complex<double>, 2> y{{{1, 2}, {3, 4}}};
  const auto number = [](auto result) { return Number{result.real, result.imag}; };
  CHECK(number(table.cblas_cdotu(2, x.data(), 1, x.data(), -1)) == Number{-10, 20});
  CHECK(number(table.cblas_zdotu(2, y.data(), 1, y.data(), -1)) == Number{-10, 20});
  CHECK(number(table.cblas_cdotc(1, x.data(), 1, &x[1], 1)) == Number{11, -2});
  CHECK(number(table.cblas_zdotc(1, y.data(), 1, &y[1], 1)) == Number{11, -2});
}

void check_provider(const std::string& selection) {
  afresh([&] {
    INFO(selection);
    reference_function(routines[0]);  // First, because MKL makes its own symbols global.
    const Table& table = latebind::open_blas(selection);
    sweep(table, {});
    // Providers go wrong where a size is 0 or 1, or alpha or beta is 0.
    sweep(table, {.seeds = 40, .max_size = 1, .takes = takes_matrix});
    sweep(table, {.seeds = 3, .max_size = 80, .takes = is_level_3});
    check_dots_by_value(table);
    check_grouped_batch<int>(table.cblas_zgemm_batch);
    check_grouped_batch<int64_t>(table.cblas_zgemm_batch_64);
  });
}

// A special value in each lane of each width of vector, beside the reference.
void check_special_values() {
  const latebind_blas_table& ours = latebind::open_blas("builtin");
  const latebind_blas_table& reference = latebind::open_blas(system_library("blas/libblas.so.3"));
  const auto agree = [](double one, double other) {
    return one == other || (std::isnan(one) && std::isnan(other)) ||
           std::abs(one / other - 1) < 1e-5;
  };
  constexpr int n = 2 * 256 + 127;
  for (const float special : {NAN, -INFINITY, -3.0F, 1e30F, 1e-30F}) {
    for (int place = 0; place < n; ++place) {
      CAPTURE(special);
      CAPTURE(place);
      std::vector<float> x(n, special == 1e-30F ? 0.0F : 1.0F);
      x[place] = x[(place * 7 + 40) % n] = special;
      const std::vector<double> wide(x.begin(), x.end());
      CHECK(ours.cblas_isamax(n, x.data(), 1) == reference.cblas_isamax(n, x.data(), 1));
      CHECK(ours.cblas_idamax(n, wide.data(), 1) == reference.cblas_idamax(n, wide.data(), 1));
      CHECK(ours.cblas_icamax(n / 2, x.data(), 1) == reference.cblas_icamax(n / 2, x.data(), 1));
      CHECK(ours.cblas_izamax(n / 2, wide.data(), 1) ==
            reference.cblas_izamax(n / 2, wide.data(), 1));
      const auto place_of = [&](auto found) -> size_t { return found - x.begin(); };
      const auto by_size = [](float one, float other) { return std::abs(one) < std::abs(other); };
      CHECK(ours.cblas_isamin(n, x.data(), 1) == place_of(std::ranges::min_element(x, by_size)));
      CHECK(ours.cblas_idmin(n, wide.data(), 1) == place_of(std::ranges::min_element(x)));
      CHECK(ours.cblas_ismax(n, x.data(), 1) == place_of(std::ranges::max_element(x)));
      CHECK(agree(ours.cblas_dsdot(n, x.data(), 1, x.data(), 1),
                  reference.cblas_dsdot(n, x.data(), 1, x.data(), 1)));
      CHECK(agree(ours.cblas_sasum(n, x.data(), 1), reference.cblas_sasum(n, x.data(), 1)));
      CHECK(agree(ours.cblas_snrm2(n, x.data(), 1), reference.cblas_snrm2(n, x.data(), 1)));
      CHECK(agree(ours.cblas_sdot(n, x.data(), 1, x.data(), 1),
                  reference.cblas_sdot(n, x.data(), 1, x.data(), 1)));
    }
  }

  const std::complex<double> huge[] = {{1e154, 1e154}, {1e154, -1e154}};
  const std::complex<double> other[] = {{1e154, 7e153}, {1e154, -7e153}};
  CHECK(agree(ours.cblas_zdotu(2, huge, 1, other, 1).real, 6e307));
  const double x[] = {0, INFINITY};
  double a[4] = {};
  ours.cblas_dsyr(CblasColMajor, CblasLower, 2, 1, x, 1, a, 2);
  CHECK(a[1] == 0);
}

void check_kernel(const std::string& kernel) {
  system_library("blas/libblas.so.3");
  set("LATEBIND_BLAS_KERNEL", kernel);
  const latebind::Report* report = nullptr;
  if (latebind_blas_open("builtin", nullptr, &report) != LATEBIND_OK && kernel != "portable") {
    skip("this processor lacks " + kernel);
  }
  REQUIRE(latebind_report_detail(report, "kernel") == kernel);
  check_provider("builtin");
  check_special_values();
  // Past the widest vectors, several times over. A random triangle that large cannot be solved.
  const auto is_lower_level = [](const Routine& routine, Form form) {
    return form.bits == 32 && routine.has(offsetof(Call, x)) &&
           !std::string_view(routine.name).ends_with("sv");
  };
  sweep(latebind::open_blas("builtin"), {.seeds = 12, .max_size = 200, .takes = is_lower_level});
  // Past the depth of a block, and the block of bfloat16.
  const auto is_gemm = [](const Routine& routine, Form form) {
    return is_level_3(routine, form) && std::string_view(routine.name).ends_with("gemm");
  };
  sweep(latebind::open_blas("builtin"), {.seeds = 4, .max_size = 700, .takes = is_gemm});
}

}  // namespace

TEST_CASE("the built-in BLAS with the portable kernel") { check_kernel("portable"); }
TEST_CASE("the built-in BLAS with the AVX2 kernel") { check_kernel("avx2"); }
TEST_CASE("the built-in BLAS with the AVX-512 kernel") { check_kernel("avx512"); }

// The compiler builds the wide vectors from narrow ones, so this runs anywhere.
TEST_CASE("the built-in gemm with AVX-512's tiles") {
  constexpr builtin::Kernels kernels = builtin::make_kernels<64, 12>("wide");
  auto backend = std::make_unique<Backend>();
  backend->kernels = &kernels;
  Table table{};
  REQUIRE(fill_with_adapters(table, std::move(backend)) != nullptr);
  sweep(table, {.seeds = 4, .max_size = 120, .takes = is_level_3});
}

TEST_CASE("the built-in gemm on a product wider than its blocks") {
  constexpr int n = 5000;
  std::vector<double> b(size_t{2} * n);
  for (size_t i = 0; i < b.size(); ++i) b[i] = static_cast<double>(i);
  const std::array<double, 2> a{1, 10};
  std::vector<double> c(n, NAN);
  latebind::open_blas("builtin").cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 1, n, 2, 1,
                                             a.data(), 1, b.data(), 2, 0, c.data(), 1);
  for (int j = 0; j < n; ++j) REQUIRE(c[j] == 2 * j + 10 * (2 * j + 1));
}

TEST_CASE("reference BLAS, narrow and wide, and through each interface alone") {
  for (const char* abi : {"", "fortran", "cblas"}) {
    set("LATEBIND_BLAS_ABI", abi);
    check_provider(system_library("blas/libblas.so.3"));
    check_provider(system_library("blas64/libblas64.so.3"));
  }
}

TEST_CASE("OpenBLAS, narrow and wide") {
  check_provider(system_library("libopenblas.so.0"));
  check_provider(system_library("libopenblas64.so.0"));
}

TEST_CASE("BLIS, narrow and wide") {
  check_provider(system_library("libblis.so.4"));
  check_provider(system_library("libblis64.so.4"));
}

TEST_CASE("ATLAS and GSL") {
  check_provider(system_library("libgslcblas.so.0"));
  check_provider(system_library("atlas/libblas.so.3"));
}

TEST_CASE("a library with the wheels' prefix, and one with MKLML's soname") {
  check_provider(renamed_reference("libscipy_openblas.so", "scipy_"));
  check_provider(renamed_reference("libmklml_gnu.so", ""));
}

TEST_CASE("a library built with gfortran -ff2c") {
  if (TEST_IS_EMULATED) skip("gfortran builds for another processor");
  if (std::system("command -v gfortran >/dev/null") != 0) skip("gfortran is not installed");
  shell("gfortran -shared -fPIC -cpp -ff2c -ffree-line-length-none -o " + path("libf2c.so") +
        test::quoted(TEST_SOURCE_ROOT "/tests/fakes/f2c_blas.f90"));
  check_provider(path("libf2c.so"));
}

TEST_CASE("conda-forge's suffixed OpenBLAS") {
  check_provider(conda_path("openblas-64/lib/libopenblas64_.so.0"));
}

TEST_CASE("MKL under each interface layer") {
  set("MKL_THREADING_LAYER", "SEQUENTIAL");
  for (const std::string layer : {"LP64", "ILP64", "GNU,LP64", "GNU,ILP64"}) {
    CAPTURE(layer);
    set("MKL_INTERFACE_LAYER", layer);
    check_provider(conda_path("mkl/lib/libmkl_rt.so"));
  }
}

TEST_CASE("reference BLAS beside MKL, whose symbols it would otherwise call") {
  const std::string copy =
      write_file("libblas.so.3", read_file(system_library("blas/libblas.so.3")));
  reference_function(routines[0]);
  set("MKL_THREADING_LAYER", "SEQUENTIAL");
  latebind::open_blas(conda_path("mkl/lib/libmkl_rt.so"));
  check_provider(copy);
}
