// latebind beside what else a process does. tests/hosts has the hosts that need their own build.
#include <cblas.h>
#include <dlfcn.h>
#include <nccl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <filesystem>
#include <thread>

#include "first_call.hpp"
#include "support/checks.hpp"

using latebind::nccl;

namespace {

template <class Value>
Value* symbol_of(const std::string& library, const char* name) {
  return reinterpret_cast<Value*>(dlsym(dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD), name));
}

}  // namespace

TEST_CASE("the provider's symbols stay out of the host's sight, and the provider stays loaded") {
  const std::string file = fake_nccl("libnccl.so.2", 21801);
  set("LATEBIND_NCCL", file);
  CHECK(version() == 21801);
  CHECK(dlerror() == nullptr);
  CHECK(is_resident(file));
  CHECK(dlsym(RTLD_DEFAULT, "ncclGetVersion") == nullptr);
}

TEST_CASE("the host's symbols come first for the provider, as a replaced malloc must") {
  const std::string hosts =
      build_library("libhost.so", "quirks.c", "-DPROVIDES=allocator -DVALUE=1");
  REQUIRE(dlopen(hosts.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr);
  const std::string file =
      quirky_nccl("libnccl.so.2", "NEEDS=allocator", {.flags = "-DPROVIDES=allocator -DVALUE=2"});
  set("LATEBIND_NCCL", file);
  CHECK(version() == 21801);
  CHECK(symbol_of<int()>(file, "call_needed")() == 1);
}

TEST_CASE("a library that becomes global later does not capture the provider's own calls") {
  const std::string file =
      quirky_nccl("libnccl.so.2", "NEEDS=kernel", {.flags = "-DPROVIDES=kernel -DVALUE=2"});
  set("LATEBIND_NCCL", file);
  CHECK(version() == 21801);
  const std::string later = build_library("liblater.so", "quirks.c", "-DPROVIDES=kernel -DVALUE=1");
  REQUIRE(dlopen(later.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr);
  CHECK(symbol_of<int()>(file, "call_needed")() == 2);
}

TEST_CASE("a neighbour that links another NCCL keeps its own") {
  const std::string theirs = fake_nccl("theirs/libnccl.so.2", 22703);
  REQUIRE(dlopen(theirs.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr);
  set("LATEBIND_NCCL", fake_nccl("ours/libnccl.so.2", 21801));
  CHECK(version() == 21801);
  int code = 0;
  reinterpret_cast<decltype(&ncclGetVersion)>(dlsym(RTLD_DEFAULT, "ncclGetVersion"))(&code);
  CHECK(code == 22703);
  CHECK_CONTAINS(nccl().report().text, "the program links another NCCL directly");
}

TEST_CASE("an NCCL that the search finds is passed over if its own calls would reach another") {
  const std::string theirs =
      quirky_nccl("theirs/libother.so", "PROVIDES=inner", {.flags = "-DVALUE=1"});
  REQUIRE(dlopen(theirs.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr);
  const std::string ours =
      quirky_nccl("ours/libnccl.so.2", "NEEDS=inner", {.flags = "-DPROVIDES=inner -DVALUE=2"});
  set("LD_LIBRARY_PATH", path("ours"));
  CHECK(result_at(nccl(), ours) == "wrong_abi");
}

TEST_CASE("a provider's constructor may call latebind") {
  set("LATEBIND_NCCL", quirky_nccl("libnccl.so.2", "ON_LOAD=latebind_available(latebind_nccl())"));
  CHECK(version() == 21801);
}

// The plugin's thread holds the dynamic linker's lock, which our load is waiting for.
TEST_CASE("another thread's constructor may call latebind during our load") {
  set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 21801));
  const std::string plugin = build_library(
      "libplugin.so", "quirks.c",
      test::quoted("-DON_LOAD=fclose(fopen(\"" + path("started") + R"(", "w")); usleep(300000); )" +
                   R"(if (!latebind_has_function(latebind_nccl(), "ncclSend")) abort())"));
  std::jthread other([&] { CHECK(dlopen(plugin.c_str(), RTLD_NOW) != nullptr); });
  wait_for_file(path("started"));
  CHECK(version() == 21801);
}

TEST_CASE("a thread that is cancelled finishes its first call") {
  use_fake_driver();
  set("LATEBIND_NCCL", "/nowhere," + fake_nccl("libnccl.so.2", 21801));
  CHECK_CONTAINS(afresh([] {
                   int code = 0;
                   std::thread([&] {
                     pthread_cancel(pthread_self());
                     ncclGetVersion(&code);
                     pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
                   }).join();
                   CHECK(code == 21801);
                 }),
                 "[warning]");
}

