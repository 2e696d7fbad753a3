// Loads each plugin where all can see it, and calls it; then calls them all again.
#include <dlfcn.h>
#include <spdlog/spdlog.h>

int main(int argc, char** argv) {
  spdlog::set_pattern("host: %v");
  for (int turn = 0; turn < 2 * (argc - 1); ++turn) {
    void* plugin = dlopen(argv[1 + turn % (argc - 1)], RTLD_NOW | RTLD_GLOBAL);
    if (plugin == nullptr) return 1;
    double result = 0;
    const char* server =
        reinterpret_cast<const char* (*)(double*)>(dlsym(plugin, "compute"))(&result);
    spdlog::info("{:g} by {}", result, server);
  }
}
