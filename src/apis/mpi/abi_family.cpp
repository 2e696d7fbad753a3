#include "apis/mpi/abi_family.hpp"

#include <algorithm>

#include "apis/mpi/api.hpp"
#include "apis/mpi/components.hpp"
#include "apis/mpi/launcher.hpp"
#include "loader/elf_info.hpp"
#include "loader/own_loads.hpp"
#include "loader/soname.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi {
namespace {

using loader::ElfInfo;
using loader::Rejection;
using loader::Result;

// Open MPI 4 and 5 share a soname and an ABI, but not a launcher.
Family family_of(const ElfInfo& elf) {
  if (elf.defines("ompi_mpi_instance_null")) return Family::open_mpi_5;
  if (elf.defines("ompi_mpi_comm_world")) return Family::open_mpi_4;
  if (elf.defines("MPIR_Dup_fn") || elf.defines("MPIR_Err_create_code")) {
    return Family::mpich;
  }
  // Of libopen-pal. No release before 5 has the standard ABI.
  if (elf.defines("opal_init")) return Family::open_mpi_5;
  return Family::standard_abi;
}

bool supports_pmix(const ElfInfo& elf, Family family) {
  if (family != Family::mpich || elf.defines("PMIx_Init")) return true;
  return is_intel(elf) && !loader::environment("I_MPI_PMI_LIBRARY").empty();
}

bool supports_pmi2(const ElfInfo& elf, Family family) {
  if (family != Family::open_mpi_4) return family == Family::mpich;
  const Components components(elf);
  return components.has_any("pmix_s1 pmix_s2") || !components.are_known();
}

// Where nothing can be told in advance, MPI_Init checks the world's size: see ExpectedWorld.
loader::Problem find_launcher_mismatch(const ElfInfo& elf, const Launcher& launcher) {
  const Family family = family_of(elf);
  if (family == Family::standard_abi || family == launcher.family) return std::nullopt;
  const auto mismatch = [&](std::string_view lack, std::string_view remedy) {
    return Rejection{
        Result::launcher_mismatch,
        concat("it belongs to ", name_of(family), lack, ", and the launcher to ", launcher.name),
        concat("start the program with this library's own mpirun, or ", remedy)};
  };
  if (launcher.family) return mismatch("", "select the launcher's MPI");

  if (launcher.offers_pmi2 && supports_pmi2(elf, family)) return std::nullopt;
  if (launcher.offers_pmix && supports_pmix(elf, family)) return std::nullopt;
  if (launcher.offers_pmix) {
    return mismatch(" and lacks PMIx", is_intel(elf) ? "name libpmix.so in I_MPI_PMI_LIBRARY"
                                                     : "with srun --mpi=pmi2");
  }
  if (launcher.offers_pmi2) return mismatch(" and lacks PMI-2", "with srun --mpi=pmix");
  return std::nullopt;
}

// The MPI Forum's mpi-abi-stubs is for linking only. Its functions call abort(), and nothing else.
bool only_aborts(const ElfInfo& elf) {
  auto image = loader::ElfImage::parse(loader::Bytes(elf.bytes()));
  if (!image) return false;
  std::vector<std::string> imports = image->imports_starting_with("");
  std::erase_if(imports, [](const std::string& name) {
    return name.empty() || name.starts_with("__") || name.starts_with("_ITM_");
  });
  return imports.size() == 1 && imports.front() == "abort";
}

bool has_a_providers_name(const loader::LoadedObject& object) {
  return std::ranges::any_of(api.spec().providers, [&](const loader::Provider& provider) {
    return std::ranges::any_of(words(provider.sonames), [&](auto soname) {
      return loader::match(object.link.soname, soname) != loader::Match::none;
    });
  });
}

bool host_has_mpi_for(const Launcher& launcher) {
  return std::ranges::any_of(loader::loaded_objects(), [&](const loader::LoadedObject& object) {
    if (!has_a_providers_name(object) || loader::is_own_load(object.path)) return false;
    const ElfInfo elf = ElfInfo::of_loaded(object.path);
    return abi_of(elf) && !find_launcher_mismatch(elf, launcher);
  });
}

}  // namespace

bool is_intel(const ElfInfo& elf) { return elf.defines("I_MPI_PW_Sched_yield"); }

std::optional<Abi> abi_of(const ElfInfo& elf) {
  // A library with the standard ABI may be a layer over a native one, whose symbols then show.
  if (!elf.soname().starts_with("libmpi_abi")) {
    if (elf.defines("ompi_mpi_comm_world")) return Abi::open_mpi;
    if (elf.defines("MPIR_Dup_fn")) return Abi::mpich;
  }
  // Intel's claims the standard ABI, but has other values for several constants.
  if (elf.defines("MPI_Abi_get_version") && !is_intel(elf)) return Abi::standard;
  return std::nullopt;
}

loader::Problem screen(const ElfInfo& elf, const loader::Provider&, const loader::Settings&) {
  if (!abi_of(elf)) {
    if (is_intel(elf)) {
      return Rejection{Result::wrong_abi, "some of its constants differ from the standard ABI's",
                       "use Intel MPI's libmpi.so.12"};
    }
    return Rejection{Result::wrong_abi,
                     "it has neither Open MPI's ABI nor MPICH's, nor the standard one",
                     "use that installation's libmpi.so.40, libmpi.so.12 or libmpi_abi.so.1"};
  }
  if (abi_of(elf) == Abi::standard && only_aborts(elf)) {
    return Rejection{Result::link_stub, "it is a link-time stub, whose functions end the process",
                     "take it off the search path, and install a real MPI"};
  }
  const auto launcher = find_launcher();
  return launcher ? find_launcher_mismatch(elf, *launcher) : std::nullopt;
}

std::vector<loader::Place> launcher_prefix() {
  const auto launcher = find_launcher();
  // A second MPI in the process would find the launcher's one connection taken.
  if (!launcher || launcher->prefix.empty() || host_has_mpi_for(*launcher)) return {};
  return {{launcher->prefix, "the launcher's installation"}};
}

}  // namespace latebind::detail::mpi
