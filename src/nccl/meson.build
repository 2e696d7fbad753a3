core_sources += files('api.cpp', 'unserved.cpp')
if not get_option('nccl')
  subdir_done()
endif

core_sources += files(
  'builtin/call.cpp', 'builtin/collectives.cpp', 'builtin/communicator.cpp', 'builtin/error.cpp',
  'builtin/descriptor.cpp', 'builtin/mpi_wire.cpp', 'builtin/network.cpp', 'builtin/roll_call.cpp', 'builtin/scheduler.cpp',
  'builtin/exchange.cpp', 'builtin/identity.cpp', 'builtin/join_tasks.cpp', 'builtin/joining.cpp',
  'builtin/memory.cpp', 'builtin/mpi_calls.cpp', 'builtin/mpi_meeting.cpp',
  'builtin/mpi_transport.cpp', 'builtin/rendezvous.cpp', 'builtin/segment.cpp',
  'builtin/shared_meeting.cpp', 'builtin/shared_transport.cpp', 'builtin/staging.cpp',
  'builtin/task.cpp', 'builtin/transfer.cpp', 'emulations.cpp', 'examiner.cpp',
)
core_sources += files('configs.cpp')

parts += static_library(
  'nccl_reduction', 'builtin/reduction.cpp',
  # Lets the compiler compute both sides of a choice, which vectorising takes.
  cpp_args: '-fno-trapping-math',
  override_options: fast_options,
  kwargs: part_options,
)
