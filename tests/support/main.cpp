// Runs each doctest case in a process of its own, because latebind binds once in a process, and
// reports in TAP. An argument picks the cases whose names contain it.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>
#include <filesystem>
#include <iostream>
#include <vector>

#include "support/sandbox.hpp"

namespace {

int started_cases = 0;

// doctest's own count is out of reach in a child that a case forks.
struct FailureCounter : doctest::IReporter {
  explicit FailureCounter(const doctest::ContextOptions&) {}
  void log_assert(const doctest::AssertData& data) override {
    if (data.m_failed) test::has_failed = true;
  }
  void log_message(const doctest::MessageData&) override {}
  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_start(const doctest::TestCaseData&) override { ++started_cases; }
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};

REGISTER_LISTENER("failure_counter", 1, FailureCounter);

void clear_environment() {
  std::vector<std::string> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    for (const char* start : {"PATH=", "HOME=", "TEST_", "OPENBLAS_", "QEMU_"}) {
      if (std::string_view(*entry).starts_with(start)) kept.emplace_back(*entry);
    }
  }
  clearenv();
  for (const std::string& entry : kept) {
    test::set(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  }
  test::set("NCCL_SOCKET_IFNAME", "lo");
}

int run_case(int number) {
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    alarm(test::time_limit_seconds);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    clear_environment();
    doctest::Context context;
    context.setOption("first", number);
    context.setOption("last", number);
    context.setOption("minimal", true);
    std::exit(context.run() == 0 && started_cases == 1 ? 0 : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace

// Intel's OpenMP, which MKL loads, leaks.
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" const char* __lsan_default_suppressions() { return "leak:libiomp5.so"; }
extern "C" const char* __lsan_default_options() { return "print_suppressions=0"; }
// NOLINTEND(bugprone-reserved-identifier)

int main(int argc, char** argv) {
  int number = 0;
  int count = 0;
  bool has_any_failed = false;
  for (const auto& test_case : doctest::detail::getRegisteredTests()) {
    ++number;
    if (argc > 1 && !test::contains(test_case.m_name, argv[1])) continue;
    test::scratch = std::filesystem::temp_directory_path() / "latebind-test-XXXXXX";
    if (mkdtemp(test::scratch.data()) == nullptr) return 1;
    const int status = run_case(number);
    const std::string skip_reason = test::read_file(test::scratch + "/skipped");
    std::filesystem::remove_all(test::scratch);

    has_any_failed |= status != 0;
    std::cout << (status == 0 ? "ok " : "not ok ") << ++count << " - " << test_case.m_name;
    if (status == 0 && !skip_reason.empty()) std::cout << " # SKIP " << skip_reason;
    std::cout << '\n';
  }
  std::cout << "1.." << count << '\n';
  return has_any_failed ? 1 : 0;
}
