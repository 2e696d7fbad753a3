/* Prints NCCL's report if it is given an argument. As a plugin, it is called through `main` too. */
#include <latebind/latebind.h>
#include <stdio.h>

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 1) puts(latebind_get_report(latebind_nccl())->text);
  return fflush(stdout);
}