TEST_CASE("running out of file descriptors is an error that passes") {
  set("LATEBIND_NCCL", fake_nccl("libnccl.so.2", 21801));
  rlimit usual{};
  getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const int without_files = version();
  setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(without_files == -1);
  CHECK(version() == 21801);
}

TEST_CASE("running out of address space is tried again at the next question") {
  // With 16 MB to spare OpenBLAS cannot be mapped, and with 100 its threads would get no buffer.
  for (const auto& [name, spare] :
       {std::pair{"libopenblas.so.0", 16}, {"libopenblas.so.0", 100}, {"libblis.so.4", 4}}) {
    const std::string file = system_library(name);
    for (const char* rest : {"", ",builtin"}) {
      afresh([&, megabytes = spare] {
        set("LATEBIND_BLAS", file + rest);
        const latebind::Report* first = nullptr;
        const latebind::Report* second = nullptr;
        with_address_space_for(megabytes, [&] {
          first = &latebind::blas().report();
          second = &latebind::blas().report();
        });
        CHECK(first == second);
        CHECK_CONTAINS(first->text, "no_resources");
        CHECK(latebind::blas().path() == file);
        const double x = 3;
        CHECK(cblas_ddot(1, &x, 1, &x, 1) == 9);
      });
    }
  }
}

TEST_CASE("a setting that is made during another thread's search is used or refused") {
  const std::string slow =
      quirky_nccl("slow/libnccl.so.2", "SLOW_LOAD=\"" + path("started") + "\"");
  const std::string other = fake_nccl("other/libnccl.so.2", 22703);
  for (const bool does_search_succeed : {true, false}) {
    std::filesystem::remove(path("started"));
    afresh([&] {
      nccl().set_selection(slow);
      if (!does_search_succeed) nccl().set_minimum_version("2.20");
      const std::jthread searcher([] { static_cast<void>(nccl().available()); });
      wait_for_file(path("started"));
      const latebind_error result = latebind_set_selection(latebind_nccl(), other.c_str());
      CHECK(result == (does_search_succeed ? LATEBIND_ERROR_ALREADY_LOADED : LATEBIND_OK));
      CHECK(version() == (does_search_succeed ? 21801 : 22703));
    });
  }
}

TEST_CASE("an exception from the log callback does not cross a C function") {
  set("LATEBIND_NCCL", "/nowhere," + fake_nccl("libnccl.so.2", 21801));
  set("LATEBIND_LOG", "debug");
  int calls = 0;
  auto callback = [&](latebind::LogLevel, std::string_view) { throw ++calls; };
  latebind::set_log_callback(callback);
  afresh([&] {
    CHECK(version() == 21801);
    CHECK(calls > 0);
    CHECK(std::uncaught_exceptions() == 0);
  });
  const auto bare = [](latebind_log_level, const char*, void* count) {
    throw ++*static_cast<int*>(count);
  };
  latebind_set_log_callback(bare, &calls);
  afresh([&] {
    CHECK(version() == 21801);
    CHECK(calls > 0);
  });
}

TEST_CASE("odd paths come through the report and the log as text") {
  const std::string folder = "a b 'c' \"d\" é日本 {} {0} %s %n $(x) \xff\xed\xa0\x80 \n\x1b[31m/";
  const std::string shown = R"(a b 'c' "d" é日本 {} {0} %s %n $(x) \xff\xed\xa0\x80 \x0a\x1b[31m/)";
  const std::string file =
      write_file(folder + "libnccl.so.2", read_file(fake_nccl("plain", 21801)));
  set("LATEBIND_NCCL", write_file(folder + "empty.so", "") + "," + file);
  set("LATEBIND_LOG", "debug");
  const std::string log = afresh([] { CHECK(version() == 21801); });
  CHECK_CONTAINS(log, "trying " + scratch + "/" + shown + "empty.so");
  CHECK_CONTAINS(log, " at " + scratch + "/" + shown + "libnccl.so.2");
  CHECK(log.find_first_of("\xff\x1b") == std::string::npos);

  set("LATEBIND_LOG", "off");
  CHECK(nccl().path() == file);
  CHECK_CONTAINS(nccl().report().text, shown + "empty.so");
}
