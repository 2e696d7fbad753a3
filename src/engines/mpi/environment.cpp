// Starting and ending, and what a process can ask about itself.
#include <unistd.h>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "config.hpp"
#include "engines/mpi/builtin.hpp"
#include "engines/mpi/communicator.hpp"
#include "engines/mpi/entry.hpp"
#include "engines/mpi/standard.hpp"
#include "loader/log.hpp"
#include "loader/text.hpp"

namespace latebind::detail::mpi::builtin {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constinit bool has_started = false;
constinit bool has_ended = false;
constinit int thread_level = MPI_THREAD_SINGLE;
constinit std::optional<std::thread::id> main_thread;

void init_thread(int*, char***, int required, NonNull<int> provided) {
  require(!has_started, MPI_ERR_OTHER, "MPI can be initialised only once");
  require(required == MPI_THREAD_SINGLE || required == MPI_THREAD_FUNNELED ||
              required == MPI_THREAD_SERIALIZED || required == MPI_THREAD_MULTIPLE,
          MPI_ERR_ARG, "invalid thread level");
  has_started = true;
  thread_level = *provided = required;
  main_thread = std::this_thread::get_id();
}

void init(int* argc, char*** argv) {
  int provided = 0;
  init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

void finalize() {
  for (MPI_Comm const comm : {MPI_COMM_SELF, MPI_COMM_WORLD}) {
    Comm(comm)->attributes.remove_all(comm);
  }
  has_ended = true;
}

template <const auto& value>
void give(NonNull<int> answer) {
  *answer = value;
}

void is_main_thread(NonNull<int> flag) { *flag = main_thread == std::this_thread::get_id(); }

void abort_process(MPI_Comm, int exit_code) {
  const std::string message = concat("the program called MPI_Abort with code ", exit_code, ".");
  unlocked([&] { log(Level::error, message); });
  std::fflush(nullptr);
  std::_Exit(exit_code);
}

void get_library_version(NonNull<char> text, NonNull<int> length) {
  give_text(concat("latebind ", config::version, " (built-in, one rank)"), text, length,
            MPI_MAX_LIBRARY_VERSION_STRING);
}

void get_processor_name(NonNull<char> name, NonNull<int> length) {
  require(gethostname(name, MPI_MAX_PROCESSOR_NAME) == 0, MPI_ERR_OTHER, "gethostname failed");
  *length = static_cast<int>(std::string_view(name).size());
}

void allocate(MPI_Aint size, MPI_Info, NonNull<void*> base) {
  require(size >= 0, MPI_ERR_ARG, "the size is negative");
  *base = std::malloc(std::max<MPI_Aint>(size, 1));
  if (*base == nullptr) throw std::bad_alloc();
}

void release(void* base) { std::free(base); }

void get_address(const void* location, NonNull<MPI_Aint> address) {
  *address = reinterpret_cast<MPI_Aint>(location);
}

// It is there for a profiler to wrap.
void control_profiler(int) {}

}  // namespace

constinit ForkSafeMutex mutex;

void require_running(std::string_view function) {
  if (has_started && !has_ended) return;
  const auto is_named = [&](std::string_view part) { return contains(function, part); };
  const bool is_always_legal = std::ranges::any_of(
      words("MPI_Init MPI_Finalized MPI_Abort _version MPI_Info_ MPI_Err _error_"), is_named);
  require(is_always_legal, MPI_ERR_OTHER,
          has_ended ? "MPI_Finalize has been called" : "MPI_Init has not been called");
}

bool are_threads_concurrent() { return thread_level == MPI_THREAD_MULTIPLE; }

void add_environment(Table& table) {
  SERVE(Init, init);
  SERVE(Init_thread, init_thread);
  SERVE(Finalize, finalize);
  SERVE(Initialized, give<has_started>);
  SERVE(Finalized, give<has_ended>);
  SERVE(Query_thread, give<thread_level>);
  SERVE(Is_thread_main, is_main_thread);
  SERVE(Abort, abort_process);
  SERVE(Get_library_version, get_library_version);
  SERVE(Get_processor_name, get_processor_name);
  SERVE(Alloc_mem, allocate);
  SERVE(Free_mem, release);
  SERVE(Get_address, get_address);
  SERVE(Pcontrol, control_profiler);
  table.MPI_Wtime = [] { return Seconds(Clock::now().time_since_epoch()).count(); };
  table.MPI_Wtick = [] { return Seconds(Clock::duration(1)).count(); };
}

}  // namespace latebind::detail::mpi::builtin
