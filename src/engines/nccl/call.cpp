#include "engines/nccl/call.hpp"

#include "loader/text.hpp"

namespace latebind::detail::nccl::builtin {

std::string describe(const Call& call) {
  static constexpr char functions[][16] = {"Broadcast", "Reduce",   "AllReduce", "ReduceScatter",
                                           "AllGather", "AlltoAll", "Gather",    "Scatter",
                                           "CommSplit", "Send",     "Recv"};
  static constexpr char types[][12] = {"int8",    "uint8",    "int32",      "uint32",
                                       "int64",   "uint64",   "float16",    "float32",
                                       "float64", "bfloat16", "float8e4m3", "float8e5m2"};
  static constexpr char ops[][20] = {"sum", "prod", "max", "min", "avg", "premultiplied sum"};
  std::string text = concat("nccl", functions[static_cast<int>(call.kind)]);
  if (call.kind == Kind::split) return text;
  text += concat("(count ", call.count, ", ", types[call.datatype]);
  if (call.reduces()) text += concat(", ", ops[call.op]);
  if (call.rank != no_rank) text += concat(call.is_collective() ? ", root " : ", peer ", call.rank);
  return text + ")";
}

}  // namespace latebind::detail::nccl::builtin
