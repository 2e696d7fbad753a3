#include "mpi/provider.hpp"

#include "loader/shared_object.hpp"
#include "loader/text.hpp"
#include "mpi/launcher.hpp"

namespace latebind::detail::mpi {
namespace {

// The communicator whose error handler hears of a failed call.
MPI_Comm comm_among() { return MPI_COMM_SELF; }

template <class First, class... Rest>
MPI_Comm comm_among(First first, Rest... rest) {
  if constexpr (std::is_same_v<First, MPI_Comm>) return first;
  return comm_among(rest...);
}

struct Unsupported {
  template <size_t index, class Result, class... Arguments>
  static Result call(Arguments... arguments) {
    return current_provider().refuse(index, comm_among(arguments...));
  }
};

constinit Published<std::string> init_failure;

[[noreturn]] void abort_after_failed_init() { log_and_abort(*init_failure.get()); }

}  // namespace

Provider::Provider(const loader::SharedObject& object, bool is_open_mpi, int major_version)
    : TableBinding(function_names, dispatch::table_of<Table, Unsupported>()),
      call_errhandler_(object.function<int(uintptr_t, int)>("MPI_Comm_call_errhandler")),
      is_open_mpi_(is_open_mpi),
      major_version_(major_version) {
  for (size_t index = 0; index < natives_.size(); ++index) {
    natives_[index] = object.function<void()>(function_names[index].text);
  }

  const auto look_up = [&](const constants::Handle& handle) -> uintptr_t {
    if (is_open_mpi)
      return reinterpret_cast<uintptr_t>(object.bound_symbol(handle.open_mpi_symbol));
    return has(handle.mpich) ? static_cast<Mpich::Handle>(handle.mpich.value) : 0;
  };
  namespace kinds = constants;
  for (const Handles kind : std::initializer_list<Handles>{
           kinds::op, kinds::comm, kinds::group, kinds::win, kinds::file, kinds::session,
           kinds::message, kinds::info, kinds::errhandler, kinds::request, kinds::datatype}) {
    for (const constants::Handle& handle : kind) {
      // A handle that the provider lacks becomes the null one, which it rejects.
      const uintptr_t native = look_up(handle);
      handles_[handle.standard] = native != 0 ? native : handles_[kind.front().standard];
    }
  }
}

int Provider::finish_init(int code) const noexcept {
  int size = 0;
  if (code != MPI_SUCCESS || table.MPI_Comm_size(MPI_COMM_WORLD, &size) != MPI_SUCCESS) return code;
  try {
    const std::string mismatch = check_world_size(size);
    if (mismatch.empty()) return MPI_SUCCESS;
    log(Level::error,
        init_failure.set(concat("MPI_Init failed: ", mismatch, "\n", c_report().text)));
  } catch (...) {
    return MPI_ERR_NO_MEM;
  }
  for (size_t index = 0; index < natives_.size(); ++index) {
    const bool is_always_legal =
        index == index_of("MPI_Initialized") || index == index_of("MPI_Finalized") ||
        index == index_of("MPI_Get_library_version") || index == index_of("MPI_Error_string");
    if (!is_always_legal) natives_[index] = abort_after_failed_init;
  }
  return MPI_ERR_OTHER;
}

bool Provider::is_running() const {
  int has_started = 0;
  int has_ended = 0;
  native<int(int*)>(index_of("MPI_Initialized"))(&has_started);
  native<int(int*)>(index_of("MPI_Finalized"))(&has_ended);
  return has_started != 0 && has_ended == 0;
}

int Provider::standard_class(int native_class) const {
  return is_open_mpi_ ? standard_number<OpenMpi>(constants::error_class, native_class)
                      : standard_number<Mpich>(constants::error_class, native_class);
}

int Provider::native_class_of(int native_code) const {
  int native_class = native_code;
  native<int(int, int*)>(index_of("MPI_Error_class"))(native_code, &native_class);
  return native_class;
}

int Provider::standard_error(int native) const {
  if (const int plain = standard_class(native); plain != MPI_UNDEFINED) return plain;
  const int error_class = standard_class(native_class_of(native));
  if (error_class == MPI_UNDEFINED) return MPI_ERR_OTHER;
  const size_t slot = next_detail_++ % detail_slots;
  details_[slot] = native;
  return first_detailed_code + static_cast<int>(slot) * class_count + error_class;
}

int Provider::native_error(int standard) const {
  if (standard >= first_detailed_code && standard <= MPI_ERR_LASTCODE) {
    const int detail = details_[(standard - first_detailed_code) / class_count];
    standard %= class_count;
    // The slot may have gone to a later error.
    if (detail != 0 && standard_class(native_class_of(detail)) == standard) return detail;
  }
  return is_open_mpi_ ? native_number<OpenMpi>(constants::error_class, standard)
                      : native_number<Mpich>(constants::error_class, standard);
}

int Provider::refuse(size_t index, MPI_Comm comm) const {
  api.refuse(index, Level::warn);
  if (is_running()) {
    call_errhandler_(native_handle(reinterpret_cast<uintptr_t>(comm)),
                     native_error(MPI_ERR_UNSUPPORTED_OPERATION));
  }
  return MPI_ERR_UNSUPPORTED_OPERATION;
}

}  // namespace latebind::detail::mpi
