#include "cli/diagnosis.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/child.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attempt, path, source, result, reason, fix)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Detail, name, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, path, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, status, usable, provider, version, path, source,
                                   selection, selection_source, attempts, places, notes, details,
                                   deserves_warning)

}  // namespace latebind::detail::loader

namespace latebind::detail::dispatch {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckResult, passed, detail, figures)

}  // namespace latebind::detail::dispatch

namespace latebind::detail::cli {
namespace {

using nlohmann::json;

// MessagePack, because file names need not be UTF-8.
void send(const char* key, const json& value) {
  std::string bytes;
  json::to_msgpack({{key, value}}, bytes);
  send_to_parent(bytes);
}

// The latest value sent for each key.
json receive(const std::string& bytes) {
  json latest = json::object();
  for (std::istringstream stream(bytes); stream.peek() != EOF;) {
    latest.update(json::from_msgpack(stream, false));
  }
  return latest;
}

void work(dispatch::Api& api, const loader::Settings& given,
          const std::function<CheckResult()>& check) {
  api.configure([&](loader::Settings& settings) {
    settings = given;
    settings.before_trial = [](const loader::Candidate& candidate) {
      send("trying", loader::Place{candidate.path, candidate.source});
    };
  });
  const dispatch::Binding* binding = api.bind(dispatch::Purpose::call);
  if (binding == nullptr) throw std::bad_alloc();
  send("report", binding->report());
  if (!check || !binding->report().usable) return;
  set_log_callback([](latebind_log_level, const char*, void*) {},
                   nullptr);  // The report is enough.
  send("check", check());
}

}  // namespace

Diagnosis diagnose(dispatch::Api& api, const loader::Settings& settings,
                   const std::function<CheckResult()>& check, int timeout_seconds) {
  const auto [output, failure] = run_in_child([&] { work(api, settings, check); }, timeout_seconds);
  const json sent = receive(output);
  const loader::ApiSpec& spec = api.spec();

  Diagnosis diagnosis{{.title = spec.title}, {}};
  if (!sent.contains("report")) {
    const auto culprit = sent.value("trying", loader::Place{"the search", "latebind doctor"});
    diagnosis.report.add(
        culprit.path, culprit.source,
        {loader::Result::load_failed, concat("while loading, it ", failure),
         concat("a program would fare the same: remove it, or choose another in ", spec.variable)});
    return diagnosis;
  }
  sent["report"].get_to(diagnosis.report);
  if (sent.contains("check")) diagnosis.check = sent["check"].get<CheckResult>();
  if (!failure.empty()) diagnosis.check = {false, concat("the computation ", failure)};
  return diagnosis;
}

}  // namespace latebind::detail::cli
