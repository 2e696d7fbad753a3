/* Lists InfiniBand devices through a late-bound libibverbs. It builds with no verbs.h, and runs
 * with no libibverbs. */
#include <errno.h>
#include <latebind/library.h>
#include <stdio.h>

struct ibv_device;

#define VERBS_FUNCTIONS(F, L)                                                \
  F(L, struct ibv_device**, ibv_get_device_list, (int* count),               \
    (errno = ENOSYS, (struct ibv_device**)0))                                \
  F(L, const char*, ibv_get_device_name, (struct ibv_device * device), NULL) \
  F(L, void, ibv_free_device_list, (struct ibv_device * *list), )

LATEBIND_DECLARE_LIBRARY(verbs, VERBS_FUNCTIONS)
/* NOLINTNEXTLINE(misc-unused-parameters) */
LATEBIND_DEFINE_LIBRARY(verbs, VERBS_FUNCTIONS, "libibverbs.so.1",
                        "ibv_get_device_list ibv_free_device_list", "install rdma-core")

int main(void) {
  puts(latebind_get_report(verbs_api())->text);
  if (!latebind_available(verbs_api())) return 0;

  const verbs_functions* verbs = verbs_table();
  int count = 0;
  struct ibv_device** devices = verbs->ibv_get_device_list(&count);
  printf("%d devices\n", count);
  for (int i = 0; i < count; ++i) puts(verbs->ibv_get_device_name(devices[i]));
  if (devices != NULL) verbs->ibv_free_device_list(devices);
  return 0;
}
