// With one rank, a collective is at most one copy.
#include "engines/mpi/builtin.hpp"
#include "engines/mpi/datatype.hpp"
#include "engines/mpi/request.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

// The one entry of an array of counts or offsets, of either width. It is read only if it matters.
class FirstElement {
 public:
  FirstElement(const int* array) : narrow_(array) {}
  FirstElement(const MPI_Count* array) : wide_(array) {}
  MPI_Count operator*() const { return narrow_ != nullptr ? *narrow_ : *NonNull(wide_); }

 private:
  const int* narrow_ = nullptr;
  const MPI_Count* wide_ = nullptr;
};

const Comm& rooted(int root, const Comm& comm) {
  require(root == 0, MPI_ERR_ROOT, "invalid root: the built-in MPI has only rank 0");
  return comm;
}

Buffer block_of(const void* address, FirstElement count, FirstElement offset, const Type& type) {
  return {address, *count, type, product(*offset, type->layout.bounds.extent())};
}

Operation copy(const Buffer& from, const Buffer& to, const Comm& comm) {
  require(from.bytes() <= to.bytes(), MPI_ERR_TRUNCATE, "more is sent than is received");
  return {comm, [=](const Ref<Request>& request) {
            // It may be long, and concerns no other thread.
            unlocked([&] { to.copy_from(from); });
            request->complete();
          }};
}

// The count and type beside MPI_IN_PLACE mean nothing.
Operation collect(const void* send, MPI_Count count, MPI_Datatype type, const Buffer& to,
                  const Comm& comm) {
  return send == MPI_IN_PLACE ? nothing_to_do(comm) : copy({send, count, type}, to, comm);
}

Operation spread(const Buffer& from, void* receive, MPI_Count count, MPI_Datatype type,
                 const Comm& comm) {
  return receive == MPI_IN_PLACE ? nothing_to_do(comm) : copy(from, {receive, count, type}, comm);
}

// ---- Moving blocks ----

Operation broadcast(const void* address, MPI_Count count, const Type& type, int root,
                    const Comm& comm) {
  return collect(MPI_IN_PLACE, 0, nullptr, {address, count, type}, rooted(root, comm));
}

Operation allgather(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                    MPI_Count count, const Type& type, const Comm& comm) {
  return collect(send, send_count, send_type, {receive, count, type}, comm);
}

Operation allgatherv(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                     FirstElement count, FirstElement offset, const Type& type, const Comm& comm) {
  return collect(send, send_count, send_type, block_of(receive, count, offset, type), comm);
}

Operation gather(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                 MPI_Count count, const Type& type, int root, const Comm& comm) {
  return allgather(send, send_count, send_type, receive, count, type, rooted(root, comm));
}

Operation gatherv(const void* send, MPI_Count send_count, MPI_Datatype send_type, void* receive,
                  FirstElement count, FirstElement offset, const Type& type, int root,
                  const Comm& comm) {
  return allgatherv(send, send_count, send_type, receive, count, offset, type, rooted(root, comm));
}

Operation scatter(const void* send, MPI_Count count, const Type& type, void* receive,
                  MPI_Count receive_count, MPI_Datatype receive_type, int root, const Comm& comm) {
  return spread({send, count, type}, receive, receive_count, receive_type, rooted(root, comm));
}

Operation scatterv(const void* send, FirstElement count, FirstElement offset, const Type& type,
                   void* receive, MPI_Count receive_count, MPI_Datatype receive_type, int root,
                   const Comm& comm) {
  return spread(block_of(send, count, offset, type), receive, receive_count, receive_type,
                rooted(root, comm));
}

Operation alltoallv(const void* send, FirstElement send_count, FirstElement send_offset,
                    MPI_Datatype send_type, void* receive, FirstElement count, FirstElement offset,
                    const Type& type, const Comm& comm) {
  const Buffer to = block_of(receive, count, offset, type);
  if (send == MPI_IN_PLACE) return nothing_to_do(comm);
  return copy(block_of(send, send_count, send_offset, send_type), to, comm);
}

Operation alltoallw(const void* send, FirstElement send_count, FirstElement send_offset,
                    const MPI_Datatype* send_type, void* receive, FirstElement count,
                    FirstElement offset, NonNull<const MPI_Datatype> type, const Comm& comm) {
  const Buffer to(receive, *count, *type, *offset);
  if (send == MPI_IN_PLACE) return nothing_to_do(comm);
  return copy({send, *send_count, *NonNull(send_type), *send_offset}, to, comm);
}

// ---- Reductions ----

Operation allreduce(const void* send, void* receive, MPI_Count count, const Type& type, MPI_Op op,
                    const Comm& comm) {
  require_reducible(op, type);
  return collect(send, count, type->handle, {receive, count, type}, comm);
}

Operation reduce(const void* send, void* receive, MPI_Count count, const Type& type, MPI_Op op,
                 int root, const Comm& comm) {
  return allreduce(send, receive, count, type, op, rooted(root, comm));
}

Operation reduce_scatter(const void* send, void* receive, FirstElement count, const Type& type,
                         MPI_Op op, const Comm& comm) {
  return allreduce(send, receive, *count, type, op, comm);
}

// Rank 0 gets no result.
Operation exscan(const void* send, void* receive, MPI_Count count, const Type& type, MPI_Op op,
                 const Comm& comm) {
  require_reducible(op, type);
  return broadcast(send == MPI_IN_PLACE ? receive : send, count, type, 0, comm);
}

}  // namespace

void add_collectives(Table& table) {
  SERVE(Barrier, nothing_to_do), SERVE(Ibarrier, nothing_to_do), SERVE(Barrier_init, nothing_to_do);
  SERVE_ALL_FORMS(Bcast, Ibcast, broadcast);
  SERVE_ALL_FORMS(Gather, Igather, gather);
  SERVE_ALL_FORMS(Gatherv, Igatherv, gatherv);
  SERVE_ALL_FORMS(Scatter, Iscatter, scatter);
  SERVE_ALL_FORMS(Scatterv, Iscatterv, scatterv);
  SERVE_ALL_FORMS(Allgather, Iallgather, allgather);
  SERVE_ALL_FORMS(Allgatherv, Iallgatherv, allgatherv);
  SERVE_ALL_FORMS(Alltoall, Ialltoall, allgather);
  SERVE_ALL_FORMS(Alltoallv, Ialltoallv, alltoallv);
  SERVE_ALL_FORMS(Alltoallw, Ialltoallw, alltoallw);
  SERVE_ALL_FORMS(Reduce, Ireduce, reduce);
  SERVE_ALL_FORMS(Allreduce, Iallreduce, allreduce);
  SERVE_ALL_FORMS(Scan, Iscan, allreduce);
  SERVE_ALL_FORMS(Exscan, Iexscan, exscan);
  SERVE_ALL_FORMS(Reduce_scatter, Ireduce_scatter, reduce_scatter);
  SERVE_ALL_FORMS(Reduce_scatter_block, Ireduce_scatter_block, allreduce);
}

}  // namespace latebind::detail::mpi::builtin
