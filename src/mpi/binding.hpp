// What every MPI has in common once it speaks the standard ABI, whether by translation or by birth.
#pragma once

#include "mpi/api.hpp"

namespace latebind::detail::mpi {

class Binding : public dispatch::TableBinding<Table> {
 public:
  // Every function starts out refusing.
  Binding();

  // Serves what follows exactly from the functions that are served. Call it after those.
  void complete();

  // Makes starting MPI fail if the world's size is not the launcher's.
  void check_world_at_start();

  // The functions behind that check.
  struct {
    decltype(Table::MPI_Init) init;
    decltype(Table::MPI_Init_thread) init_thread;
    decltype(Table::MPI_Session_init) session_init;
  } unchecked{};
};

inline const Binding& current_binding() { return static_cast<const Binding&>(api.current()); }
inline const Table& current_table() { return current_binding().table; }

// Whether MPI_Init has been called, and MPI_Finalize has not.
bool is_running();

}  // namespace latebind::detail::mpi
