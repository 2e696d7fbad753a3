// NCCL drops the members of a config that are newer than itself. Here they are refused or logged.
#include "apis/nccl/adapters.hpp"

#include <algorithm>
#include <array>

#include "apis/nccl/unserved.hpp"
#include "loader/text.hpp"

namespace latebind::detail::nccl {
namespace {

enum class Struct { communicator, collective };

struct Member {
  Struct owner;
  char name[24];
  size_t offset;
  bool is_pointer;
  // The version code from which headers have it and libraries read it.
  int since;
  // Whether a program that sets this value counts on more than speed. Null if none does.
  bool (*changes_behaviour)(int value);
};

bool always(int) { return true; }
bool if_not_1(int value) { return value != 1; }
bool if_1(int value) { return value == 1; }
bool if_above_1(int value) { return value > 1; }

#define MEMBER_OF(owner, Config, name, minor, patch, rule)                           \
  Member {                                                                           \
    owner, #name, offsetof(Config, name), std::is_pointer_v<decltype(Config::name)>, \
        NCCL_VERSION(2, minor, patch), rule                                          \
  }
#define MEMBER(...) MEMBER_OF(Struct::communicator, ncclConfig_t, __VA_ARGS__)

constexpr std::array members{
    MEMBER(blocking, 14, 0, if_not_1),
    MEMBER(cgaClusterSize, 17, 0, nullptr),
    MEMBER(minCTAs, 17, 0, nullptr),
    MEMBER(maxCTAs, 17, 0, nullptr),
    MEMBER(netName, 17, 0, always),
    MEMBER(splitShare, 18, 0, nullptr),
    MEMBER(trafficClass, 26, 0, nullptr),
    MEMBER(commName, 27, 0, nullptr),
    MEMBER(collnetEnable, 27, 0, nullptr),
    MEMBER(CTAPolicy, 27, 0, nullptr),
    MEMBER(shrinkShare, 27, 0, nullptr),
    MEMBER(nvlsCTAs, 27, 0, nullptr),
    MEMBER(nChannelsPerNetPeer, 28, 0, nullptr),
    MEMBER(nvlinkCentricSched, 28, 0, nullptr),
    // These two only let NCCL leave out synchronisation that older releases always have.
    MEMBER(graphUsageMode, 29, 0, nullptr),
    MEMBER(graphStreamOrdering, 30, 5, nullptr),
    MEMBER(numRmaCtx, 29, 0, if_above_1),
    MEMBER(maxP2pPeers, 30, 0, nullptr),
    MEMBER(launchOrderImplicit, 31, 0, if_1),
    MEMBER(numRmaSig, 31, 0, if_above_1),
    MEMBER(rmaEagerInit, 31, 0, if_1),
    MEMBER(hostCftMode, 31, 0, if_1),
    MEMBER(nvlsHostMode, 31, 0, nullptr),
    // The rest of this struct is as old as the functions that take it.
    MEMBER_OF(Struct::collective, ncclCollConfig_t, launchCompletionEvent, 32, 0, always),
};

#undef MEMBER
#undef MEMBER_OF

constexpr int first_with_config = NCCL_VERSION(2, 14, 0);
constexpr int first_with_unset_values = NCCL_VERSION(2, 17, 0);

constexpr int first_with_all_of(Struct owner) {
  int newest = 0;
  for (const Member& member : members) {
    if (member.owner == owner) newest = std::max(newest, member.since);
  }
  return newest;
}

// The config may come from any release's header. An older one is shorter, or has padding where a
// later release put a member. A pointer that is set counts as 1.
template <class Config>
int value_in(const Config& config, const Member& member) {
  const size_t size = member.is_pointer ? sizeof(void*) : sizeof(int);
  if (config.version < static_cast<unsigned>(member.since) || config.size < member.offset + size) {
    return NCCL_CONFIG_UNDEF_INT;
  }
  const char* bytes = reinterpret_cast<const char*>(&config) + member.offset;
  if (!member.is_pointer) return *reinterpret_cast<const int*>(bytes);
  return *reinterpret_cast<void* const*>(bytes) != nullptr ? 1 : NCCL_CONFIG_UNDEF_INT;
}

std::string describe_unsupported(const Member& member) {
  const loader::Report& report = current().report();
  const char* owner = member.owner == Struct::communicator ? "ncclConfig_t" : "ncclCollConfig_t";
  const std::string found =
      report.status == loader::Status::fallback
          ? concat("the built-in NCCL ", report.version)
          : printable(concat(report.provider, " ", report.version, " at ", report.path));
  return concat(member.name, " in ", owner, " needs NCCL ", version_of(member.since),
                " or later, but this is ", found, ".");
}

constinit std::array<AtomicPtr<std::string>, members.size()> refusals;
constinit std::array<std::atomic<bool>, members.size()> is_logged{};

ncclResult_t refuse_member(size_t index) {
  const std::string* known = refusals[index].load();
  if (known == nullptr) {
    auto text =
        std::make_unique<std::string>(concat(refusal_preface, describe_unsupported(members[index]),
                                             " Install a newer one, or leave that member unset."));
    if (refusals[index].replace(known, text.get())) known = text.release();
  }
  log(Level::info, *known);
  return refuse_with(known->c_str());
}

void log_member(size_t index) {
  if (is_logged[index].exchange(true)) return;
  log(Level::warn,
      concat(describe_unsupported(members[index]), " It only tunes NCCL, so it is ignored."));
}

template <class Config>
ncclResult_t validate(const Config* config) noexcept try {
  constexpr Struct owner =
      std::is_same_v<Config, ncclConfig_t> ? Struct::communicator : Struct::collective;
  // A config that was never initialised is the provider's to refuse.
  if (config == nullptr || config->magic != NCCL_API_MAGIC) return ncclSuccess;
  std::array<bool, members.size()> is_dropped{};
  for (size_t index = 0; index < members.size(); ++index) {
    const Member& member = members[index];
    if (member.owner != owner || member.since <= current().config_version) continue;
    const int value = value_in(*config, member);
    if (value == NCCL_CONFIG_UNDEF_INT) continue;
    if (member.changes_behaviour != nullptr && member.changes_behaviour(value)) {
      return refuse_member(index);
    }
    // Any other value of such a member asks for what older releases do anyway.
    is_dropped[index] = member.changes_behaviour == nullptr;
  }
  for (size_t index = 0; index < members.size(); ++index) {
    if (is_dropped[index]) log_member(index);
  }
  return ncclSuccess;
} catch (const std::bad_alloc&) {
  return ncclSystemError;
}

// One call's view of its arguments: each passes through, and the config is checked.
class Arguments {
 public:
  void read(const auto&) {}
  void read(ncclComm_t* made) { made_ = made; }
  void read(const ncclCollConfig_t* config) { result_ = validate(config); }

