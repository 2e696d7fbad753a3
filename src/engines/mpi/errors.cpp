// Error handlers, classes and codes.
#include <array>
#include <climits>
#include <map>

#include "engines/mpi/builtin.hpp"
#include "engines/mpi/communicator.hpp"
#include "engines/mpi/entry.hpp"
#include "engines/mpi/standard.hpp"
#include "loader/log.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi::builtin {

constinit int last_used_code = MPI_ERR_LASTCODE;

std::vector<Ref<Handler>> Handler::predefined() {
  return {Ref(Handler{{MPI_ERRORS_ARE_FATAL}}), Ref(Handler{{MPI_ERRORS_ABORT}}),
          Ref(Handler{{MPI_ERRORS_RETURN}})};
}

namespace {

struct Added {
  int error_class;
  std::string text{};
};

constinit Lazy<std::map<int, Added>> added_codes;

Added& added(int code) {
  require(added_codes->contains(code), MPI_ERR_ARG, "the program did not add that error code");
  return added_codes->at(code);
}

// A code is just its class, so its text tells of that class's latest failure.
constinit std::array<const char*, class_count> latest_reasons{};

std::string text_of(int code) {
  if (added_codes->contains(code)) return added(code).text;
  std::array<char, MPI_MAX_ERROR_STRING> name{};
  int length = 0;
  if (name_error_class(code, name.data(), &length) != MPI_SUCCESS) return concat("error ", code);
  return name.data();
}

void get_class(int code, NonNull<int> error_class) {
  if (get_error_class(code, error_class) != MPI_SUCCESS) *error_class = added(code).error_class;
}

void get_text(int code, NonNull<char> text, NonNull<int> length) {
  int error_class = 0;
  get_class(code, &error_class);
  const char* reason = code < class_count ? latest_reasons[code] : nullptr;
  give_text(reason ? concat(text_of(code), ": ", reason) : text_of(code), text, length,
            MPI_MAX_ERROR_STRING);
}

int add(int error_class) {
  require(last_used_code < INT_MAX, MPI_ERR_OTHER, "every error code has been used");
  added_codes->emplace(last_used_code + 1, Added{error_class});
  return ++last_used_code;
}

void add_class(NonNull<int> error_class) { *error_class = add(last_used_code + 1); }

void add_code(int error_class, NonNull<int> code) {
  get_class(error_class, &error_class);
  *code = add(error_class);
}

void add_text(int code, NonNull<const char> text) { added(code).text = text; }
void remove_text(int code) { added(code).text.clear(); }

void remove_code(int code) {
  require(added(code).text.empty(), MPI_ERR_ARG, "the code still has a text");
  added_codes->erase(code);
}

void create_handler(MPI_Comm_errhandler_function* function, NonNull<MPI_Errhandler> handler) {
  require(function != nullptr, MPI_ERR_ARG, "the function is null");
  *handler = Ref(Handler{{}, function}).new_handle();
}

void free_handler(NonNull<MPI_Errhandler> handler) {
  Ref<Handler>(*handler).release_handle();
  *handler = MPI_ERRHANDLER_NULL;
}

void set_handler(const Comm& comm, const Ref<Handler>& handler) { comm->handler = handler; }
void get_handler(const Comm& comm, NonNull<MPI_Errhandler> handler) {
  *handler = comm->handler.new_handle();
}

void handle(const Comm& comm, int code, std::string_view function, const char* reason) {
  if (auto* own = comm->handler->function) {
    MPI_Comm handle = comm->handle;
    unlocked([&] { own(&handle, &code); });
  } else if (comm->handler->handle != MPI_ERRORS_RETURN) {
    const std::string message =
        concat(function, " in the built-in MPI: ", reason, " (", printable(text_of(code)), ").");
    unlocked([&] { log_and_abort(message); });
  }
}

void call_handler(const Comm& comm, int code) {
  handle(comm, code, "MPI_Comm_call_errhandler", "the communicator's errors are fatal");
}

Comm comm_or_self(MPI_Comm comm) {
  try {
    return comm;
  } catch (const Failure&) {
    return MPI_COMM_SELF;
  }
}

}  // namespace

int raise(std::string_view function, MPI_Comm comm, Failure failure) try {
  if (failure.code > 0 && failure.code < class_count) latest_reasons[failure.code] = failure.reason;
  handle(comm_or_self(failure.comm != nullptr ? failure.comm : comm), failure.code, function,
         failure.reason);
  return failure.code;
} catch (const std::bad_alloc&) {
  log_and_abort(failure.reason);
}

void add_errors(Table& table) {
  SERVE(Error_class, get_class);
  SERVE(Error_string, get_text);
  SERVE(Add_error_class, add_class);
  SERVE(Add_error_code, add_code);
  SERVE(Add_error_string, add_text);
  SERVE(Remove_error_class, remove_code);
  SERVE(Remove_error_code, remove_code);
  SERVE(Remove_error_string, remove_text);
  SERVE(Comm_create_errhandler, create_handler);
  SERVE(Errhandler_free, free_handler);
  SERVE(Comm_set_errhandler, set_handler);
  SERVE(Comm_get_errhandler, get_handler);
  SERVE(Comm_call_errhandler, call_handler);
}

}  // namespace latebind::detail::mpi::builtin
