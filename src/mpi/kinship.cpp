#include "mpi/kinship.hpp"

#include "loader/contents.hpp"
#include "loader/text.hpp"
#include "mpi/launcher.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::Contents;
using loader::Rejection;
using loader::Result;

// Open MPI 4 and 5 share a soname and an ABI, but not a launcher.
Family family_of(const Contents& contents) {
  if (contents.defines("ompi_mpi_instance_null")) return Family::open_mpi_5;
  if (contents.defines("ompi_mpi_comm_world")) return Family::open_mpi_4;
  return Family::mpich;
}

}  // namespace

std::optional<Abi> abi_of(const Contents& contents) {
  if (contents.defines("ompi_mpi_comm_world")) return Abi::open_mpi;
  if (contents.defines("MPIR_Dup_fn")) return Abi::mpich;
  // Intel's claims the standard ABI, but has other values for several constants.
  if (contents.defines("MPI_Abi_get_version") && !contents.defines("I_MPI_PW_Sched_yield")) {
    return Abi::standard;
  }
  return std::nullopt;
}

loader::Objection screen(const Contents& contents, const loader::Provider&,
                         const loader::Settings&) {
  if (!abi_of(contents)) {
    return Rejection{Result::wrong_abi, "it has neither Open MPI's ABI nor MPICH's",
                     "use that installation's libmpi.so.40 or libmpi.so.12"};
  }
  const Family family = family_of(contents);
  const auto launcher = find_launcher();
  if (!launcher || launcher->family == family) return std::nullopt;
  return Rejection{
      Result::launcher_mismatch,
      concat("it belongs to ", name_of(family), ", and the launcher to ",
             name_of(launcher->family)),
      "start the program with this library's own mpirun, or select the launcher's MPI"};
}

std::vector<loader::Place> launcher_prefix() {
  const auto launcher = find_launcher();
  if (!launcher || launcher->prefix.empty()) return {};
  return {{launcher->prefix, "the launcher's installation"}};
}

}  // namespace latebind::detail::mpi
