#include "dispatch/assembly.inc"

#if defined(__x86_64__)
#  include "dispatch/x86_64/trampolines.inc"
#else
#  include "dispatch/aarch64/trampolines.inc"
#endif
