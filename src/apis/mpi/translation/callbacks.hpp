// The program's callbacks, as the provider calls them. There is one adapter for each signature.
#pragma once

#include "apis/mpi/thunks.hpp"
#include "apis/mpi/translation/handles.hpp"
#include "apis/mpi/translation/statuses.hpp"

namespace latebind::detail::mpi {

inline int native_result(int code) {
  return code == MPI_SUCCESS ? code : ErrorCoding::in(current_provider(), code);
}

template <class Abi, class Function>
struct Adapter;

// ---- Reductions ----

template <class Abi, class Count>
struct Adapter<Abi, void(void*, void*, Count*, MPI_Datatype*)> {
  static void call(void (*function)(void*, void*, Count*, MPI_Datatype*), void* in, void* inout,
                   Count* count, typename Abi::Handle* native) {
    auto datatype = standard_handle<MPI_Datatype>(*native);
    function(in, inout, count, &datatype);
  }
};

// ---- Error handlers ----

template <class Abi, class Object>
struct Adapter<Abi, void(Object*, int*, ...)> {
  static void call(void (*function)(Object*, int*, ...), NativeHandle<Abi, Object>* native,
                   int* native_code) {
    auto object = standard_handle<Object>(*native);
    int code = ErrorCoding::out(current_provider(), *native_code);
    function(&object, &code);
  }
};

// ---- Attributes. The standard's predefined callbacks are the numbers 0 and 1. ----

template <class Abi, class Object>
struct Adapter<Abi, int(Object, int, void*, void*, void*, int*)> {
  static constexpr bool takes_null = true;

  static int call(int (*function)(Object, int, void*, void*, void*, int*),
                  typename Abi::Handle native, int key, void* state, void* value, void* copy,
                  int* is_copied) {
    if (reinterpret_cast<uintptr_t>(function) <= 1) {
      *is_copied = function != nullptr;
      if (function != nullptr) *static_cast<void**>(copy) = value;
      return MPI_SUCCESS;
    }
    key = KeyvalCoding<Abi>::out(current_provider(), key);
    return native_result(
        function(standard_handle<Object>(native), key, state, value, copy, is_copied));
  }
};

template <class Abi, class Object>
struct Adapter<Abi, int(Object, int, void*, void*)> {
  static constexpr bool takes_null = true;

  static int call(int (*function)(Object, int, void*, void*), typename Abi::Handle native, int key,
                  void* value, void* state) {
    if (function == nullptr) return MPI_SUCCESS;
    key = KeyvalCoding<Abi>::out(current_provider(), key);
    return native_result(function(standard_handle<Object>(native), key, value, state));
  }
};

// ---- Generalised requests ----

template <class Abi>
struct Adapter<Abi, MPI_Grequest_query_function> {
  static int call(MPI_Grequest_query_function* function, void* state,
                  typename Abi::Status* native) {
    // The provider may pass on a status that the program never filled.
    MPI_Status status{untouched, untouched, untouched, {}};
    std::memcpy(status.MPI_internal, native->hidden, sizeof(native->hidden));
    const int code = function(state, &status);
    const Provider& provider = current_provider();
    if (status.MPI_SOURCE != untouched) {
      native->source = RankCoding<Abi>::in(provider, status.MPI_SOURCE);
    }
    if (status.MPI_TAG != untouched) native->tag = TagCoding<Abi>::in(provider, status.MPI_TAG);
    if (status.MPI_ERROR != untouched) native->error = native_result(status.MPI_ERROR);
    std::memcpy(native->hidden, status.MPI_internal, sizeof(native->hidden));
    return native_result(code);
  }
};

// Freeing and cancelling.
template <class Abi, std::integral... Flag>
struct Adapter<Abi, int(void*, Flag...)> {
  static int call(int (*function)(void*, Flag...), void* state, Flag... flag) {
    return native_result(function(state, flag...));
  }
};

// ---- File formats ----

template <class Abi, class Count>
struct Adapter<Abi, int(void*, MPI_Datatype, Count, void*, MPI_Offset, void*)> {
  static int call(int (*function)(void*, MPI_Datatype, Count, void*, MPI_Offset, void*),
                  void* memory, typename Abi::Handle native, Count count, void* file,
                  MPI_Offset position, void* state) {
    return native_result(
        function(memory, standard_handle<MPI_Datatype>(native), count, file, position, state));
  }
};

template <class Abi>
struct Adapter<Abi, MPI_Datarep_extent_function> {
  static int call(MPI_Datarep_extent_function* function, typename Abi::Handle native,
                  MPI_Aint* extent, void* state) {
    return native_result(function(standard_handle<MPI_Datatype>(native), extent, state));
  }
};

// ---- Tool events ----

template <class Abi>
MPI_T_cb_safety standard_safety(int native) {
  return static_cast<MPI_T_cb_safety>(
      Named<Abi, constants::callback_safety>::out(current_provider(), native));
}

template <class Abi>
struct Adapter<Abi, MPI_T_event_cb_function> {
  static void call(MPI_T_event_cb_function* function, MPI_T_event_instance event,
                   MPI_T_event_registration registration, int safety, void* state) {
    function(event, registration, standard_safety<Abi>(safety), state);
  }
};

template <class Abi>
struct Adapter<Abi, MPI_T_event_free_cb_function> {
  static void call(MPI_T_event_free_cb_function* function, MPI_T_event_registration registration,
                   int safety, void* state) {
    function(registration, standard_safety<Abi>(safety), state);
  }
};

template <class Abi>
struct Adapter<Abi, MPI_T_event_dropped_cb_function> {
  static void call(MPI_T_event_dropped_cb_function* function, MPI_Count count,
                   MPI_T_event_registration registration, int source, int safety, void* state) {
    function(count, registration, source, standard_safety<Abi>(safety), state);
  }
};

// ---- The kind ----

template <class Abi, class Function>
auto Callback(const Provider&, Function* function) {
  using Its = Adapter<Abi, Function>;
  constexpr bool takes_null = requires { Its::takes_null; };
  return function != nullptr || takes_null ? thunk_for<Its::call>(function) : nullptr;
}

}  // namespace latebind::detail::mpi
