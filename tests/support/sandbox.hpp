// The files, environment and processes of one test case.
#pragma once

#include <atomic>
#include <functional>
#include <string>
#include <string_view>

namespace test {

inline constexpr unsigned time_limit_seconds = 240;
inline std::string scratch;
inline std::atomic<bool> has_failed = false;

[[noreturn]] void skip(const std::string& reason);

bool contains(std::string_view text, std::string_view part);
void set(const std::string& variable, const std::string& value);

// A path in this case's scratch folder, whose parent exists.
std::string path(const std::string& relative);
std::string read_file(const std::string& file);
std::string write_file(const std::string& relative, std::string_view bytes);

// Fails the case unless the shell command succeeds.
void shell(const std::string& command);
std::string quoted(const std::string& word);

// A real provider from the distribution or from conda-forge. Skips the case if it is absent.
std::string system_library(const std::string& relative);
std::string conda_path(const std::string& relative);
std::string real_nccl();

bool is_resident(const std::string& file);

struct Ending {
  int signal;
  std::string error_output;
};

// Runs `body` in a child, where latebind can bind afresh. Its checks count.
Ending in_child(const std::function<void()>& body);

// The same, for a body that must end normally. Returns what it wrote to stderr.
std::string afresh(const std::function<void()>& body);

// Runs `body` under a limit that leaves so many megabytes of address space.
void with_address_space_for(int megabytes, const std::function<void()>& body);

// Makes the scratch folder this process's root, so that the machine's libraries are really absent.
// Afterwards path("x") is "/x". Skips the case where namespaces are forbidden.
void enter_empty_root();

}  // namespace test
