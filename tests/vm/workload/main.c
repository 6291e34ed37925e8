/* Programs whose right profile is known. Each prints what it measured itself as "key value". */
#include <linux/filter.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <pty.h>
#include <sys/syscall.h>

#include "workload.h"

#define NOBODY 65534
/* The calling thread's CPUCLOCK_PROF, which advances by a period at each tick that it gets. */
#define THREAD_TICK_CLOCK (-4)
#define LEAST_TICKED_NS 400000000

char **rest_of_arguments;

/* client <- server <- worker <- timer */
static void chain(long rounds)
{
	struct channel request = new_channel(), reply = new_channel();
	struct channel job = new_channel(), result = new_channel();

	if (is_new_process("worker")) {
		for (long i = 0; i < rounds; i++) {
			receive_from(job);
			usleep(WORK_US);
			send_to(result);
		}
		exit(0);
	}
	if (is_new_process("server")) {
		for (long i = 0; i < rounds; i++) {
			receive_from(request);
			send_to(job);
			receive_from(result);
			send_to(reply);
		}
		exit(0);
	}
	become("client");

	uint64_t start = time_off_cpu();

	for (long i = 0; i < rounds; i++) {
		send_to(request);
		receive_from(reply);
	}
	wait_for_children();
	report("waited_ns", time_off_cpu() - start);
	report("slept_ns", rounds * WORK_US * 1000);
}

/* From the CPU that this runs on, as /proc/stat has it; or 0. */
static uint64_t stolen_here(void)
{
	FILE *table = fopen("/proc/stat", "r");
	unsigned long long ticks = 0;
	char line[256], row[16];

	snprintf(row, sizeof(row), "cpu%d ", sched_getcpu());
	while (table && fgets(line, sizeof(line), table))
		if (strncmp(line, row, strlen(row)) == 0)
			sscanf(line, "%*s %*s %*s %*s %*s %*s %*s %*s %llu", &ticks);
	if (table)
		fclose(table);
	return ticks * (1000000000 / sysconf(_SC_CLK_TCK));
}

static void burn(long milliseconds)
{
	uint64_t stolen = stolen_here();
	uint64_t start = now(CLOCK_THREAD_CPUTIME_ID), ticked = now(THREAD_TICK_CLOCK);

	become("burner");
	spin(milliseconds * UINT64_C(1000000));
	/* A virtual CPU gets no tick while its host keeps it waiting. */
	while (now(THREAD_TICK_CLOCK) - ticked < LEAST_TICKED_NS)
		spin(LEAST_TICKED_NS / 10);
	report("ran_ns", now(CLOCK_THREAD_CPUTIME_ID) - start);
	report("ticked_ns", now(THREAD_TICK_CLOCK) - ticked);
	report("stolen_ns", stolen_here() - stolen);
}

static void pingpong(long rounds)
{
	struct channel there = new_channel(), back = new_channel();

	if (is_new_process("pong")) {
		for (long i = 0; i < rounds; i++) {
			receive_from(there);
			send_to(back);
		}
		exit(0);
	}
	become("ping");

	uint64_t start = now(CLOCK_MONOTONIC);

	for (long i = 0; i < rounds; i++) {
		send_to(there);
		receive_from(back);
	}
	report("round_trip_ns", (now(CLOCK_MONOTONIC) - start) / rounds);
	wait_for_children();
}

static void lockstep(long rounds)
{
	never_preempt_a_waker();
	pingpong(rounds);
}

static void demo(long unused)
{
	if (is_new_process("burner")) {
		burn(500);
		exit(0);
	}
	chain(50);
}

/* Every new name is a new string and a new shape for the recorder's tables. */
static void rename_often(long times)
{
	char name[32];

	for (long i = 0; i < times; i++) {
		snprintf(name, sizeof(name), "name%ld", i);
		become(name);
		if (i % 1000 == 0)
			usleep(WORK_US);
	}
}

static void *nap_forever(void *name)
{
	become(name);
	while (usleep(WORK_US) == 0)
		continue;
	return NULL;
}

/* A process to attach to: a thread, an old child, and a new child now and then. */
static void family(long unused)
{
	pthread_t thread;

	if (is_new_process("old-child")) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		nap_forever("old-child");
	}
	pthread_create(&thread, NULL, nap_forever, "sibling");
	for (become("parent");; wait(NULL))
		if (is_new_process("new-child"))
			_exit(usleep(5 * WORK_US));
}

void *exec_the_rest(void *unused)
{
	usleep(WORK_US);
	execvp(rest_of_arguments[0], rest_of_arguments);
	check(false, "exec");
	return NULL;
}

static void exec_from_thread(long unused)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_the_rest, NULL);
	pause();
}

static void as_nobody(long unused)
{
	check(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid");
	exec_the_rest(NULL);
}

/* Leaves a process behind that holds a perf event open; see pin-tracepoints.sh. */
static void pin_perf(long unused)
{
	struct perf_event_attr event = { .size = sizeof(event),
					 .type = PERF_TYPE_SOFTWARE,
					 .config = PERF_COUNT_SW_DUMMY,
					 .disabled = 1 };

	check(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0, "perf_event_open");
	event.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
	check(syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0, "perf_event_open");
	if (is_new_process("pin"))
		pause();
}

/* As a container's seccomp profile does. */
static void without_perf(long unused)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(rules) / sizeof(rules[0]), rules };

	check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0, "seccomp");
	exec_the_rest(NULL);
}

