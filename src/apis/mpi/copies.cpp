#include "apis/mpi/copies.hpp"

#include <link.h>
#include <algorithm>
#include <cstring>

#include "loader/shared_object.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {

// Copies of different releases read these two structures from each other: only add to their ends.
struct SharedMpi {
  Identity identity;
  const char* summary;
  const dispatch::Entry* entries;
  size_t entry_count;
  bool (*serves)(size_t index);
};

struct Copy {
  std::atomic<bool> is_owner;
  // Both are null until the copy meets its first MPI. `bind` returns null if it ends up with none.
  std::atomic<const SharedMpi* (*)()> bind;
  std::atomic<void (*)(dispatch::Entry)> redirect;
  // Made while it had no MPI, and not freed. Only its own built-in MPI can use them.
  std::atomic<int> early_info_objects;
};

extern "C" {
[[gnu::used, gnu::visibility("hidden")]] constinit Copy latebind_mpi_copy{};
}

// A copy exports no symbol, so it is found by an ELF note that holds the distance to its Copy.
asm(R"(
  .pushsection .note.latebind.mpi, "a", %note
  .balign 4
  .long 12, 4, 1
  .asciz "LatebindMPI"
  .long latebind_mpi_copy - .
  .popsection
)");

namespace {

struct Note {
  ElfW(Nhdr) header;
  char name[12];
  int32_t distance;
};
constexpr Note own_note{{sizeof(Note::name), sizeof(Note::distance), 1}, "LatebindMPI", 0};

constinit std::atomic<bool> is_private = false;
constinit CopyOnWrite<SharedMpi> shared;

// NOLINTBEGIN(performance-no-int-to-ptr): the dynamic linker gives addresses as numbers.
Copy* copy_in(const dl_phdr_info& module) {
  for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const auto aligned = [mask = uintptr_t{segment.p_align == 8 ? 7U : 3U}](uintptr_t address) {
      return (address + mask) & ~mask;
    };
    const uintptr_t start = module.dlpi_addr + segment.p_vaddr;
    for (uintptr_t at = start; at + sizeof(Note) <= start + segment.p_memsz;) {
      const auto* note = reinterpret_cast<const Note*>(at);
      if (std::memcmp(note, &own_note, offsetof(Note, distance)) == 0) {
        return reinterpret_cast<Copy*>(at + offsetof(Note, distance) + note->distance);
      }
      at = aligned(aligned(at + sizeof(note->header) + note->header.n_namesz) +
                   note->header.n_descsz);
    }
  }
  return nullptr;
}
// NOLINTEND(performance-no-int-to-ptr)

// `visit` runs under the dynamic linker's lock, and stops the walk by returning true.
template <class Visit>
void visit_modules(Visit visit) {
  const auto call = [](dl_phdr_info* module, size_t, void* function) -> int {
    return (*static_cast<Visit*>(function))(*module);
  };
  dl_iterate_phdr(call, &visit);
}

template <class Predicate>
Copy* find_copy(Predicate is_sought) {
  Copy* found = nullptr;
  visit_modules([&](const dl_phdr_info& module) {
    Copy* copy = copy_in(module);
    if (copy != nullptr && is_sought(*copy)) found = copy;
    return found != nullptr;
  });
  return found;
}

Copy* find_owner() {
  return find_copy([](const Copy& copy) { return copy.is_owner.load(); });
}

// The owner, which is this copy if there was none. The outer walk only holds the dynamic linker's
// recursive lock, the one lock that all copies share.
Copy& elect_owner() {
  Copy* owner = &latebind_mpi_copy;
  visit_modules([&](const dl_phdr_info&) {
    if (Copy* elected = find_owner()) owner = elected;
    owner->is_owner = true;
    return true;
  });
  return *owner;
}

// The owner's search may still be running in another thread, and this one then searches too.
const SharedMpi* bind_for_other_copy() noexcept try {
  const dispatch::Binding* binding = api.bind(dispatch::Purpose::call);
  if (binding == nullptr || !binding->report().usable) return nullptr;
  return &shared.set({.identity = current_binding().identity,
                      .summary = binding->c_report().summary,
                      .entries = binding->entries(),
                      .entry_count = std::size(function_names),
                      .serves = [](size_t index) { return api.current().serves(index); }});
} catch (const std::bad_alloc&) {
  log_and_abort("there is no memory to share MPI between two copies of latebind");
}

