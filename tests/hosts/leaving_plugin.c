/* Each function leaves something that latebind may run after the plugin is closed. */
#include <latebind/latebind.h>
#include <nccl.h>
#include <stdio.h>

/* A thread of the built-in NCCL waits for the second rank. */
void join(void) {
  ncclUniqueId id;
  ncclComm_t comm = NULL;
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  ncclGetUniqueId(&id);
  ncclCommInitRankConfig(&comm, 2, id, 0, &config);
}

static void say(void* word) {
  puts(word);
  fflush(stdout);
}

static void on_log(latebind_log_level level, const char* message, void* word) {
  (void)level, (void)message;
  say(word);
}

static void on_failure(const latebind_failure* failure, void* word) {
  (void)failure;
  say(word);
}

void set_callback(void) { latebind_set_log_callback(on_log, "logged"); }
void set_handler(void) { latebind_set_failure_handler(on_failure, "failed"); }
