#include "apis/mpi/transports.hpp"

#include <algorithm>
#include <optional>

#include "apis/mpi/abi_family.hpp"
#include "apis/mpi/infiniband.hpp"
#include "loader/elf_info.hpp"
#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::ElfInfo;
using loader::holds_file;
using loader::join_path;
using loader::SharedObject;

Transports of_open_mpi(const SharedObject& object, const Components& components) {
  const auto has_any = [&](std::string_view names) -> Answer {
    if (components.has_any(names)) return true;
    return components.are_known() ? Answer(false) : std::nullopt;
  };
  const auto* cuda = static_cast<const bool*>(object.symbol("opal_built_with_cuda_support"));
  return {has_any(verbs_components), has_any(ucx_components), has_any(libfabric_components),
          cuda != nullptr ? Answer(*cuda) : std::nullopt};
}

// It always opens libfabric, and ships that library's plugins. It opens CUDA only on request.
Transports of_intel(const SharedObject& object) {
  const std::string origin = object.origin();
  for (const auto place : words("../opt/mpi/libfabric/lib/prov ../../libfabric/lib/prov .")) {
    const std::string folder = join_path(origin, place);
    if (!holds_file(folder, "libtcp-fi.so")) continue;
    return {holds_file(folder, "libverbs-"), holds_file(folder, "libmlx-fi.so"), true};
  }
  return {.libfabric = true};
}

// "ch4:ucx ofi" of the version string's line "MPICH Device: ch4:ucx ofi"; empty if it has none.
std::string device_of(std::string_view banner) {
  for (const auto line : split(banner, '\n')) {
    const size_t colon = line.find(':');
    if (colon != std::string_view::npos && trim(line.substr(0, colon)).ends_with("Device")) {
      return std::string(trim(line.substr(colon + 1)));
    }
  }
  return {};
}

// A configure option may have had no effect, so this goes by the device and by what the file itself
// links. MPICH and its kin link what they use, unless they embed it, which the device then shows.
Transports of_others(std::string_view banner, const ElfInfo& elf) {
  const std::string device = device_of(banner);
  const bool is_known = !device.empty() && !elf.path().empty();
  const auto answer = [&](bool is_found) {
    return is_found || is_known ? Answer(is_found) : Answer();
  };
  // A bare "ch4" took the default network, which may be an embedded one.
  const bool names_network = contains(device, ":") && !device.ends_with(':');
  const auto network = [&](std::string_view name, std::string_view library) -> Answer {
    if (contains(device, name) || elf.needs(library)) return true;
    return names_network ? answer(false) : Answer();
  };
  return {network("mrail", "libibverbs.so"), network("ucx", "libucp.so"),
          network("ofi", "libfabric.so"),
          answer(elf.needs("libcudart.so") || elf.needs("libcuda.so"))};
}

const char* text_of(Answer answer) { return !answer ? "cannot tell" : *answer ? "yes" : "no"; }

}  // namespace

void describe_transports(const SharedObject& object, const ElfInfo& elf, std::string_view banner,
                         loader::Accepted& accepted) {
  std::optional<Components> components;
  if (elf.defines("opal_init")) components.emplace(elf);
  const Transports built = components      ? of_open_mpi(object, *components)
                           : is_intel(elf) ? of_intel(object)
                                           : of_others(banner, elf);
  accepted.details.insert(accepted.details.end(), {{"verbs", text_of(built.verbs)},
                                                   {"ucx", text_of(built.ucx)},
                                                   {"libfabric", text_of(built.libfabric)},
                                                   {"cuda", text_of(built.cuda)}});
  warn_of_unused_infiniband(built, elf, components, accepted);
}

}  // namespace latebind::detail::mpi
