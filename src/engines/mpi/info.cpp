#include <algorithm>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/communicator.hpp"
#include "engines/mpi/entry.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

void require_valid(std::string_view key) {
  require(!key.empty() && key.size() < MPI_MAX_INFO_KEY, MPI_ERR_INFO_KEY,
          "the key is empty or too long");
}

// Null if the key is not set.
const std::string* look_up(const Ref<Info>& info, const char* key, NonNull<int> is_set) {
  const std::string* found = info->find(key);
  *is_set = found != nullptr;
  return found;
}

void create_info(NonNull<MPI_Info> info) { *info = Ref(Info{}).new_handle(); }

void duplicate_info(const Ref<Info>& info, NonNull<MPI_Info> copy) {
  *copy = Ref(Info{{}, info->pairs, info->positions}).new_handle();
}

void create_from_environment(int, char**, NonNull<MPI_Info> info) {
  duplicate_info(MPI_INFO_ENV, info);
}

void free_info(NonNull<MPI_Info> handle) {
  const Ref<Info> info(*handle);
  require(!info->is_predefined(), MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
  info.release_handle();
  *handle = MPI_INFO_NULL;
}

void set(const Ref<Info>& info, NonNull<const char> key, NonNull<const char> value) {
  info->set(&*key, &*value);
}

void remove(const Ref<Info>& info, NonNull<const char> key) { info->remove(&*key); }

void get_string(const Ref<Info>& info, NonNull<const char> key, NonNull<int> capacity, char* value,
                NonNull<int> is_set) {
  const auto text = array_of(value, *capacity);
  const std::string* found = look_up(info, key, is_set);
  if (found == nullptr) return;
  if (!text.empty()) copy_text(*found, text.data(), text.size());
  *capacity = static_cast<int>(found->size()) + 1;
}

void get(const Ref<Info>& info, NonNull<const char> key, int length, char* value,
         NonNull<int> is_set) {
  require(length >= 0, MPI_ERR_ARG, "the length is negative");
  int capacity = std::min(length, int{MPI_MAX_INFO_VAL}) + 1;
  get_string(info, key, &capacity, value, is_set);
}

void get_length(const Ref<Info>& info, NonNull<const char> key, NonNull<int> length,
                NonNull<int> is_set) {
  if (const auto* found = look_up(info, key, is_set)) *length = static_cast<int>(found->size());
}

void count_keys(const Ref<Info>& info, NonNull<int> count) {
  *count = static_cast<int>(info->pairs.size());
}

void get_key(const Ref<Info>& info, int index, NonNull<char> key) {
  require(index >= 0 && index < std::ssize(info->pairs), MPI_ERR_ARG, "there is no such key");
  copy_text(info->pairs[index].first, key, MPI_MAX_INFO_KEY);
}

}  // namespace

std::vector<Ref<Info>> Info::predefined() {
  Info environment{{MPI_INFO_ENV}};
  environment.set("maxprocs", "1");
  return {Ref(std::move(environment))};
}

const std::string* Info::find(std::string_view key) const {
  require_valid(key);
  const auto found = positions.find(key);
  return found != positions.end() ? &pairs[found->second].second : nullptr;
}

void Info::set(std::string_view key, std::string_view value) {
  require_valid(key);
  require(value.size() < MPI_MAX_INFO_VAL, MPI_ERR_INFO_VALUE, "the value is too long");
  if (const auto found = positions.find(key); found != positions.end()) {
    pairs[found->second].second = value;
    return;
  }
  pairs.emplace_back(key, value);
  try {
    positions.emplace(key, pairs.size() - 1);
  } catch (const std::bad_alloc&) {
    pairs.pop_back();
    throw;
  }
}

void Info::remove(std::string_view key) {
  require(find(key) != nullptr, MPI_ERR_INFO_NOKEY, "the key is not set");
  const auto removed = positions.find(key);
  positions.at(pairs.back().first) = removed->second;
  pairs[removed->second].swap(pairs.back());
  pairs.pop_back();
  positions.erase(removed);
}

void add_info(Table& table) {
  SERVE(Info_create, create_info);
  SERVE(Info_create_env, create_from_environment);
  SERVE(Info_dup, duplicate_info);
  SERVE(Info_free, free_info);
  SERVE(Info_set, set);
  SERVE(Info_delete, remove);
  SERVE(Info_get, get);
  SERVE(Info_get_string, get_string);
  SERVE(Info_get_valuelen, get_length);
  SERVE(Info_get_nkeys, count_keys);
  SERVE(Info_get_nthkey, get_key);
}

}  // namespace latebind::detail::mpi::builtin
