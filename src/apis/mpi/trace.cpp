// MPI's part in the trace and the rules: its ranks, communicators and names.
#include <fnmatch.h>

#include "apis/mpi/binding.hpp"
#include "apis/mpi/failures.hpp"
#include "intercept/api_interceptor.hpp"
#include "intercept/communicators.hpp"

namespace latebind::detail::mpi {
namespace {

#include "latebind/generated/mpi_signatures.inc"

using intercept::Call;
using intercept::Communicator;

// Patterns of fnmatch, for names in lower case and without `MPI_`.
constexpr std::string_view constructors =
    "comm_dup* comm_idup* comm_create comm_split* cart_create cart_sub graph_create "
    "dist_graph_create*";
constexpr std::string_view collectives =
    "*barrier* *bcast* *gather* *scatter* *alltoall* *reduce* *scan* file_open win_create* "
    "win_allocate* intercomm_create finalize";

bool matches_any(std::string_view patterns, const std::string& name) {
  const auto matches = [&](auto pattern) {
    return fnmatch(concat(pattern).c_str(), name.c_str(), 0) == 0;
  };
  return std::ranges::any_of(words(patterns), matches);
}

template <const auto& all>
std::string_view name_among(int64_t handle) {
  struct Name {
    uint8_t place, length;
  };
  static_assert(std::size(all) <= UINT8_MAX);
  static constexpr auto names = [] {
    std::array<Name, constants::predefined_limit> found{};
    for (uint8_t place = std::size(all); place-- > 0;)
      found[all[place].standard] = {place, uint8_t(std::string_view(all[place].name).size())};
    return found;
  }();
  const Name name = static_cast<size_t>(handle) < names.size() ? names[handle] : Name{};
  return name.length != 0 ? std::string_view(all[name.place].name, name.length) : "user";
}

class Tracer final : public intercept::ApiInterceptor {
 public:
  explicit Tracer(dispatch::Api& traced)
      : ApiInterceptor(traced, signatures, named_results, true) {}

 private:
  intercept::Namer namer_of(const intercept::Argument& argument) override {
    const std::string_view name = argument.name;
    if (argument.type.kind != intercept::Kind::handle) return nullptr;
    if (name.ends_with("type")) return name_among<constants::datatype>;
    return name == "op" ? name_among<constants::op> : nullptr;
  }

  void describe(intercept::Function& function) override {
    const std::string name = lowercase(function.name.substr(4));
    const intercept::Argument* comm = function.signature.find("comm");
    if (comm != nullptr && comm->type.kind == intercept::Kind::handle) function.communicator = comm;
    const bool constructs = matches_any(constructors, name);
    function.is_collective = (function.communicator != nullptr || name == "finalize") &&
                             (constructs || matches_any(collectives, name));
    function.changes_communicators = constructs || is_among(name, "comm_free comm_disconnect");
    ApiInterceptor::describe(function);
  }

  void learn_world() {
    if (process_rank != intercept::no_rank || api_.report().usable == 0 || !is_running()) return;
    Communicator world{Communicator::world};
    current_table().MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    current_table().MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    communicators_.set(MPI_COMM_WORLD, world);
    process_rank = world.rank;
  }

  void begin(Call& call) override {
    const intercept::Function& function = call.function;
    // Another copy of latebind, or the host, may have initialised MPI.
    if (function.communicator != nullptr) learn_world();
    if (function.is_collective) {
      MPI_Comm comm = function.communicator != nullptr
                          ? call.frame.integer<MPI_Comm>(function.communicator->word)
                          : MPI_COMM_WORLD;
      call.communicator = communicators_.use(comm, function);
      if (function.changes_communicators) begin_construction(call, comm);
    } else if (function.changes_communicators && call.argument("comm") != 0) {
      communicators_.remove(*call.argument<MPI_Comm*>("comm"));
    }
    call.rank = process_rank;
    ApiInterceptor::begin(call);
  }

  static void begin_construction(Call& call, MPI_Comm parent) {
    if (call.communicator.id == Communicator::unknown) return;
    for (const char* name : {"copy", "created", "part"}) {
      if (call.function.signature.find(name) != nullptr) call.output = call.argument<void*>(name);
    }
    call.input = parent;
  }

  // Of the parts that one call makes, each has another rank of the parent as its first.
  void end_construction(Call& call) {
    MPI_Comm made = *static_cast<MPI_Comm*>(call.output);
    if (made == MPI_COMM_NULL) return;
    const Table& mpi = current_table();
    int leader = 0;
    int size = call.communicator.size;
    // A copy from MPI_Comm_idup cannot be asked yet.
    if (call.function.signature.find("copy") == nullptr) {
      const int first = 0;
      MPI_Group own = MPI_GROUP_NULL;
      MPI_Group parents = MPI_GROUP_NULL;
      mpi.MPI_Comm_size(made, &size);
      mpi.MPI_Comm_group(made, &own);
      mpi.MPI_Comm_group(static_cast<MPI_Comm>(call.input), &parents);
      mpi.MPI_Group_translate_ranks(own, 1, &first, parents, &leader);
      mpi.MPI_Group_free(&own);
      mpi.MPI_Group_free(&parents);
    }
    call.made = {.id = id_of_child(call.communicator, leader), .size = size};
    communicators_.set(made, call.made);
  }

  bool fail(Call& call) override { return api_.report().usable == 0 || inject_failure(call); }

  void end(Call& call) override {
    if (call.code == MPI_SUCCESS && call.output != nullptr) end_construction(call);
    if (call.function.name == "MPI_Init" || call.function.name == "MPI_Init_thread") learn_world();
    ApiInterceptor::end(call);
  }

  intercept::Communicators communicators_;
};

}  // namespace

const dispatch::Entry* latebind_trace_mpi(dispatch::Api& traced) {
  return Tracer::install<Tracer>(traced);
}

}  // namespace latebind::detail::mpi
