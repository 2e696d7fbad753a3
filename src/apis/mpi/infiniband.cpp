#include "apis/mpi/infiniband.hpp"

#include <algorithm>

#include "loader/elf_info.hpp"
#include "loader/paths.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {

namespace {

using loader::ElfInfo;
using loader::holds_file;
using loader::join_path;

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

}  // namespace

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

}  // namespace latebind::detail::mpi
