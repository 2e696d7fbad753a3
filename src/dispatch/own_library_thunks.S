#include "dispatch/assembly.inc"

thunk_pool latebind_own_first_calls, 1024, latebind_redirect, latebind_own_first_call
