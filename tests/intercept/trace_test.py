"""What LATEBIND_TRACE writes."""

import os
import shutil
import signal
import time
import unittest

from support.harness import need, run, scratch
from support.traces import calls_of, events_in, program, traced
from support.wrapping import build, library, wrapped

DOTS = """double x[3] = {1, 2, 3}, sum = 0;
  for (int i = atoi(words[1]); i > 0; --i) sum += cblas_ddot(3, x, 1, x, 1);
  printf("%.0f", sum);"""


class Events(unittest.TestCase):
    def test_each_apis_calls_have_their_sizes_types_and_results(self):
        body = """double a[4] = {1, 2, 2, 4}, b[6] = {0}, c[6]; int pivots[2], two = 2, info;
          float x = 1; ncclUniqueId id; ncclComm_t comm;
          cblas_dgemm(CblasColMajor, CblasNoTrans, CblasTrans, 2, 3, 2, 1, a, 2, b, 3, 0, c, 2);
          LAPACK_dgetrf(&two, &two, a, &two, pivots, &info);
          LAPACK_dpotrf("L", &two, b, &two, &info);
          ncclGetUniqueId(&id); ncclCommInitRank(&comm, 1, id, 0);
          ncclAllReduce(&x, &x, 1, ncclFloat, ncclMax, comm, 0);
          MPI_Init(NULL, NULL);
          MPI_Allreduce(MPI_IN_PLACE, &x, 1, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
          MPI_Finalize(); printf("%d", getpid());"""
        env = {"LATEBIND_NCCL": "builtin", "LATEBIND_MPI": "builtin"}
        before = time.time()
        file, result = traced(program(body), env=env)
        wanted = {
            "cblas_dgemm": {"transa": 111, "transb": 112, "m": 2, "n": 3, "k": 2},
            "dgetrf_": {"m": 2, "n": 2, "result": 2},
            "dpotrf_": {"uplo": "L", "n": 2, "result": 1},
            "ncclCommInitRank": {"size": 1, "rank": 0, "seq": 1},
            "ncclAllReduce": {"count": 1, "datatype": "float32", "op": "max", "seq": 2},
            "MPI_Allreduce": {"datatype": "MPI_FLOAT", "op": "MPI_SUM", "comm": "world"},
        }
        for name, arguments in wanted.items():
            (call,) = calls_of(name, file)
            self.assertLessEqual(arguments.items(), call["args"].items())
            self.assertEqual(
                (call["ph"], call["pid"], call["tid"]), ("X", *[int(result.stdout)] * 2)
            )
            self.assertTrue(before < call["ts"] / 1e6 < time.time())

    def test_numbers_of_every_length_and_sign_are_written_whole(self):
        counts = [10**power + step for power in range(19) for step in (-1, 0, 7)] + [2**63 - 1]
        peers = [-(2**31), -1000, -1, 0, 2**31 - 1]
        wanted = [(count, peers[index % len(peers)]) for index, count in enumerate(counts)]
        body = "".join(f"ncclSend(0, {count}, ncclChar, {peer}, 0, 0);" for count, peer in wanted)
        file, _ = traced(program(body), env={"LATEBIND_NCCL": "builtin"})
        sent = [call["args"] for call in calls_of("ncclSend", file)]
        self.assertEqual([(each["count"], each["peer"]) for each in sent], wanted)

    def test_a_clock_that_is_before_1970_leaves_whole_json(self):
        clock = library(
            """#include <time.h>
            int clock_gettime(clockid_t id, struct timespec* now) {
              *now = (struct timespec){-5, 123456789};
              return 0; }""",
            "libclock.so",
        )
        file, _ = traced(program(DOTS), "2", env={"LATEBIND_BLAS": "builtin", "LD_PRELOAD": clock})
        self.assertEqual([call["dur"] for call in calls_of("cblas_ddot", file)], [0, 0])

    def test_a_wrapped_library_is_traced_and_keeps_any_arguments(self):
        declarations = """typedef struct { long words[300]; } Large;
          long double last(Large large, ...);"""
        real = library(
            declarations + "long double last(Large large, ...) { return large.words[299] + 0.5L; }",
            "liblarge.so.1",
        )
        source = (
            declarations
            + """int main(void) {
          Large large = {.words[299] = 7};
          printf("%.1Lf %.1Lf", last(large), last(large, 1.0)); }"""
        )
        command = build(source, *wrapped(real), "-llarge")
        file, result = traced(command, env={"LATEBIND_LARGE": real})
        self.assertEqual((result.stdout, len(calls_of("last", file))), ("7.5 7.5", 2))

    def test_a_call_that_never_returned_outlasts_a_crash_and_a_kill(self):
        before = 'void xerbla_(void) { raise(atoi(getenv("SIGNAL"))); }'
        body = "double x; cblas_dgemm(102, 111, 111, -5, 1, 1, 1, &x, 1, &x, 1, 0, &x, 1);"
        command = program(body, before=before)
        for number in (signal.SIGKILL, signal.SIGSEGV):
            env = {"SIGNAL": str(number.value), "LATEBIND_BLAS": "builtin"}
            file, result = traced(command, env=env, status=None)
            self.assertIn(result.returncode, (-number, 128 + number))
            self.assertEqual([(e["ph"], e["args"]["m"]) for e in events_in(file)], [("B", -5)])


