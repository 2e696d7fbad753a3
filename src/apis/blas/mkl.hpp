// libmkl_rt loads the rest of MKL at its first call. That call fixes the interface layer and the
// threading layer for the whole process, and ends the process if a part is missing.
#pragma once

#include <optional>
#include <string>

#include "loader/elf_info.hpp"

namespace latebind::detail::blas {

class Mkl {
 public:
  // The libmkl_rt that `object` is or links, if any.
  static std::optional<Mkl> behind(const loader::SharedObject& object);

  // Whether only a call can tell if the kernel for this processor is there.
  static bool lacks_default_kernel(const loader::ElfInfo& elf);

  // Whether the first call is still to come.
  [[nodiscard]] bool is_untouched() const;

  // Whether it runs on Intel's OpenMP while GNU's answers for the names that they share.
  [[nodiscard]] bool mixes_openmp() const;

  // The threading layer that suits the host and is installed, unless the user chose another.
  // Rejects an MKL whose first call would end the process.
  [[nodiscard]] loader::Expected<std::string_view> choose_threading();

  // Sets that layer, unless the host has set its own, and returns the one in force.
  loader::Expected<std::string_view> prepare_for_calls();

  // These ask libmkl_core, which fixes no layer. Each is empty if that does not tell.
  [[nodiscard]] std::string version() const;
  [[nodiscard]] std::string lapack_version() const;

  // As MKL_INTERFACE_LAYER has them.
  static bool has_wide_integers();
  static bool has_gnu_interface();

 private:
  using Setter = int(int);

  Mkl(Setter* set_threading, std::string file);

  [[nodiscard]] std::string part(std::string_view name) const;
  [[nodiscard]] bool has_loaded(std::string_view part_name) const;
  [[nodiscard]] loader::Problem find_threading_problem(std::string_view layer);
  [[nodiscard]] std::vector<std::string> kernels() const;
  [[nodiscard]] std::string_view safe_threading() const;

  Setter* set_threading_;
  std::string file_;
  loader::Host host_;
};

// The detail "threading" for a layer.
const char* threading_of_layer(std::string_view layer);

}  // namespace latebind::detail::blas
