/* question API: whether latebind's verdict on nccl or cublas is the driver's, and whether a child
 * that is forked after the question can still use the GPU. With no argument it counts the GPUs. */
#include <latebind/latebind.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"

int main(int argc, char** argv) {
  if (argc < 2) {
    const int count = count_gpus();
    if (count > 0) return printf("GPUs: %d\n", count) < 0;
    const int has_driver = dlopen("libcuda.so.1", RTLD_NOW) != NULL;
    printf("there is no GPU: ");
    if (has_driver) printf("cuInit returns %d\n", TRY(cuInit, 0));
    if (!has_driver) puts(dlerror());
    return exit_skipped;
  }
  latebind_api* api = strcmp(argv[1], "nccl") == 0 ? latebind_nccl() : latebind_cublas();
  const int is_usable = latebind_available(api);
  int count = 0;
  REQUIRE(TRY(cuDeviceGetCount, &count) != 0, "the question initialised CUDA");

  if (fork() == 0) {
    if (count_gpus() == 0) _exit(exit_skipped);
    select_gpu(0);
    _exit(0);
  }
  int status = 0;
  wait(&status);
  REQUIRE(is_usable == (status == 0), "a child %s use a GPU, and the report is: %s",
          status == 0 ? "can" : "cannot", latebind_get_report(api)->text);
  return 0;
}
