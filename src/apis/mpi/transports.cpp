#include "apis/mpi/transports.hpp"

#include <algorithm>
#include <optional>

#include "apis/mpi/abi_family.hpp"
#include "apis/mpi/components.hpp"
#include "loader/elf_info.hpp"
#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::ElfInfo;
using loader::holds_file;
using loader::join_path;
using loader::SharedObject;

// Empty if we cannot tell.
using Answer = std::optional<bool>;

// `verbs` is the library's own use of them. UCX and libfabric reach InfiniBand without it.
struct Transports {
  Answer verbs{}, ucx{}, libfabric{}, cuda{};
};

// Open MPI's.
constexpr std::string_view verbs_components = "btl_openib";
constexpr std::string_view ucx_components = "pml_ucx btl_uct";
constexpr std::string_view libfabric_components = "mtl_ofi btl_ofi";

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
// links. The MPICH family links what it uses, unless it embeds it, which the device then shows.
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

// ---- Whether those reach the machine's InfiniBand ----

// Many Ethernet cards are listed too, whether or not their network is set up for RDMA.
bool is_ethernet(const std::string& device) {
  const auto ports = loader::expand(device, "ports/*/link_layer");
  return !ports.empty() && std::ranges::all_of(ports, [](const std::string& port) {
    return loader::read_text(port).starts_with("Ethernet");
  });
}

std::vector<std::string> infiniband_devices() {
  const std::string folder = "/sys/class/infiniband";
  return loader::list_folder(
      folder, [&](std::string_view name) { return !is_ethernet(join_path(folder, name)); });
}

// UCX reaches InfiniBand through a module, which some of its builds leave out.
bool ucx_lacks_infiniband(const ElfInfo& elf) {
  if (!elf.defines("ucp_init_version")) return false;
  return std::ranges::any_of(loader::loaded_objects(), [](const loader::LoadedObject& object) {
    if (!object.link.soname.starts_with("libuct.so")) return false;
    const std::string modules = join_path(loader::parent_of(object.path), "ucx");
    return loader::is_folder(modules) && !holds_file(modules, "libuct_ib.so");
  });
}

// Each of these says why InfiniBand is out of reach, and nothing if it may be within reach.
std::string obstacle_in_build(const Transports& built, const ElfInfo& elf) {
  if (built.verbs.value_or(true) || built.libfabric.value_or(true)) return {};
  if (!built.ucx.value_or(true)) {
    return "it was built without verbs, UCX and libfabric. Install a build that has one of them";
  }
  if (!ucx_lacks_infiniband(elf)) return {};
  return "its UCX lacks the module libuct_ib.so. Install a UCX that was built with verbs";
}

std::string obstacle_in_settings(const Components& components) {
  std::vector<std::string_view> turned_off;
  for (const auto list : {verbs_components, ucx_components, libfabric_components}) {
    for (const auto component : words(list)) {
      if (!components.has(component)) continue;
      if (!components.is_turned_off(component)) return {};
      turned_off.push_back(component);
    }
  }
  if (turned_off.empty()) return {};
  return concat("its MCA parameters turn off ", join(turned_off, ", "),
                ". Turn one on, in openmpi-mca-params.conf or as with OMPI_MCA_pml=ucx");
}

// Omni-Path and True Scale adapters have libraries of their own, which Open MPI can use directly.
bool has_own_component(std::string_view device, const Components& components) {
  return (device.starts_with("hfi") && components.has("mtl_psm2")) ||
         (device.starts_with("qib") && components.has("mtl_psm"));
}

// Such an MPI runs slowly over TCP, and says nothing.
void warn_of_unused_infiniband(const Transports& built, const ElfInfo& elf,
                               const std::optional<Components>& components,
                               loader::Accepted& accepted) {
  std::vector<std::string> devices = infiniband_devices();
  if (components) {
    std::erase_if(devices, [&](auto& device) { return has_own_component(device, *components); });
  }
  if (devices.empty()) return;
  std::string obstacle = obstacle_in_build(built, elf);
  if (obstacle.empty() && components) obstacle = obstacle_in_settings(*components);
  if (obstacle.empty()) return;
  accepted.warnings.push_back(concat("this MPI cannot use the machine's InfiniBand (",
                                     join(devices, ", ", 4),
                                     "), so traffic between nodes goes over TCP: ", obstacle));
}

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
