#include "support/sandbox.hpp"

#include <dlfcn.h>
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include "test_config.hpp"

namespace test {
namespace {

std::string existing(const std::string& file, const std::string& what) {
  if (!std::filesystem::exists(file)) skip(what + " is not installed");
  return file;
}

}  // namespace

void skip(const std::string& reason) {
  write_file("skipped", reason);
  std::cout.flush();
  _exit(has_failed ? 1 : 0);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

void set(const std::string& variable, const std::string& value) {
  setenv(variable.c_str(), value.c_str(), 1);
}

std::string path(const std::string& relative) {
  const std::filesystem::path full = scratch + "/" + relative;
  std::filesystem::create_directories(full.parent_path());
  return full;
}

std::string read_file(const std::string& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

std::string write_file(const std::string& relative, std::string_view bytes) {
  std::ofstream(path(relative), std::ios::binary) << bytes;
  return path(relative);
}

void shell(const std::string& command) {
  INFO(command);
  REQUIRE(std::system(command.c_str()) == 0);
}

std::string quoted(const std::string& word) {
  std::string text = " '";
  for (const char letter : word) text += letter == '\'' ? "'\\''" : std::string(1, letter);
  return text + "' ";
}

std::string system_library(const std::string& relative) {
  return existing(TEST_SYSTEM_LIBRARIES "/" + relative, relative);
}

std::string conda_path(const std::string& relative) {
  const char* root = std::getenv("TEST_CONDA_ROOT");
  if (root == nullptr) skip("needs conda-forge providers: ./dev test --full");
  return existing(root + ("/" + relative), relative);
}

std::string real_nccl() {
  for (const char* file :
       {"/usr/local/cuda/lib64/libnccl.so.2", TEST_SYSTEM_LIBRARIES "/libnccl.so.2"}) {
    if (std::filesystem::exists(file) && !TEST_IS_EMULATED) return file;
  }
  return conda_path("nccl-2.12/lib/libnccl.so.2");
}

bool is_resident(const std::string& file) {
  void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

Ending in_child(const std::function<void()>& body) {
  const std::string output = path("child-stderr");
  std::cout.flush();
  const pid_t child = fork();
  if (child == 0) {
    alarm(time_limit_seconds);
    std::signal(SIGABRT, SIG_DFL);  // Some cases expect it; doctest would call it a crash.
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(open(output.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
    try {
      body();
    } catch (const std::exception& error) {
      CHECK_MESSAGE(false, std::string(error.what()));
    } catch (...) {
      has_failed = true;
    }
    std::exit(has_failed ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  Ending ending{WIFSIGNALED(status) ? WTERMSIG(status) : 0, read_file(output)};
  INFO(ending.error_output);
  CHECK((WIFSIGNALED(status) || WEXITSTATUS(status) == 0));
  return ending;
}

std::string afresh(const std::function<void()>& body) {
  const Ending ending = in_child(body);
  INFO(ending.error_output);
  CHECK(ending.signal == 0);
  return ending.error_output;
}

void with_address_space_for(int megabytes, const std::function<void()>& body) {
  if (TEST_IS_EMULATED) skip("the emulator ignores limits on memory");
  if (dlsym(RTLD_DEFAULT, "__sanitizer_print_stack_trace") != nullptr) {
    skip("a sanitizer ends the process when it cannot map memory of its own");
  }
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlim_t used = std::stoul(read_file("/proc/self/statm")) * getpagesize();
  const rlimit tight{used + (static_cast<rlim_t>(megabytes) << 20), usual.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  body();
  setrlimit(RLIMIT_AS, &usual);
}

void enter_empty_root() {
  const std::string id_map = "0 " + std::to_string(geteuid()) + " 1";
  const std::string group_map = "0 " + std::to_string(getegid()) + " 1";
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0) skip("user namespaces are not allowed");
  std::ofstream("/proc/self/setgroups") << "deny";
  std::ofstream("/proc/self/uid_map") << id_map;
  std::ofstream("/proc/self/gid_map") << group_map;
  // The sanitizers read /proc.
  if (mount("/proc", path("proc/").c_str(), nullptr, MS_BIND | MS_REC, nullptr) != 0) {
    skip("mounting in a user namespace is not allowed");
  }
  REQUIRE(chroot(scratch.c_str()) == 0);
  REQUIRE(chdir("/") == 0);
  scratch.clear();
}

}  // namespace test