  void read(ncclConfig_t*& config) {
    result_ = validate(config);
    // Before 2.17 the initializer set `blocking` to 1, and NCCL refuses the later "unset".
    if (config == nullptr || current().config_version >= first_with_unset_values) return;
    if (config->magic != NCCL_API_MAGIC || config->blocking != NCCL_CONFIG_UNDEF_INT) return;
    blocking_.blocking = 1;
    config = &blocking_;
  }

  // As in NCCL, a call that fails makes a null communicator.
  [[nodiscard]] ncclResult_t result() const {
    if (result_ != ncclSuccess && made_ != nullptr) *made_ = nullptr;
    return result_;
  }

 private:
  ncclResult_t result_ = ncclSuccess;
  ncclComm_t* made_ = nullptr;
  ncclConfig_t blocking_ = NCCL_CONFIG_INITIALIZER;
};

template <auto function, class... Parameters>
ncclResult_t checked(Parameters... parameters) {
  Arguments arguments;
  (arguments.read(parameters), ...);
  const ncclResult_t result = arguments.result();
  return result == ncclSuccess ? (current().unchecked.*function)(parameters...) : result;
}

// What the provider lacks stays refused by the function's name.
template <auto... functions>
void wrap_if_served(Binding& binding) {
  const auto replace = [&](auto& member, std::remove_reference_t<decltype(member)> function) {
    if (binding.serves(member)) member = function;
  };
  (replace(binding.table.*functions, checked<functions>), ...);
}

}  // namespace

void add_config_checks(Binding& binding, int version_code) {
  Table& table = binding.table;
  binding.unchecked = table;
  // The built-in and the stub take a config, whatever version they announce.
  binding.config_version =
      binding.serves(table.ncclCommInitRankConfig) ? std::max(version_code, first_with_config) : 0;
  if (binding.config_version < first_with_all_of(Struct::communicator)) {
    // These two are emulated where they are not served.
    table.ncclCommInitRankConfig = checked<&Table::ncclCommInitRankConfig>;
    table.ncclCommInitRankScalable = checked<&Table::ncclCommInitRankScalable>;
    wrap_if_served<&Table::ncclCommSplit, &Table::ncclCommShrink, &Table::ncclCommGrow>(binding);
  }
  if (binding.config_version < first_with_all_of(Struct::collective)) {
    wrap_if_served<&Table::ncclReduceConfig, &Table::ncclBroadcastConfig,
                   &Table::ncclAllReduceConfig, &Table::ncclReduceScatterConfig,
                   &Table::ncclAllGatherConfig, &Table::ncclAlltoAllConfig,
                   &Table::ncclGatherConfig, &Table::ncclScatterConfig>(binding);
  }
}

}  // namespace latebind::detail::nccl
