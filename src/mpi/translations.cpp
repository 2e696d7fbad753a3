#include "mpi/translations.hpp"

#include "mpi/arguments.hpp"
#include "mpi/by_hand.hpp"

namespace latebind::detail::mpi {
namespace {

[[gnu::always_inline]] inline auto to_native(auto& argument) {
  if constexpr (requires { argument.native(); }) {
    return argument.native();
  } else {
    return argument;
  }
}

[[gnu::always_inline]] inline void finish(auto& argument, int code) {
  if constexpr (requires { argument.finish(code); }) argument.finish(code);
}

template <class... Arguments>
[[gnu::always_inline]] inline int call_native(const Provider& provider, size_t index,
                                              Arguments&&... arguments) {
  int code =
      provider.native<int(decltype(to_native(arguments))...)>(index)(to_native(arguments)...);
  if (code != MPI_SUCCESS) code = current_provider().standard_error(code);
  (finish(arguments, code), ...);
  return code;
}

template <class Abi>
struct Translations : ByHand {
#include "latebind/generated/mpi_translations.inc"
};

}  // namespace

template <class Abi>
Table translated_table() {
  return Translations<Abi>::table();
}

template Table translated_table<Mpich>();
template Table translated_table<OpenMpi>();

}  // namespace latebind::detail::mpi
