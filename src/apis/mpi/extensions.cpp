// The functions beyond the standard that mpi.h declares.
#include <exception>

#include "apis/mpi/api.hpp"
#include "loader/shared_object.hpp"

using namespace latebind::detail;

namespace {

bool query_flag(const loader::SharedObject& provider, const char* function) {
  auto* query = provider.function<int(int*)>(function);
  int flag = 0;
  return query != nullptr && query(&flag) == 0 && flag != 0;
}

}  // namespace

int latebind_MPIX_Query_cuda_support() try {
  const dispatch::Binding* binding = mpi::api.bind();
  if (binding == nullptr || binding->report().status != loader::Status::loaded) return 0;
  const auto provider = loader::SharedObject::if_loaded(binding->report().path);
  // Unless it is running, the MPICH family answers by ending the process.
  if (!provider || !query_flag(*provider, "MPI_Initialized") ||
      query_flag(*provider, "MPI_Finalized")) {
    return 0;
  }
  auto* query = provider->function<int()>("MPIX_Query_cuda_support");
  return query != nullptr && query() == 1 ? 1 : 0;
} catch (const std::exception&) {
  return 0;
}
