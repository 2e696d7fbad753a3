/* A libnccl.so.2 that passes its calls to latebind. With -DBY_DLSYM its ELF data does not show it.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>

#ifdef BY_DLSYM
#  define FORWARD(name) \
    int name(void* a) { return ((int (*)(void*))dlsym(RTLD_DEFAULT, "latebind_" #name))(a); }
#else
#  define FORWARD(name)         \
    int latebind_##name(void*); \
    int name(void* a) { return latebind_##name(a); }
#endif

FORWARD(ncclGetVersion)
FORWARD(ncclGetUniqueId)
FORWARD(ncclCommInitRank)
FORWARD(ncclAllReduce)
