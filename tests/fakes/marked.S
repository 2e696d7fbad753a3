/* An API of two functions, for marked.c. */
#include "dispatch/assembly.inc"

begin_jumps
entry_point marked, 0, marked_twice
entry_point marked, 1, marked_lacking
end_jumps

slots_and_thunks latebind_marked, 2
