// An MPI that cannot use the machine's InfiniBand device runs slowly over TCP, and says nothing.
#pragma once

#include <optional>

#include "apis/mpi/components.hpp"
#include "loader/api_spec.hpp"

namespace latebind::detail::mpi {

// Empty if we cannot tell.
using Answer = std::optional<bool>;

// `verbs` is the library's own use of them. UCX and libfabric reach InfiniBand without it.
struct Transports {
  Answer verbs{}, ucx{}, libfabric{}, cuda{};
};

// Open MPI's.
inline constexpr std::string_view verbs_components = "btl_openib";
inline constexpr std::string_view ucx_components = "pml_ucx btl_uct";
inline constexpr std::string_view libfabric_components = "mtl_ofi btl_ofi";

void warn_of_unused_infiniband(const Transports& built, const loader::ElfInfo& elf,
                               const std::optional<Components>& components,
                               loader::Accepted& accepted);

}  // namespace latebind::detail::mpi
