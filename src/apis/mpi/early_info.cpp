// Info objects while there is no MPI. They are the built-in's, and another MPI would crash on one.

#include "apis/mpi/early_info.hpp"
#include "apis/mpi/copies.hpp"
#include "engines/mpi/builtin.hpp"

namespace latebind::detail::mpi {
namespace {

template <auto member>
int call_builtin(auto... arguments) {
  Table table{};
  builtin::add_info(table);
  return (table.*member)(arguments...);
}

template <auto member, class... Arguments>
int create(Arguments... arguments) {
  if (!add_early_info_object()) {
    log(Level::error,
        "an info object cannot be made: this copy of latebind has no MPI, and the MPI that the "
        "process has could not use the object. Give every copy of latebind the same MPI "
        "selection.");
    MPI_Info* info = std::get<MPI_Info*>(std::tuple(arguments...));
    if (info != nullptr) *info = MPI_INFO_NULL;
    return MPI_ERR_OTHER;
  }
  const int code = call_builtin<member>(arguments...);
  if (code != MPI_SUCCESS) remove_early_info_object();
  return code;
}

int free_info(MPI_Info* info) {
  const int code = call_builtin<&Table::MPI_Info_free>(info);
  if (code == MPI_SUCCESS) remove_early_info_object();
  return code;
}

}  // namespace

void serve_early_info(Table& table) {
  builtin::add_info(table);
  table.MPI_Info_create = create<&Table::MPI_Info_create>;
  table.MPI_Info_create_env = create<&Table::MPI_Info_create_env>;
  table.MPI_Info_dup = create<&Table::MPI_Info_dup>;
  table.MPI_Info_free = free_info;
}

}  // namespace latebind::detail::mpi
