// Decides whether a candidate is an MPI that we can translate to and that the launcher can start.

#include "loader/contents.hpp"
#include "loader/text.hpp"
#include "mpi/kinship.hpp"
#include "mpi/provider.hpp"
#include "mpi/translations.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::Contents;
using loader::Rejection;
using loader::Result;

std::string version_of(const loader::SharedObject& object) {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  object.function<int(char*, int*)>("MPI_Get_library_version")(text.data(), &length);
  // "Open MPI v4.1.4, ...", "MPICH Version: 4.0.2", "MVAPICH2 Version : 2.3.7"
  return version_after(text, " ");
}

loader::Probed probe(const loader::SharedObject& object, const Contents& contents,
                     const loader::Provider& identity) {
  const bool is_open_mpi = abi_of(contents) == Abi::open_mpi;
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
