// Decides whether a candidate is an MPI that we can translate to and that the launcher can start.

#include "loader/contents.hpp"
#include "loader/text.hpp"
#include "mpi/launcher.hpp"
#include "mpi/provider.hpp"
#include "mpi/translations.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::Contents;
using loader::Rejection;
using loader::Result;

// From what it exports: a soname does not prove the ABI, and Open MPI 4 and 5 share one.
std::optional<Family> family_of(const Contents& contents) {
  if (contents.defines("ompi_mpi_instance_null")) return Family::open_mpi_5;
  if (contents.defines("ompi_mpi_comm_world")) return Family::open_mpi_4;
  if (contents.defines("MPIR_Dup_fn")) return Family::mpich;
  return std::nullopt;
}

std::vector<loader::Place> launcher_prefix() {
  const auto launcher = find_launcher();
  if (!launcher || launcher->prefix.empty()) return {};
  return {{launcher->prefix, "the launcher's installation"}};
}

loader::Objection screen(const Contents& contents, const loader::Provider&,
                         const loader::Settings&) {
  const auto family = family_of(contents);
  if (!family) {
    return Rejection{Result::wrong_abi, "it has neither Open MPI's ABI nor MPICH's",
                     "use that installation's libmpi.so.40 or libmpi.so.12"};
  }
  const auto launcher = find_launcher();
  if (!launcher || launcher->family == *family) return std::nullopt;
  return Rejection{
      Result::launcher_mismatch,
      concat("it belongs to ", name_of(*family), ", and the launcher to ",
             name_of(launcher->family)),
      "start the program with this library's own mpirun, or select the launcher's MPI"};
}

std::string version_of(const loader::SharedObject& object) {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  object.function<int(char*, int*)>("MPI_Get_library_version")(text.data(), &length);
  // "Open MPI v4.1.4, ...", "MPICH Version: 4.0.2", "MVAPICH2 Version : 2.3.7"
  return version_after(text, " ");
}

loader::Probed probe(const loader::SharedObject& object, const Contents& contents,
                     const loader::Provider& identity) {
  const bool is_open_mpi = family_of(contents) != Family::mpich;
  // The library's calls of its own functions would reach the other's.
  if (object.bound_symbol("PMPI_Init") != object.symbol("PMPI_Init")) {
    return Rejection{Result::wrong_abi, "the program is linked to another MPI",
                     "use that one: leave LATEBIND_MPI unset, and start it with that MPI's mpirun"};
  }
  const std::string version = version_of(object);
  // Intel's years are no MPICH versions, and it gave some of MPICH 5's new values other meanings.
  const std::string_view major = std::string_view(version).substr(0, version.find('.'));
  const int major_version = identity.name == "intel" ? 0 : parse_number(major).value_or(0);

  auto provider = std::make_unique<Provider>(object, is_open_mpi, major_version);
  provider->version = version;
  const Table translated = is_open_mpi ? translated_table<OpenMpi>() : translated_table<Mpich>();
  const auto* entries = reinterpret_cast<const dispatch::Entry*>(&translated);
  for (size_t index = 0; index < std::size(function_names); ++index) {
    if (provider->native<void()>(index) != nullptr) provider->serve(index, entries[index]);
  }
  provider->serve(provider->table.MPI_Abi_get_version, translated.MPI_Abi_get_version);
  return {std::move(provider)};
}

}  // namespace

constinit const loader::Examiner examiner{
    .screen = screen, .probe = probe, .first_prefixes = launcher_prefix};

}  // namespace latebind::detail::mpi
