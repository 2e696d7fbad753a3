#include "intercept/events.hpp"

#include <algorithm>
#include <cstring>

#include "intercept/interceptor.hpp"
#include "intercept/trace_file.hpp"
#include "loader/paths.hpp"
#include "loader/threads.hpp"

namespace latebind::detail::intercept {
namespace {

// The phase and the duration are changed in place.
constexpr std::string_view event_start = R"(,{"ph":"B","dur":                0,"ts":)";
constexpr size_t phase_at = event_start.find('B');
constexpr size_t duration_end = event_start.find('0') + 1;
constexpr int64_t longest_duration = 9'999'999'999'999'999;
constexpr size_t longest_name = 90;
constexpr size_t room_for_result =
    sizeof(R"(,"result":0,"made":"123456789abc","made_rank":1234567890}})");

// What a thread's events have in common, as in `1798607393` and `,"pid":7,"tid":8`.
struct ThreadText {
  const TraceFile* file = nullptr;
  int64_t second = 0;
  Snippet<16> seconds;
  Snippet<32> ids;
};

void write_time_and_ids(LineWriter& line, const Call& call) {
  static constinit thread_local ThreadText of_this_thread;
  ThreadText& text = of_this_thread;
  const int64_t second = call.start / 1'000'000'000;
  if (text.file != call.file || text.second != second) {
    const std::string ids = concat(call.file->process_member(), ",\"tid\":", current_thread_id());
    text = {call.file, second, Snippet<16>(concat(second)), Snippet<32>(ids)};
  }
  const auto nanoseconds = static_cast<uint32_t>(call.start % 1'000'000'000);
  line << text.seconds;
  line.three_digits(nanoseconds / 1'000'000);
  line.three_digits(nanoseconds / 1000 % 1000);
  line << ".";
  line.three_digits(nanoseconds % 1000);
  line << text.ids;
}

[[gnu::always_inline]] inline void write_communicator(LineWriter& line, uint64_t id) {
  line << "\"";
  if (id == Communicator::world) {
    line << "world";
  } else {
    line.hexadecimal(id >> 16);
  }
  line << "\"";
}

// Backwards from the end of the spaces that wait for it.
void write_duration(char* end, uint64_t nanoseconds) {
  end -= 3;
  LineWriter(end).three_digits(nanoseconds % 1000);
  *--end = '.';
  uint64_t microseconds = nanoseconds / 1000;
  do *--end = static_cast<char>('0' + microseconds % 10);
  while ((microseconds /= 10) > 0);
}

bool is_size_or_type(const Argument& argument, bool is_fortran) {
  const std::string_view name = argument.name;
  // Most of Fortran's pointers are to arrays, which may be empty.
  if (argument.type.kind == Kind::pointer_to_constant)
    return is_fortran && (argument.type.bytes == 1 || is_among(name, "m n k nrhs kl ku kd"));
  return argument.type.is_integer() && !name.starts_with("ld") && !name.starts_with("inc") &&
         !name.starts_with("stride") && !(is_fortran && name.ends_with("_length"));
}

std::string_view as_letter(int64_t code) {
  constexpr std::string_view known = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz1?";
  return known.substr(std::min(known.find(static_cast<char>(code)), known.size() - 1), 1);
}

void write_argument(LineWriter& line, const Function::Shown& shown, const dispatch::Frame& frame) {
  const auto& [argument, label, namer] = shown;
  int64_t value = argument.in(frame);
  if (argument.type.kind == Kind::pointer_to_constant) {
    const void* address = frame.integer<const void*>(argument.word);
    if (address == nullptr) return;
    value = argument.type.bytes == 1   ? *static_cast<const unsigned char*>(address)
            : argument.type.bytes == 4 ? *static_cast<const int32_t*>(address)
                                       : *static_cast<const int64_t*>(address);
  }
  line << label;
  namer != nullptr ? line << "\"" << namer(value) << "\"" : line << value;
}

// Its last bytes, since a line has a fixed length. For that too, nothing is escaped but replaced.
std::string as_json_text(std::string_view whole, size_t most_bytes) {
  std::string text(whole.substr(whole.size() - std::min(whole.size(), most_bytes)));
  const auto needs_escape = [](char each) {
    return each < ' ' || each > '~' || contains("\"\\", {&each, 1});
  };
  std::ranges::replace_if(text, needs_escape, '?');
  return concat("\"", text, "\"");
}

}  // namespace

void prepare_events(Function& function, std::string_view api,
                    const std::function<Namer(const Argument&)>& namer_of) {
  function.heading = Snippet<160>(concat(",\"name\":", as_json_text(function.name, longest_name),
                                         ",\"cat\":", as_json_text(api, 24), ",\"args\":{"));
  for (const Argument& argument : function.signature.arguments) {
    Namer namer = namer_of(argument);
    if (namer == nullptr && !is_size_or_type(argument, function.name.ends_with('_'))) continue;
    if (argument.type.bytes == 1) namer = as_letter;
    // The event has members of these names.
    const bool is_taken = is_among(argument.name, "rank result");
    function.shown.push_back(
        {argument, Snippet<48>(concat(",\"", is_taken ? "given_" : "", argument.name, "\":")),
         namer});
  }
}

void write_provider(TraceFile& file, std::string_view api, const loader::Report& report,
                    bool is_first) {
  std::string text =
      concat(R"(,{"ph":"M","name":"provider")", file.process_member(), R"(,"args":{"api":)",
             as_json_text(api, 24), R"(,"provider":)", as_json_text(report.provider, 24),
             R"(,"version":)", as_json_text(report.version, 16), R"(,"file":)",
             as_json_text(loader::real_path(report.path), 150), "}}");
  text.resize(TraceFile::line_bytes - 1, ' ');
  char* const line = file.claim_line();
  if (line == nullptr) return;
  std::ranges::copy(text, line);
  if (!is_first) file.release_line(line);
}

void begin_event(Call& call, int rank) {
  call.line = call.file->claim_line();
  if (call.line == nullptr) return;

  constexpr size_t last = TraceFile::line_bytes - 1;
  alignas(64) char text[2 * TraceFile::line_bytes];
  LineWriter line(text);
  line << event_start;
  write_time_and_ids(line, call);
  line << call.function.heading << "\"rank\":" << rank;
  if (call.communicator.id != Communicator::unknown) {
    line << ",\"comm\":";
    write_communicator(line, call.communicator.id);
    line << ",\"ranks\":" << call.communicator.size
         << ",\"seq\":" << static_cast<int64_t>(call.communicator.collectives);
  }
  for (const Function::Shown& shown : call.function.shown) {
    char* const before = line.end();
    write_argument(line, shown, call.frame);
    if (line.end() + room_for_result > text + last) line.go_back_to(before);
  }
  call.length = line.end() - text;
  line << "}}";
  std::memset(line.end(), ' ', 64);
  // In one piece, GCC would take a slow string instruction.
#pragma GCC unroll 5
  for (size_t at = 0; at < TraceFile::line_bytes; at += 64) {
    const size_t bytes = std::min<size_t>(64, last - at);  // The newline stays.
    text + at < line.end() ? std::memcpy(call.line + at, text + at, bytes)
                           : std::memset(call.line + at, ' ', bytes);
  }
}

void end_event(const Call& call) {
  // A call that forks may return in the child too.
  if (call.line == nullptr || call.file != TraceFile::of_this_process()) return;
  write_duration(call.line + duration_end,
                 std::clamp<int64_t>(nanoseconds_since_1970() - call.start, 0, longest_duration));
  LineWriter line(call.line + call.length);
  if (call.code) line << ",\"result\":" << *call.code;
  if (call.made.id != Communicator::unknown && call.made.size > 0) {
    line << ",\"made\":";
    write_communicator(line, call.made.id);
    if (call.made.rank != no_rank) line << ",\"made_rank\":" << call.made.rank;
  }
  line << "}}";
  call.line[phase_at] = 'X';
  // Ranks that poll would otherwise lose the very call that tells how far they came.
  const uint64_t id = call.communicator.id;
  id != Communicator::unknown ? call.file->keep_line(call.line, id)
                              : call.file->release_line(call.line);
}

}  // namespace latebind::detail::intercept
