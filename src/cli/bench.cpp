#include "cli/commands.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <iostream>

#include "cli/diagnosis.hpp"
#include "latebind/blas_table.h"
#include "latebind/compat/blas/cblas.h"
#include "loader/search.hpp"
#include "loader/text.hpp"

namespace latebind::detail::cli {
namespace {

// GFLOP/s of the best of at least two runs. Zero if the product is wrong.
template <class Real>
double measure(int n, auto gemm) {
  using Clock = std::chrono::steady_clock;
  const std::vector<Real> a(static_cast<size_t>(n) * n, 1);
  std::vector<Real> c(a.size());
  std::chrono::duration<double> best = std::chrono::hours(1);
  const auto deadline = Clock::now() + std::chrono::milliseconds(200);
  for (int runs = 0; runs < 2 || Clock::now() < deadline; ++runs) {
    const auto start = Clock::now();
    gemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n, 0,
         c.data(), n);
    best = std::min<decltype(best)>(best, Clock::now() - start);
  }
  const bool is_right =
      std::ranges::all_of(c, [&](Real sum) { return sum == static_cast<Real>(n); });
  return is_right ? 2e-9 * n * n * n / best.count() : 0;
}

CheckResult time_gemm(const BenchOptions& options) {
  if (options.threads > 0) latebind_blas_set_threads(options.threads);
  const double in_single = measure<float>(options.size, blas_table().cblas_sgemm);
  const double in_double = measure<double>(options.size, blas_table().cblas_dgemm);
  if (in_single == 0 || in_double == 0) return {false, "its product is wrong"};
  return {true, "", {in_single, in_double, static_cast<double>(latebind_blas_get_threads())}};
}

struct Row {
  std::string name, setting;
  double sgemm, dgemm;
  int threads;
};

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || contains("/._-+", std::string(1, c));
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  // In $'...' the shell undoes printable()'s escapes.
  std::string escaped;
  for (const char letter : text)
    escaped += letter == '\'' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  return concat("$'", printable(escaped), "'");
}

void print_table(const std::vector<Row>& rows, int size) {
  constexpr int bar_width = 20;
  std::cout << "gemm of " << size << " by " << size << " matrices, in GFLOP/s\n\n"
            << "provider             sgemm   dgemm  threads  sgemm                 LATEBIND_BLAS\n";
  for (const Row& row : rows) {
    const long filled = std::max(1L, std::lround(bar_width * row.sgemm / rows.front().sgemm));
    std::cout << std::left << std::setw(18) << row.name << std::right << std::fixed
              << std::setprecision(1) << std::setw(8) << row.sgemm << std::setw(8) << row.dgemm
              << std::setw(9) << row.threads << "  " << std::string(filled, '#')
              << std::string(bar_width + 2 - filled, ' ') << printable(row.setting) << '\n';
  }
  std::cout << "\nTo use the fastest:\n  export LATEBIND_BLAS=" << shell_word(rows.front().setting)
            << '\n';
}

}  // namespace

int run_blas_bench(const BenchOptions& options) {
  dispatch::Api& api = *apis_named({"blas"}).front().api;
  std::vector<loader::Settings> contenders;
  for (const loader::Candidate& candidate : loader::list_candidates(api.spec())) {
    contenders.emplace_back().only_candidate = candidate;
  }
  contenders.emplace_back().exact_selection = "builtin";

  std::vector<Row> rows;
  for (size_t i = 0; i < contenders.size(); ++i) {
    const auto& candidate = contenders[i].only_candidate;
    const std::string setting = candidate ? candidate->path : "builtin";
    std::cerr << '[' << i + 1 << '/' << contenders.size() << "] " << printable(setting)
              << std::flush;
    const auto timed = diagnose(
        api, contenders[i], [&] { return time_gemm(options); }, options.timeout_seconds);
    if (!timed.is_good()) {
      std::cerr << ": "
                << printable(timed.check ? timed.check->detail
                                         : timed.report.attempts.front().reason)
                << '\n';
      continue;
    }
    std::cerr << '\n';
    const std::vector<double>& figures = timed.check->figures;
    rows.push_back({concat(timed.report.provider, " ", timed.report.version), setting, figures[0],
                    figures[1], static_cast<int>(figures[2])});
  }
  if (rows.empty()) return 1;
  std::ranges::stable_sort(rows, std::greater{}, &Row::sgemm);
  print_table(rows, options.size);
  return 0;
}

}  // namespace latebind::detail::cli
