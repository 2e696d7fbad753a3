// Decides whether a candidate is an MPI that we can translate to and that the launcher can start.

#include "config.hpp"
#include "loader/contents.hpp"
#include "loader/text.hpp"
#include "mpi/builtin/builtin.hpp"
#include "mpi/kinship.hpp"
#include "mpi/launcher.hpp"
#include "mpi/translation/provider.hpp"
#include "mpi/transports.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::Contents;
using loader::Rejection;
using loader::Result;

std::string banner_of(const loader::SharedObject& object) {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  object.function<int(char*, int*)>("MPI_Get_library_version")(text.data(), &length);
  return text.substr(0, text.find('\0'));
}

std::unique_ptr<Binding> bind(const loader::SharedObject& object, Abi abi, int major_version) {
  if (abi != Abi::standard) {
    return std::make_unique<Provider>(object, abi == Abi::open_mpi, major_version);
  }
  auto binding = std::make_unique<Binding>();
  binding->serve_natively(object);
  return binding;
}

loader::Probed probe(const loader::SharedObject& object, const Contents& contents,
                     const loader::Provider& identity, const loader::Catalog&) {
  // The library's calls of its own functions would reach the other's.
  if (!contents.is_stub() && object.bound_symbol("PMPI_Init") != object.symbol("PMPI_Init")) {
    return Rejection{Result::wrong_abi, "the program is linked to another MPI",
                     "use that one: leave LATEBIND_MPI unset, and start it with that MPI's mpirun"};
  }
  // "Open MPI v4.1.4, ...", "MPICH Version: 4.0.2", "MVAPICH2 Version : 2.3.7"
  const std::string banner = banner_of(object);
  const std::string version = version_after(banner, " ");
  // MPICH's kin count their own versions, and Intel gave some of MPICH 5's values other meanings.
  const bool is_own_count = identity.name != "openmpi" && !banner.starts_with("MPICH Version");
  const std::string_view major = std::string_view(version).substr(0, version.find('.'));
  const int major_version = is_own_count ? 0 : parse_number(major).value_or(0);

  auto binding = bind(object, abi_of(contents).value_or(Abi::mpich), major_version);
  binding->version = version;
  describe_transports(object, contents, banner, *binding);
  binding->complete();
  binding->check_world_at_start();
  return {std::move(binding)};
}

loader::Probed make_builtin() {
  if (auto mismatch = check_world_size(1)) {
    mismatch->fix = "install the launcher's MPI, or name its library in LATEBIND_MPI";
    return *mismatch;
  }
  auto binding = std::make_unique<Binding>();
  binding->serve_all(builtin::make_table());
  binding->version = config::version;
  binding->details = {{"ranks", "1"}};
  binding->complete();
  return {std::unique_ptr<loader::Accepted>(std::move(binding))};
}

}  // namespace

constinit const loader::Examiner examiner{
    .screen = screen, .probe = probe, .builtin = make_builtin, .first_prefixes = launcher_prefix};

}  // namespace latebind::detail::mpi
