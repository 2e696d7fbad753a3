// A trace as a ring of lines of one length, in a mapped file. What is written there outlasts any
// end of the process, and between two writes the file is whole JSON.
#pragma once

#include <sys/types.h>
#include <array>
#include <atomic>
#include <memory>
#include <string>

#include "loader/fork_safe_mutex.hpp"

namespace latebind::detail::intercept {

class TraceFile {
 public:
  static constexpr size_t line_bytes = 320;

  // Makes the file at the first call, and at the first in a forked child. Null if it could not.
  static TraceFile* of_this_process() {
    TraceFile* const file = own_file_;
    return file != nullptr ? file : open_once();
  }

  // The oldest line that no running call holds. Null if none was found.
  char* claim_line();
  void release_line(const char* line);
  // Releases the line that was last kept under that key instead, or under a few others.
  void keep_line(const char* line, uint64_t key);

  // As in `,"pid":7`.
  [[nodiscard]] const std::string& process_member() const { return process_member_; }

 private:
  TraceFile(const std::string& wanted, size_t bytes);

  static TraceFile* open_once();
  int create(const std::string& wanted);
  bool extend(int descriptor, size_t lines);
  void grow_past(size_t line);

  static inline constinit std::atomic<TraceFile*> own_file_ = nullptr;

  std::string path_, process_member_;
  // What the file last gained. Made anew each time, it would cost as many page faults as the file.
  std::string blank_;
  ino_t inode_ = 0;
  // The heading is line 0.
  char* lines_ = nullptr;
  size_t most_lines_;
  std::unique_ptr<std::atomic<bool>[]> is_held_;
  std::atomic<size_t> claims_ = 0, line_count_ = 0;
  std::atomic<bool> can_grow_ = true, has_wrapped_ = false;
  std::atomic<bool> has_run_out_ = false;
  std::array<std::atomic<const char*>, 1021> kept_{};
  ForkSafeMutex growth_mutex_;
};

}  // namespace latebind::detail::intercept
