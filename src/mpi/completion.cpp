// The functions that need no provider, or follow exactly from others that it has.

#include <algorithm>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "mpi/binding.hpp"
#include "mpi/constants.hpp"
#include "mpi/narrowing.hpp"
#include "mpi/refusal.hpp"
#include "mpi/standard.hpp"

// NOLINTBEGIN(performance-no-int-to-ptr): the ABI's predefined handles are such pointers.
namespace latebind::detail::mpi {
namespace {

// Addresses may wrap around.
MPI_Aint add(MPI_Aint base, MPI_Aint offset) { return static_cast<uintptr_t>(base) + offset; }
MPI_Aint subtract(MPI_Aint first, MPI_Aint second) {
  return static_cast<uintptr_t>(first) - second;
}

void require(bool are_arguments_given) {
  if (!are_arguments_given) throw Refusal{MPI_ERR_ARG, "an argument is null or negative"};
}

template <int MPI_Status::*member>
int get_member(const MPI_Status* status, int* value) {
  require(status != nullptr && value != nullptr);
  *value = status->*member;
  return MPI_SUCCESS;
}

template <int MPI_Status::*member>
int set_member(MPI_Status* status, int value) {
  require(status != nullptr);
  status->*member = value;
  return MPI_SUCCESS;
}

int get_abi_info(MPI_Info* info) {
  static_assert(sizeof(MPI_Aint) == 8 && sizeof(MPI_Count) == 8 && sizeof(MPI_Offset) == 8);
  int code = current_table().MPI_Info_create(info);
  for (const char* key : {"mpi_aint_size", "mpi_count_size", "mpi_offset_size"}) {
    if (code == MPI_SUCCESS) code = current_table().MPI_Info_set(*info, key, "8");
  }
  return code;
}

int get_info_string(MPI_Info info, const char* key, int* capacity, char* value, int* flag) {
  require(capacity != nullptr && *capacity >= 0);
  int length = 0;
  int code = current_table().MPI_Info_get_valuelen(info, key, &length, flag);
  if (code != MPI_SUCCESS || *flag == 0) return code;
  if (*capacity > 0) code = current_table().MPI_Info_get(info, key, *capacity - 1, value, flag);
  *capacity = length + 1;
  return code;
}

// Numbers for the handles that are not predefined. Providers reuse handles, and with them the
// numbers, so none is ever given back.
class HandleNumbers {
 public:
  template <class Handle>
  static int to_int(Handle handle) noexcept {
    const auto bits = reinterpret_cast<uintptr_t>(handle);
    if (bits < first) return static_cast<int>(bits);
    const std::scoped_lock lock(mutex);
    try {
      if (known == nullptr) known = new HandleNumbers;
      if (!known->numbers_.contains(bits)) known->handles_.push_back(bits);
      return known->numbers_.try_emplace(bits, first + known->handles_.size() - 1).first->second;
    } catch (const std::bad_alloc&) {
      return 0;
    }
  }

  // A number that was never given out makes a handle that every function rejects.
  template <class Handle>
  static Handle from_int(int number) noexcept {
    const auto bits = static_cast<uintptr_t>(number);
    if (bits < constants::predefined_limit) return reinterpret_cast<Handle>(bits);
    const std::scoped_lock lock(mutex);
    if (known == nullptr || bits - first >= known->handles_.size()) return nullptr;
    return reinterpret_cast<Handle>(known->handles_[bits - first]);
  }

 private:
  // The standard keeps the lower ones.
  static constexpr uintptr_t first = 4096;
  static inline constinit std::mutex mutex;
  static inline constinit HandleNumbers* known = nullptr;

  std::unordered_map<uintptr_t, int> numbers_;
  std::vector<uintptr_t> handles_;
};

}  // namespace

void Binding::complete() {
  const auto offer = [&]<class Function>(Function*& member, std::type_identity_t<Function>* with) {
    if (!serves(member)) serve(member, with);
  };
  offer(table.MPI_Get_version, get_version);
  offer(table.MPI_Abi_get_version, get_abi_version);
  offer(table.MPI_Abi_get_info, get_abi_info);
  offer(table.MPI_Aint_add, add);
  offer(table.MPI_Aint_diff, subtract);

#define OFFER_GUARDED(name, function) offer(table.name, guarded<index_of(#name), function>)
  OFFER_GUARDED(MPI_Info_get_string, get_info_string);
  OFFER_GUARDED(MPI_Status_get_source, get_member<&MPI_Status::MPI_SOURCE>);
  OFFER_GUARDED(MPI_Status_set_source, set_member<&MPI_Status::MPI_SOURCE>);
  OFFER_GUARDED(MPI_Status_get_tag, get_member<&MPI_Status::MPI_TAG>);
  OFFER_GUARDED(MPI_Status_set_tag, set_member<&MPI_Status::MPI_TAG>);
  OFFER_GUARDED(MPI_Status_get_error, get_member<&MPI_Status::MPI_ERROR>);
  OFFER_GUARDED(MPI_Status_set_error, set_member<&MPI_Status::MPI_ERROR>);
#undef OFFER_GUARDED

  const auto offer_numbers = [&]<class Handle>(int (*&to_int)(Handle), Handle (*&from_int)(int)) {
    offer(to_int, HandleNumbers::to_int<Handle>);
    offer(from_int, HandleNumbers::from_int<Handle>);
  };
  offer_numbers(table.MPI_Comm_toint, table.MPI_Comm_fromint);
  offer_numbers(table.MPI_Errhandler_toint, table.MPI_Errhandler_fromint);
  offer_numbers(table.MPI_File_toint, table.MPI_File_fromint);
  offer_numbers(table.MPI_Group_toint, table.MPI_Group_fromint);
  offer_numbers(table.MPI_Info_toint, table.MPI_Info_fromint);
  offer_numbers(table.MPI_Message_toint, table.MPI_Message_fromint);
  offer_numbers(table.MPI_Op_toint, table.MPI_Op_fromint);
  offer_numbers(table.MPI_Request_toint, table.MPI_Request_fromint);
  offer_numbers(table.MPI_Session_toint, table.MPI_Session_fromint);
  offer_numbers(table.MPI_Type_toint, table.MPI_Type_fromint);
  offer_numbers(table.MPI_Win_toint, table.MPI_Win_fromint);

  // An erratum added these two, and made the counts of their plain forms ints.
  if (serves(table.MPI_Psend_init_c)) serve(table.MPI_Psend_init, table.MPI_Psend_init_c);
  if (serves(table.MPI_Precv_init_c)) serve(table.MPI_Precv_init, table.MPI_Precv_init_c);

  const Table narrowings = narrowing_table();
  for (size_t index = 1; index < std::size(function_names); ++index) {
    const auto narrowing = reinterpret_cast<const dispatch::Entry*>(&narrowings)[index];
    if (narrowing != nullptr && !serves(index) && serves(index - 1)) serve(index, narrowing);
  }
}

}  // namespace latebind::detail::mpi
// NOLINTEND(performance-no-int-to-ptr)