class Files(unittest.TestCase):
    def test_children_and_later_runs_get_files_of_their_own(self):
        body = """double x[9] = {0}; cblas_dasum(1, x, 1);
          for (int n = 2; n < 4; ++n) { if (!fork()) cblas_dasum(n, x, 1), _exit(0); wait(NULL); }
          cblas_dasum(4, x, 1);"""
        command = program(body)
        file, result = traced(command)
        sizes = [[call["args"]["n"] for call in events_in(each)] for each in file.parent.iterdir()]
        self.assertEqual((sorted(sizes), result.stderr), ([[1, 4], [2], [3]], ""))
        first = file.read_text()
        self.assertIn("exists, so this", run(command, env={"LATEBIND_TRACE": file}).stderr)
        self.assertEqual((file.read_text(), len(list(file.parent.glob("trace*.json")))), (first, 6))

    def test_a_full_ring_keeps_the_latest_calls_and_those_that_still_run(self):
        before = """volatile int is_stuck;
          void xerbla_(void) { is_stuck = 1; pause(); }
          double x[3];
          void* stuck(void*_) { cblas_dgemm(102, 111, 111, -5, 1, 1, 1, x, 1, x, 1, 0, x, 1); }
          void* busy(void*_) { for (int i = 0; i < 20000; ++i) cblas_dasum(1, x, 1); }"""
        body = """pthread_t threads[4]; pthread_create(threads, NULL, stuck, NULL);
          while (!is_stuck) usleep(1000);
          for (int i = 1; i < 4; ++i) pthread_create(threads + i, NULL, busy, NULL);
          for (int i = 1; i < 4; ++i) pthread_join(threads[i], NULL);
          cblas_dasum(3, x, 1);"""
        env = {"LATEBIND_TRACE_SIZE": "1", "LATEBIND_BLAS": "builtin"}
        file, _ = traced(program(body, before=before), env=env)
        events = events_in(file)
        self.assertLessEqual(file.stat().st_size, 1_000_000)
        self.assertGreater(len(events), 3000)
        self.assertEqual((events[0]["ph"], events[-1]["args"]["n"]), ("B", 3))

    def test_a_size_given_in_bytes_is_named_and_the_calls_are_traced_all_the_same(self):
        file, result = traced(program(DOTS), "5", env={"LATEBIND_TRACE_SIZE": "100000000"})
        self.assertIn("not a whole number of megabytes up to 16000", result.stderr)
        self.assertGreaterEqual(len(events_in(file)), 5)

    def test_a_full_disk_and_a_size_limit_do_not_stop_the_program(self):
        command = program(DOTS)
        for blocks in (0, 1, 100):
            file, result = traced("sh", "-c", f'ulimit -f {blocks}; exec "$0" 5000', command)
            self.assertEqual((result.stdout, file.exists()), ("70000", blocks == 100))
        self.assertGreater(len(events_in(file)), 100)

        hiding = need("unshare"), "--map-root-user", "--mount"
        if run(*hiding, "true", status=None).returncode != 0:
            self.skipTest("namespaces are forbidden")
        disk, copy = scratch(), scratch() / "copy.json"
        script = f'mount -t tmpfs -o size=64k none {disk} && "$0" 5000 && cp {disk}/t.json {copy}'
        result = run(*hiding, "sh", "-c", script, command, env={"LATEBIND_TRACE": disk / "t.json"})
        self.assertEqual(result.stdout, "70000")
        self.assertIn("cannot grow", result.stderr)
        self.assertGreater(len(events_in(copy)), 100)

    def test_a_path_that_will_not_do_is_named_and_the_program_goes_on(self):
        command = program(DOTS)
        for path, cause in (("/no/such/t.json", "No such file"), (scratch(), "not a regular file")):
            result = run(command, "2", env={"LATEBIND_TRACE": path})
            self.assertEqual((result.stdout, result.stderr.count(cause)), ("28", 1))


class WhenItIsOff(unittest.TestCase):
    def test_a_static_program_has_none_of_it_unless_it_asks(self):
        for flags, count in (([], 0), (["-Wl,-u,latebind_trace_blas"], 2)):
            command = program(DOTS, *flags, static=True)
            file, _ = traced(command, "2")
            self.assertEqual(len(events_in(*file.parent.iterdir())), count)
            self.assertEqual(b"LATEBIND_TRACE" in command.read_bytes(), count > 0)
            self.assertNotIn(b"ncclAllReduce", command.read_bytes())

    def test_a_privileged_program_ignores_the_variables(self):
        if os.geteuid() != 0 or os.statvfs(scratch()).f_flag & os.ST_NOSUID:
            self.skipTest("needs root, and a temporary folder that allows setuid")
        command = program(DOTS, "-Wl,-u,latebind_trace_blas", static=True)
        shutil.chown(command, 0, 65534)
        command.chmod(0o2755)
        file, result = traced(command, "1", env={"LATEBIND_RULES_BLAS": "kill cblas_ddot"})
        self.assertEqual((result.stdout, file.exists()), ("14", False))