/* Runs a command on a terminal, and copies what it shows. */
static void on_terminal(long unused)
{
	char text[256];
	int terminal;
	pid_t pid = forkpty(&terminal, NULL, NULL, NULL);

	check(pid >= 0, "forkpty");
	if (!pid)
		exec_the_rest(NULL);
	for (ssize_t size; (size = read(terminal, text, sizeof(text))) > 0;)
		fwrite(text, 1, size, stdout);
	wait_for_children();
}

static void print_clock(long unused)
{
	report("now_ns", now(CLOCK_MONOTONIC));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name, *argument;
		void (*run)(long number);
	} modes[] = {
		{ "chain", "ROUNDS", chain },
		{ "burn", "MILLISECONDS", burn },
		{ "pingpong", "ROUNDS", pingpong },
		{ "lockstep", "ROUNDS", lockstep },
		{ "demo", "", demo },
		{ "fsync", "ROUNDS", fsync_under_lock },
		{ "convoy", "ROUNDS", convoy },
		{ "pipeline", "MILLISECONDS", pipeline },
		{ "loopback", "ROUNDS", loopback },
		{ "corked", "ROUNDS", corked },
		{ "volley", "ROUNDS", volley },
		{ "hog", "ROUNDS", hog },
		{ "job", "MILLISECONDS [FILE]", job },
		{ "stage", "MILLISECONDS [FILE]", stage },
		{ "barrier", "SLOW_MILLISECONDS QUICK_MILLISECONDS", barrier },
		{ "mutex", "THREADS ROUNDS", one_mutex },
		{ "pool", "THREADS JOBS", worker_pool },
		{ "split", "MILLISECONDS", split },
		{ "deep", "LEVELS", deep },
		{ "contend", "ROUNDS", contend },
		{ "mangled", "", mangled },
		{ "brief", "MICROSECONDS", brief },
		{ "alternate", "ROUNDS", alternate },
		{ "jit", "NAMED", jit },
		{ "replace-code", "append|rewrite", replace_code },
		{ "compiled", "named-at-exit|in-child|in-memfd|after-file", run_compiled },
		{ "move-code", "protect|writable|forever", move_code },
		{ "nap-as", "NAME", nap_as },
		{ "from-memfd", "NAME MODE...", exec_from_memfd },
		{ "uring", "", read_through_uring },
		{ "pin-perf", "", pin_perf },
		{ "without-perf", "COMMAND...", without_perf },
		{ "spike", "MILLISECONDS", spike },
		{ "storm", "MILLISECONDS", storm },
		{ "hire", "THREADS", hire },
		{ "rename", "TIMES", rename_often },
		{ "family", "", family },
		{ "exec-from-thread", "COMMAND...", exec_from_thread },
		{ "as-nobody", "COMMAND...", as_nobody },
		{ "on-terminal", "COMMAND...", on_terminal },
		{ "clock", "", print_clock },
		{ "maps", "COUNT FORKS", many_mappings },
		{ "forks", "MILLISECONDS", fork_steadily },
		{ "threads", "COUNT", brief_threads },
		{ "crowd", "THREADS", crowd },
		{ "stuck", "", get_stuck },
		{ "four-reads", "", four_reads },
		{ "execs", "COUNT [MICROSECONDS]", brief_execs },
		{ "linger", "MICROSECONDS [WORD...]", linger },
		{ "retitle", "WORD...", retitle },
		{ "hang-folder", "", hang_folder },
		{ "hide-switches", "", hide_switches },
		{ "watch-mapping", "", watch_own_mapping },
		{ "without-ipc-lock", "COMMAND...", without_ipc_lock },
		{ "as-old-kernel", "COMMAND...", as_old_kernel },
		{ "objects", "ROUNDS [KIND,...]", wait_on_objects },
		{ "flood-loopback", "", flood_loopback },
		{ "poll-two", "", poll_two },
		{ "system-calls", "COUNT", time_system_calls },
		{ "inherited", "ROUND", wait_on_inherited },
		{ "churn", "ROUNDS", churn },
		{ "replace", "ROUNDS", replace_during_wait },
		{ "read-directly", "PAGES NAME FILE", read_directly },
		{ "touch-mapping", "PAGES NAME FILE", touch_mapping },
		{ "commit", "ROUNDS NAME FILE", commit_metadata },
		{ "write-buffered", "BLOCKS NAME FILE", write_buffered },
		{ "write-pages", "PAGES NAME FILE", write_pages },
		{ "flood", "MEGABYTE NAME FILE", flood_disk },
		{ "touch-memory", "PAGES NAME", touch_memory },
		{ "spin", "MILLISECONDS NAME", spin_as },
	};
	const size_t count = sizeof(modes) / sizeof(modes[0]);

	rest_of_arguments = argv + 2;
	for (size_t i = 0; i < count; i++) {
		if (argc > 1 + !!*modes[i].argument && strcmp(argv[1], modes[i].name) == 0) {
			modes[i].run(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
			return 0;
		}
	}
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "Usage: workload %s %s\n", modes[i].name, modes[i].argument);
	return 2;
}
