// Reduction operations. With one rank, only MPI_Reduce_local has two values to combine.
#include <algorithm>
#include <climits>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/constants.hpp"
#include "engines/mpi/datatype.hpp"
#include "engines/mpi/entry.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the ABI's predefined handles are such pointers.
namespace latebind::detail::mpi::builtin {
namespace {

struct Op : Object<MPI_Op> {
  static constexpr Failure bad_handle{MPI_ERR_OP, "the operation is null, freed or invalid"};

  static std::vector<Ref<Op>> predefined() {
    std::vector<Ref<Op>> all;
    for (const constants::Handle& constant : std::span(constants::op).subspan(1)) {
      auto* const handle = reinterpret_cast<MPI_Op>(constant.standard);
      all.emplace_back(Op{{handle}, nullptr, handle != MPI_REPLACE && handle != MPI_NO_OP});
    }
    return all;
  }

  MPI_User_function* function;
  bool commutes;
};

void create_op(MPI_User_function* function, int commutes, NonNull<MPI_Op> op) {
  require(function != nullptr, MPI_ERR_ARG, "the function is null");
  *op = Ref(Op{{}, function, commutes != 0}).new_handle();
}

void free_op(NonNull<MPI_Op> handle) {
  const Ref<Op> op(*handle);
  require(!op->is_predefined(), MPI_ERR_OP, "a predefined operation cannot be freed");
  op.release_handle();
  *handle = MPI_OP_NULL;
}

void is_commutative(const Ref<Op>& op, NonNull<int> flag) { *flag = op->commutes; }

void reduce_locally(const void* in, void* inout, MPI_Count count, const Type& type,
                    const Ref<Op>& op) {
  require_reducible(op->handle, type);
  for (const void* address : {in, static_cast<const void*>(inout)}) Buffer(address, count, type);
  if (op->is_predefined()) {
    type->reduce(op->handle, in, inout, count);
    return;
  }
  // The function takes an int.
  for (MPI_Count done = 0; done < count; done += INT_MAX) {
    const auto past_done = [&](const void* start) {
      return reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(start) +
                                     done * type->layout.bounds.extent());
    };
    auto length = static_cast<int>(std::min<MPI_Count>(count - done, INT_MAX));
    MPI_Datatype handle = type->handle;
    unlocked([&] { op->function(past_done(in), past_done(inout), &length, &handle); });
  }
}

}  // namespace

void require_reducible(MPI_Op op, const Type& type) {
  require(!Ref<Op>(op)->is_predefined() || (type->reduce && type->reduce(op, nullptr, nullptr, 0)),
          MPI_ERR_OP, "the operation is not defined for that datatype");
}

void add_operations(Table& table) {
  SERVE(Op_create, create_op);
  SERVE(Op_free, free_op);
  SERVE(Op_commutative, is_commutative);
  SERVE_BOTH_WIDTHS(Reduce_local, reduce_locally);
}

}  // namespace latebind::detail::mpi::builtin
// NOLINTEND(performance-no-int-to-ptr)
