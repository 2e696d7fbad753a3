// The MPI communicators that carry our messages, and that the program never sees.
#include <map>

#include "engines/nccl/mpi_calls.hpp"
#include "loader/shared_object.hpp"

namespace latebind::detail::nccl::builtin {
namespace {

// One serves all communicators of the same processes, under mpi_mutex. None is freed, since after a
// failure it holds messages that nobody asked for, and MPICH 5 aborts on those.
constinit std::map<Processes, MPI_Comm>* wires = nullptr;

// MPICH's kin keep the messages of MPI_Comm_create_group apart from the program's. Open MPI sends
// them with the given tag, so MPI_ANY_TAG matches them unless that is negative, as only the
// function behind it allows. Its handles are ours, but for the predefined ones.
MPI_Comm create_unseen(MPI_Group group) {
  // Open MPI 4 has no use for this tag, and 5 only on intercommunicators.
  constexpr int internal_tag = -9;
  constexpr int usual_tag = 16384;
  const auto library = loader::SharedObject::if_loaded(path_of_mpi());
  void* const world = library && library->holds(library->symbol("ompi_mpi_comm_world"))
                          ? library->bound_symbol("ompi_mpi_comm_world")
                          : nullptr;
  auto* const create =
      world ? library->function<int(void*, MPI_Group, int, MPI_Comm*)>("ompi_comm_create_group")
            : nullptr;
  MPI_Comm made = MPI_COMM_NULL;
  if (create != nullptr) {
    call_mpi(create, world, group, internal_tag, &made);
  } else {
    call_mpi(mpi().MPI_Comm_create_group, MPI_COMM_WORLD, group, usual_tag, &made);
  }
  return made;
}

}  // namespace

MPI_Comm wire_among(const Processes& processes) {
  const std::scoped_lock lock(mpi_mutex);
  if (wires == nullptr) wires = new std::map<Processes, MPI_Comm>;
  if (const auto known = wires->find(processes); known != wires->end()) return known->second;

  std::vector<int> ranks;
  for (const auto& [rank, copy] : processes) ranks.push_back(rank);
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group group = MPI_GROUP_NULL;
  call_mpi(mpi().MPI_Comm_group, MPI_COMM_WORLD, &world);
  call_mpi(mpi().MPI_Group_incl, world, static_cast<int>(ranks.size()), ranks.data(), &group);
  MPI_Comm wire = create_unseen(group);
  for (MPI_Group* each : {&world, &group}) call_mpi(mpi().MPI_Group_free, each);
  call_mpi(mpi().MPI_Comm_set_errhandler, wire, MPI_ERRORS_RETURN);
  return (*wires)[processes] = wire;
}

}  // namespace latebind::detail::nccl::builtin
