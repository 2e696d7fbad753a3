// Open MPI's plugins, which a build either links in or installs as files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loader/elf_info.hpp"

namespace latebind::detail::mpi {

// A component is named by its framework and itself, as in "btl_openib".
class Components {
 public:
  explicit Components(const loader::ElfInfo& elf);

  [[nodiscard]] bool has(std::string_view component) const;
  // `components` is separated by spaces.
  [[nodiscard]] bool has_any(std::string_view components) const;

  // If not, they are installed where we do not look, and one's absence proves nothing.
  [[nodiscard]] bool are_known() const { return has("pml_ob1"); }

  // Whether the environment or a parameter file keeps Open MPI from using it.
  [[nodiscard]] bool is_turned_off(std::string_view component) const;

 private:
  [[nodiscard]] std::string parameter(std::string_view name) const;

  const loader::ElfInfo& elf_;
  std::string library_folder_;
  std::vector<std::string> folders_;
};

}  // namespace latebind::detail::mpi
