#include "cli/doctor.hpp"

#include <unistd.h>
#include <iostream>
#include <nlohmann/json.hpp>

#include "cli/apis.hpp"
#include "cli/prefix.hpp"
#include "loader/install.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::cli {
namespace {

using Json = nlohmann::ordered_json;
using loader::Report;

Json to_json(const Report& report) {
  Json attempts = Json::array();
  for (const loader::Attempt& attempt : report.attempts) {
    attempts.push_back({{"path", attempt.path},
                        {"source", attempt.source},
                        {"result", name_of(attempt.result)},
                        {"reason", attempt.reason},
                        {"fix", attempt.fix}});
  }
  Json places = Json::array();
  for (const auto& [path, source] : report.places) {
    places.push_back({{"path", path}, {"source", source}});
  }
  return {{"status", name_of(report.status)},
          {"usable", report.usable},
          {"provider", report.provider},
          {"path", report.path},
          {"version", report.version},
          {"source", report.source},
          {"selection", report.selection},
          {"attempts", attempts},
          {"notes", report.notes},
          {"places", places}};
}

std::string coloured(const std::string& text, const Report& report) {
  const bool wants_colour = isatty(STDOUT_FILENO) != 0 && loader::environment("NO_COLOR").empty() &&
                            loader::environment("TERM") != "dumb";
  const char* colour = !report.usable ? "31" : report.is_second_choice ? "33" : "32";
  return wants_colour ? concat("\033[1;", colour, "m", text, "\033[0m") : text;
}

void print(const Report& report, bool verbose) {
  std::cout << coloured(summary(report), report) << details(report) << '\n';
  if (!verbose) return;
  std::cout << printable(
                   concat("  selection: ", report.selection, " (", report.selection_source, ")"))
            << "\n  looked in:\n";
  for (const auto& [path, source] : report.places) {
    std::cout << printable(concat("    ", path, " (", source, ")")) << '\n';
  }
}

}  // namespace

int run_doctor(const DoctorOptions& options) {
  loader::set_stub_folder(prefix_of("stubs"));
  warn_of_bad_log_setting();
  Json all = Json::object();
  bool is_all_usable = true;
  for (dispatch::Api* api : apis_named(options.apis)) {
    const dispatch::Binding* binding = api->bind();
    if (binding == nullptr) throw std::bad_alloc();
    const Report& report = binding->report();
    is_all_usable &= report.usable;
    all[std::string(api->catalog().name)] = to_json(report);
    if (!options.json) print(report, options.verbose);
  }
  if (options.json) std::cout << all.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
  return is_all_usable ? 0 : 1;
}

}  // namespace latebind::detail::cli
