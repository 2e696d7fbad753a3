#include "dispatch/own_library.hpp"

#include <algorithm>
#include <mutex>

#include "loader/elf_info.hpp"
#include "loader/text.hpp"

namespace latebind::detail::dispatch {

extern const ThunkBlock own_first_calls LATEBIND_IN_ASSEMBLY(own_first_calls);

namespace {

std::string text_of(const char* text) { return std::string(text != nullptr ? trim(text) : ""); }

std::string text_or(const char* text, std::string_view otherwise) {
  return text_of(text).empty() ? std::string(otherwise) : text_of(text);
}

}  // namespace

// The table is a base, so that it exists before Binding is given its address.
class OwnLibrary::OwnBinding : std::vector<Entry>, public Binding {
 public:
  explicit OwnBinding(const OwnLibrary& library)
      : vector(library.failures_), Binding(library.api_->names(), data()) {}
};

std::string OwnLibrary::find_description_error(const latebind_library& description) {
  // Members that are added later are there only if the size covers them.
  constexpr size_t least_size = offsetof(latebind_library, wheels) + sizeof(const char*);
  if (description.size < least_size) return "its size is not sizeof(latebind_library)";
  const std::string name = lowercase(text_of(description.name));
  if (name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != name.npos) {
    return concat("its name, \"", name, "\", must be letters, digits and underscores");
  }
  if (name == "log" || name.starts_with("stub_")) {
    return concat("LATEBIND_", uppercase(name), " is a setting of latebind's: choose another name");
  }
  if (text_of(description.functions).empty()) return "it lists no function";
  if (description.failures == nullptr) return "it has no table of failures";
  if (text_of(description.sonames).empty()) return "it lists no soname";
  for (const auto soname : words(description.sonames)) {
    if (!contains(soname, ".so") || contains(soname, "/") || contains(soname, ",")) {
      return concat("\"", soname, "\" is not a soname such as libibverbs.so.1");
    }
  }
  return {};
}

OwnLibrary::OwnLibrary(const latebind_library& description) : ApiSpec{} {
  const FunctionNames names = keep_names(description.functions);
  const auto* failures = static_cast<const Entry*>(description.failures);
  failures_.assign(failures, failures + names.size());
  make_slots();
  api_ = std::make_unique<Api>(Api::Definition{*this, names, slots_.data(), make_unserved});

  static constexpr loader::ProbeHooks own_hooks{.probe = probe};
  title = keep(text_of(description.name));
  name = keep(lowercase(title));
  variable = keep("LATEBIND_" + uppercase(name)).c_str();
  default_selection = "auto";
  how_to_install = keep(text_or(description.how_to_install, concat("install ", title)));
  provider_ = {.name = name,
               .sonames = keep(text_of(description.sonames)),
               .variables = keep(text_of(description.variables)),
               .wheels = keep(text_of(description.wheels))};
  providers = {&provider_, 1};
  required_symbols = keep(text_or(description.required_functions, names[0]));
  probe_hooks = &own_hooks;
  loader::keep_module_of(reinterpret_cast<void*>(failures_.front()));
}

const std::string& OwnLibrary::keep(std::string text) {
  return texts_.emplace_back(std::move(text));
}

FunctionNames OwnLibrary::keep_names(std::string_view list) {
  const auto names = words(list);
  const size_t width = std::ranges::max(names, {}, &std::string_view::size).size() + 1;
  std::string rows;
  for (const auto function : names) rows.append(function).append(width - function.size(), '\0');
  return {keep(std::move(rows)).data(), names.size(), width};
}

void OwnLibrary::make_slots() {
  static constinit ForkSafeMutex mutex;
  static constinit ThunkPool pool(own_first_calls);
  const std::lock_guard lock(mutex);
  for (size_t index = 0; index < failures_.size(); ++index) {
    // Without a thunk, the slot fails until the program next fetches the table.
    const Entry thunk = pool.add(this, index);
    slots_.push_back(thunk != nullptr ? thunk : failures_[index]);
  }
}

Entry OwnLibrary::first_call(const Closure* closures, size_t thunk) noexcept {
  const auto& library = *static_cast<const OwnLibrary*>(closures[thunk].context.load());
  const Binding* binding = library.api_->use();
  const Entry* entries = binding != nullptr ? binding->entries() : library.failures_.data();
  return entries[closures[thunk].number];
}

// Nothing is known of how to ask this library its version, so its file's name tells it.
loader::Probed OwnLibrary::probe(const loader::SharedObject& object, const loader::ElfInfo& elf,
                                 const loader::Provider&, const ApiSpec& spec) {
  auto binding = make_unserved(spec);
  binding->serve_natively(object);
  binding->version = elf.version_in_name();
  return {std::move(binding)};
}

std::unique_ptr<Binding> OwnLibrary::make_unserved(const ApiSpec& spec) {
  return std::make_unique<OwnBinding>(static_cast<const OwnLibrary&>(spec));
}

}  // namespace latebind::detail::dispatch
