#include "loader/trial.hpp"

#include <algorithm>

#include "loader/contents.hpp"
#include "loader/own_loads.hpp"
#include "loader/paths.hpp"
#include "loader/rehearsal.hpp"
#include "loader/rival.hpp"
#include "loader/stubs.hpp"
#include "loader/text.hpp"

namespace latebind::detail::loader {
namespace {

Rejection leads_back() {
  return {Result::self, "it is latebind itself, or forwards its calls to latebind",
          "name the real library instead"};
}

// Marks a candidate while this thread probes it. Meeting it again means that the probe's calls
// came back to latebind, by a route that its ELF data did not show.
class Probing {
 public:
  explicit Probing(const SharedObject& object) : object_(object), outer_(innermost) {
    innermost = this;
  }
  Probing(const Probing&) = delete;
  Probing& operator=(const Probing&) = delete;
  ~Probing() { innermost = outer_; }

  [[nodiscard]] bool is_reentered() {
    for (Probing* outer = outer_; outer != nullptr; outer = outer->outer_) {
      if (outer->object_ == object_) outer->is_reentered_ = is_reentered_ = true;
    }
    return is_reentered_;
  }

 private:
  static inline thread_local Probing* innermost = nullptr;

  const SharedObject& object_;
  Probing* outer_;
  bool is_reentered_ = false;
};

Objection check_folder(const Candidate& candidate) {
  if (candidate.is_named || candidate.is_loaded) return std::nullopt;
  if (file_name(parent_of(candidate.path)) != "stubs") return std::nullopt;
  return Rejection{Result::link_stub, "it is in a folder of link-time stubs, which compute nothing",
                   "take that folder off the search path"};
}

template <class Names>
Objection check_missing(const Names& names, const auto& is_present, std::string_view fix) {
  std::vector<std::string_view> missing;
  for (const auto& name : names) {
    if (!is_present(name)) missing.emplace_back(name);
  }
  if (missing.empty()) return std::nullopt;
  return Rejection{Result::missing_symbol, concat("it lacks ", join(missing, ", ", 4)),
                   std::string(fix)};
}

// By what it exports; a distribution gives one soname to many providers.
const Provider& identify(const Contents& contents, const Catalog& catalog) {
  static constexpr Provider stub{.name = "stub", .sonames = ""};
  if (contents.is_stub()) return stub;
  const Provider* unmarked = nullptr;
  for (const Provider& provider : catalog.providers) {
    const auto is_defined = [&](auto marker) { return contents.defines(marker); };
    const auto is_kin = [&](auto start) {
      return contents.soname().starts_with(start) || contents.needs(start);
    };
    if (std::ranges::any_of(words(provider.markers), is_defined) ||
        std::ranges::any_of(words(provider.family), is_kin)) {
      return provider;
    }
    if (!provider.markers.empty() || !provider.family.empty()) continue;
    if (unmarked == nullptr || is_among(contents.soname(), provider.sonames)) unmarked = &provider;
  }
  return unmarked != nullptr ? *unmarked : catalog.providers.back();
}

Checked<const Provider*> screen(const Contents& contents, const Demands& demands) {
  const Catalog& catalog = demands.catalog;
  const auto required = words(catalog.required_symbols);
  if (contents.leads_to_latebind()) return leads_back();
  const auto is_defined = [&](std::string_view symbol) { return contents.defines(symbol); };
  const std::string fix = concat("use a complete ", catalog.title, " library");
  if (auto objection = check_missing(required, is_defined, fix)) return *objection;

  const Provider& provider = identify(contents, catalog);
  if (demands.provider != nullptr && demands.provider != &provider) {
    return Rejection{Result::other_provider,
                     concat("it is ", provider.name, ", not ", demands.provider->name),
                     concat("add ", provider.name, " to the selection to accept it")};
  }
  if (catalog.examiner->screen != nullptr) {
    if (auto objection = catalog.examiner->screen(contents, provider, demands.settings)) {
      return *objection;
    }
  }
  return &provider;
}

Probed probe(const SharedObject& object, const Contents& contents, const Provider& provider,
             const Demands& demands) {
  const latebind_stub* stub = contents.is_stub() ? control_of(object) : nullptr;
  if (const char* complaint = stub != nullptr ? stub->complaint() : nullptr) {
    return Rejection{Result::bad_selection, complaint, "correct that setting"};
  }
  // A stub's rules and record are about the program's calls.
  if (stub != nullptr) stub->set_probing(1);
  const std::shared_ptr<void> at_the_end(nullptr, [&](void*) {
    if (stub != nullptr) stub->set_probing(0);
  });
  const Examiner& examiner = *demands.catalog.examiner;
  const bool may_preview = demands.settings.is_question && examiner.preview != nullptr;
  auto preview = may_preview ? examiner.preview(object, contents) : std::nullopt;
  auto probed =
      preview ? std::move(*preview) : examiner.probe(object, contents, provider, demands.catalog);
  if (!probed) return probed;
  if (auto objection = check_requirements(**probed, demands.settings)) return *objection;
  return probed;
}

Objection check_load_was_finished(const Contents& contents) {
  const auto is_used = [&](const SharedObject& object) { return contents.uses(object); };
  if (std::ranges::none_of(half_loaded_objects(), is_used)) return std::nullopt;
  return Rejection{Result::load_failed, "this process was forked while another thread loaded it",
                   "call latebind_load before the program forks"};
}

Checked<SharedObject> open(const std::string& path, const std::string& companion) {
  if (companion.empty()) return SharedObject::load(path);
  auto first = SharedObject::load(companion);
  if (first) return SharedObject::load(path);
  first.rejection().reason.insert(0, concat("it needs ", companion, ", and "));
  return first;
}

Checked<Loaded> load(const Candidate& candidate, const Demands& demands, Host& host,
                     std::vector<std::string>& opened);

Objection check_in_a_copy(const Candidate& candidate, const Contents& contents,
                          const Provider* provider, const Demands& demands, Host& host) {
  const auto may_end_process = demands.catalog.examiner->may_end_process;
  // A file with a dependency that was not found has no provider yet.
  const Provider& known = provider != nullptr ? *provider : identify(contents, demands.catalog);
  if (demands.is_rehearsal || may_end_process == nullptr || !may_end_process(contents, known)) {
    return std::nullopt;
  }
  auto objection = rehearse([&] {
    const Settings for_a_call;
    std::vector<std::string> opened;
    auto loaded = load(candidate, {demands.catalog, for_a_call, nullptr, true}, host, opened);
    if (loaded) loaded->object.keep_forever();
  });
  // Another thread may have loaded it meanwhile.
  return objection && may_end_process(contents, known) ? objection : std::nullopt;
}

Checked<Loaded> load(const Candidate& candidate, const Demands& demands, Host& host,
                     std::vector<std::string>& opened) {
  if (auto objection = check_folder(candidate)) return *objection;
  Checked<Contents> contents =
      candidate.is_loaded ? Contents::of_loaded(candidate.path)
                          : Contents::inspect(candidate.path, host, demands.catalog.companion);
  if (!contents) return contents.rejection();
  auto provider = screen(*contents, demands);
  if (!provider && contents->is_complete()) return provider.rejection();

  const auto foresee = demands.catalog.examiner->foresee;
  if (provider && foresee != nullptr && demands.settings.avoids_slow_loads) {
    auto foreseen = foresee(*contents);
    if (!foreseen) return foreseen.rejection();
    return Loaded{{}, *provider, std::move(*foreseen)};
  }

  if (auto objection = check_load_was_finished(*contents)) return *objection;
  if (auto objection =
          check_in_a_copy(candidate, *contents, provider ? *provider : nullptr, demands, host))
    return *objection;
  std::optional<OwnLoad> own_load;
  if (!candidate.is_loaded) own_load.emplace(contents->new_files());
  auto object = open(candidate.path, contents->companion());
  if (!object) return object.rejection();
  if (!candidate.is_loaded) opened = contents->new_files();
  if (!contents->is_complete()) {
    contents->complete_with_loaded(candidate.path);
    provider = screen(*contents, demands);
    if (!provider) return provider.rejection();
  }

  Probing probing(*object);
  if (probing.is_reentered()) return leads_back();
  auto accepted = probe(*object, *contents, **provider, demands);
  if (probing.is_reentered()) return leads_back();
  if (!accepted) return accepted.rejection();
  // A stub never calls its own exports.
  if (!contents->is_stub()) {
    if (auto objection = check_rival(*object, candidate, demands.catalog, **accepted)) {
      return *objection;
    }
  }
  return Loaded{std::move(*object), *provider, std::move(*accepted)};
}

}  // namespace

Objection check_version(std::string_view version, std::string_view minimum) {
  if (!is_older(version, minimum)) return std::nullopt;
  const std::string found =
      version.empty() ? "it does not tell its version" : concat("it is version ", version);
  return Rejection{Result::too_old, concat(found, ", and ", minimum, " or later is needed"),
                   concat("install version ", minimum, " or later")};
}

Objection check_requirements(const Accepted& accepted, const Settings& settings) {
  if (auto objection = check_version(accepted.version, settings.minimum_version)) return objection;
  const auto is_served = [&](std::string_view function) { return accepted.serves(function); };
  return check_missing(settings.required_functions, is_served,
                       "the application requires that: install a newer release");
}

Checked<Loaded> try_candidate(const Candidate& candidate, const Demands& demands, Host& host) {
  std::vector<std::string> opened;
  auto loaded = load(candidate, demands, host, opened);
  if (loaded) return loaded;
  std::erase_if(opened, [](const std::string& file) { return !SharedObject::if_loaded(file); });
  if (!opened.empty()) {
    loaded.rejection().reason +=
        concat("; it was closed, but this stayed resident: ", join(opened, ", ", 4));
  }
  return loaded;
}

}  // namespace latebind::detail::loader
