#pragma once

#include "latebind/generated/lapack_api.inc"
#include "loader/shared_object.hpp"

namespace latebind::detail::lapack {

class Binding : public dispatch::TableBinding<Table> {
 public:
  Binding();

  // A LAPACKE from another file. It is closed with a binding that is never published.
  loader::SharedObject lapacke;
  // What to tell a caller of LAPACKE, if there is none.
  std::string lapacke_absence;
};

}  // namespace latebind::detail::lapack
