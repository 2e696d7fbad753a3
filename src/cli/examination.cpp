#include "cli/examination.hpp"

#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/child.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Attempt, path, source, result, reason, fix)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, path, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, status, usable, provider, version, path, source,
                                   selection, selection_source, attempts, places, notes,
                                   is_second_choice)

}  // namespace latebind::detail::loader

namespace latebind::detail::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckResult, passed, detail)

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

void work(const KnownApi& known, bool wants_check, const std::optional<loader::Candidate>& only) {
  known.api->configure([&](loader::Settings& settings) {
    settings.only_candidate = only;
    settings.before_trial = [](const loader::Candidate& candidate) {
      send("trying", loader::Place{candidate.path, candidate.source});
    };
  });
  const dispatch::Binding* binding = known.api->bind();
  if (binding == nullptr) throw std::bad_alloc();
  send("report", binding->report());
  if (!wants_check || !binding->report().usable) return;
  set_log_callback([](latebind_log_level, const char*, void*) {},
                   nullptr);  // The report is enough.
  send("check", known.check());
}

}  // namespace

Examination examine(const KnownApi& known, const DoctorOptions& options,
                    const std::optional<loader::Candidate>& only_candidate) {
  const auto [output, mishap] =
      run_in_child([&] { work(known, options.check, only_candidate); }, options.timeout_seconds);
  const json sent = receive(output);
  const loader::Catalog& catalog = known.api->catalog();

  Examination examination{{.title = catalog.title}, {}};
  if (!sent.contains("report")) {
    const auto culprit = sent.value("trying", loader::Place{"the search", "latebind doctor"});
    examination.report.add(
        culprit.path, culprit.source,
        {loader::Result::load_failed, concat("while loading, it ", mishap),
         concat("a program would fare the same: remove it, or choose another in ",
                catalog.variable)});
    return examination;
  }
  sent["report"].get_to(examination.report);
  if (sent.contains("check")) examination.check = sent["check"].get<CheckResult>();
  if (!mishap.empty()) examination.check = {false, concat("the computation ", mishap)};
  return examination;
}

}  // namespace latebind::detail::cli