void redirect_this_copy(dispatch::Entry function) noexcept {
  const dispatch::Binding* binding = api.use();
  if (binding == nullptr || !binding->report().usable) return;
  for (size_t index = 0; index < std::size(function_names); ++index) {
    const std::string_view name = function_names[index];
    if (name == "MPI_Initialized" || name == "MPI_Finalized" || name == "MPI_Abort" ||
        name.ends_with("_version") || name.starts_with("MPI_Error_")) {
      continue;
    }
    binding->redirect(index, function);
    __atomic_store_n(reinterpret_cast<dispatch::Entry*>(&slots) + index, function,
                     __ATOMIC_RELEASE);
  }
}

loader::Expected<std::unique_ptr<Binding>> share_mpi_of(const Copy& owner, const SharedMpi& mpi,
                                                        Identity identity) {
  const std::string module = loader::file_holding(&owner);
  if (mpi.identity != identity) {
    return loader::Rejection{
        loader::Result::wrong_abi,
        concat("the copy of latebind in ", module, " already has another MPI (", mpi.summary,
               "), and handles cannot pass between two"),
        "give every copy of latebind in the process the same MPI selection"};
  }
  auto binding = std::make_unique<Binding>();
  for (size_t index = 0; index < std::min(mpi.entry_count, std::size(function_names)); ++index) {
    const dispatch::Entry function = __atomic_load_n(&mpi.entries[index], __ATOMIC_ACQUIRE);
    if (mpi.serves(index)) binding->serve(index, function);
  }
  binding->notes.push_back(concat("its calls go through the copy of latebind in ", module));
  return binding;
}

// This copy is already the owner, so add_early_info_object either is seen here or sees it.
loader::Expected<std::unique_ptr<Binding>> bind_as_owner(Identity identity) {
  const Copy* maker = find_copy([&](const Copy& copy) {
    return copy.early_info_objects > 0 && (identity != nullptr || &copy != &latebind_mpi_copy);
  });
  if (maker == nullptr) return std::unique_ptr<Binding>();
  return loader::Rejection{
      loader::Result::wrong_abi,
      concat("it could not use an info object that latebind, in ", loader::file_holding(maker),
             ", made while it had no MPI"),
      "call MPI_Info_free on such objects first, or select the MPI before making any"};
}

}  // namespace

loader::Expected<std::unique_ptr<Binding>> join_owner(Identity identity) {
  if (is_private) return std::unique_ptr<Binding>();
  latebind_mpi_copy.bind = bind_for_other_copy;
  latebind_mpi_copy.redirect = redirect_this_copy;
  for (;;) {
    Copy& owner = elect_owner();
    if (&owner == &latebind_mpi_copy) return bind_as_owner(identity);
    if (const SharedMpi* mpi = owner.bind.load()()) return share_mpi_of(owner, *mpi, identity);
    // Its own requirements rejected every MPI that it met.
    owner.is_owner = false;
  }
}

bool add_early_info_object() {
  ++latebind_mpi_copy.early_info_objects;
  const Copy* owner = is_private ? nullptr : find_owner();
  if (owner == nullptr || owner->bind.load()() == nullptr) return true;
  remove_early_info_object();
  return false;
}

void remove_early_info_object() { --latebind_mpi_copy.early_info_objects; }

void redirect_all_copies(dispatch::Entry function) noexcept {
  // One at a time and outside the walk, since a copy may have to finish its search first.
  for (;;) {
    void (*redirect)(dispatch::Entry) = nullptr;
    visit_modules([&](const dl_phdr_info& module) {
      if (Copy* copy = copy_in(module)) redirect = copy->redirect.exchange(nullptr);
      return redirect != nullptr;
    });
    if (redirect == nullptr) break;
    redirect(function);
  }
}

void keep_copy_private() { is_private = true; }

}  // namespace latebind::detail::mpi
