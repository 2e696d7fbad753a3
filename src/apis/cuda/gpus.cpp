#include "apis/cuda/gpus.hpp"

#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "loader/paths.hpp"
#include "loader/process.hpp"
#include "loader/text.hpp"

namespace latebind::detail::cuda {
namespace {

using loader::Rejection;

Rejection no_gpu(std::string_view cause, std::string_view fix) {
  return {loader::Result::no_driver, concat("there is no GPU (", cause, ")"), std::string(fix)};
}

bool is_any(std::string_view) { return true; }

// The driver reads the list up to its first invalid entry. These are the usual ways to write one.
loader::Problem find_hidden_devices() {
  const char* list = secure_getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return std::nullopt;
  const std::string_view all = list;
  const std::string first = lowercase(trim(all.substr(0, all.find(','))));
  const bool hides_all = trim(all).empty() || parse_number(first).value_or(0) < 0 ||
                         is_among(first, "none nodevfiles");
  if (!hides_all) return std::nullopt;
  return no_gpu(concat("CUDA_VISIBLE_DEVICES is \"", all.substr(0, 64), "\", which hides them all"),
                "unset CUDA_VISIBLE_DEVICES, or name a GPU in it");
}

// WSL's, then Tegra's before and from JetPack 5. They tell nothing of the GPU behind them.
bool is_other_platforms_device(std::string_view name) {
  return name == "dxg" || name == "nvhost-ctrl-gpu" || name == "nvgpu";
}

// nvidia0, but not nvidiactl or nvidia-uvm, which a container has even if it was given no GPU.
bool is_gpu_device(std::string_view name) {
  constexpr std::string_view stem = "nvidia";
  return name.starts_with(stem) && parse_number(name.substr(stem.size())).value_or(-1) >= 0;
}

// 0 if it cannot be read.
unsigned long pci_number(const std::string& address, std::string_view name) {
  const std::string path = concat("/sys/bus/pci/devices/", address, "/", name);
  return std::strtoul(loader::read_text(path).c_str(), nullptr, 16);
}

// Those that the kernel module drives, or else those on the bus. Null if neither can be listed.
std::optional<std::vector<std::string>> pci_addresses() {
  auto addresses = loader::list_folder("/proc/driver/nvidia/gpus", is_any);
  if (!addresses.empty()) return addresses;
  addresses = loader::list_folder("/sys/bus/pci/devices", is_any);
  if (errno != 0 && errno != ENOENT) return std::nullopt;
  std::erase_if(addresses, [](const std::string& address) {
    constexpr unsigned nvidia = 0x10de;
    constexpr unsigned display_controller = 3;
    return pci_number(address, "vendor") != nvidia ||
           pci_number(address, "class") >> 16 != display_controller;
  });
  return addresses;
}

// NVIDIA's device ids rise with the architecture: Volta's end at 0x1df6, Turing's start at 0x1e02.
bool is_before_turing(const std::string& address) {
  const unsigned long id = pci_number(address, "device");
  return id != 0 && id < 0x1e00;
}

// cuInit loads the kernel module and makes or repairs the device files, as root or through a setuid
// program. Container runtimes turn that off.
bool can_driver_make_device_files() {
  return !contains(loader::read_text("/proc/driver/nvidia/params"), "ModifyDeviceFiles: 0") &&
         (geteuid() == 0 || access("/usr/bin/nvidia-modprobe", X_OK) == 0);
}

// Opening a device file would start its GPU. access() gives the same verdict: EPERM from a control
// group, as Slurm's jobs have, and EACCES from the file's mode.
loader::Problem find_device_file_problem(const std::vector<std::string>& names, bool may_have_gpu) {
  size_t forbidden = 0;
  for (const std::string& name : names) {
    if (access(concat("/dev/", name).c_str(), R_OK | W_OK) == 0) return std::nullopt;
    if (errno != EPERM && errno != EACCES && errno != ENOENT) return std::nullopt;
    forbidden += errno == EPERM ? 1 : 0;
  }
  const bool is_confined = forbidden > 0 && forbidden == names.size();
  if (!is_confined && may_have_gpu && can_driver_make_device_files()) return std::nullopt;
  if (names.empty()) {
    return no_gpu("/dev has no nvidia0 or other device file of a GPU",
                  "run on a machine with an NVIDIA GPU (in a container, pass the GPU in)");
  }
  return no_gpu(concat("this process may not open /dev/", join(names, ", /dev/", 4)),
                "ask the scheduler for a GPU, or give this user access to the device files");
}

}  // namespace

std::optional<Gpus> ask_driver(const Table& driver) {
  constexpr int attribute_major = 75;
  constexpr int attribute_minor = 76;
  int count = 0;
  if (driver.cuDeviceGetCount(&count) != success) return std::nullopt;
  if (count == 0) return Gpus{no_gpu("the driver counts none", "check with nvidia-smi")};
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int device = 0;
    int major = 0;
    int minor = 0;
    if (driver.cuDeviceGet(&device, ordinal) != success ||
        driver.cuDeviceGetAttribute(&major, attribute_major, device) != success ||
        driver.cuDeviceGetAttribute(&minor, attribute_minor, device) != success ||
        10 * major + minor >= 75) {
      return Gpus{};
    }
  }
  return Gpus{.are_before_turing = true};
}

Gpus inspect_machine() {
  if (auto problem = find_hidden_devices()) return {problem};
  const auto names = loader::list_folder("/dev", [](std::string_view name) {
    return is_gpu_device(name) || is_other_platforms_device(name);
  });
  if (errno != 0 && errno != ENOENT) return {};
  if (std::ranges::any_of(names, is_other_platforms_device)) return {};
  // Real and effective user differ in a setuid program, so access() would answer for the wrong one.
  if (loader::is_privileged() && !names.empty()) return {};
  const auto addresses = pci_addresses();
  const bool is_on_bus = addresses && !addresses->empty();
  if (auto problem = find_device_file_problem(names, is_on_bus || !addresses || !names.empty())) {
    return {problem};
  }
  return {.are_before_turing = is_on_bus && std::ranges::all_of(*addresses, is_before_turing)};
}

}  // namespace latebind::detail::cuda
