#ifndef WF_WORKLOAD_H
#define WF_WORKLOAD_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WORK_US 20000

#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noipa))
#endif

/* After a call, this keeps it from becoming a jump. */
static inline void keep_frame(void)
{
	__asm__ volatile("");
}

static inline void check(bool succeeded, const char *what)
{
	if (succeeded)
		return;
	fprintf(stderr, "workload: %s: %s\n", what, strerror(errno));
	exit(1);
}

static inline uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static inline void report(const char *key, uint64_t value)
{
	printf("%s %llu\n", key, (unsigned long long)value);
	fflush(stdout);
}

static inline void become(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static inline bool is_new_process(const char *name)
{
	pid_t pid = fork();

	check(pid >= 0, "fork");
	if (!pid)
		become(name);
	return !pid;
}

static inline void stay_on_cpu(int cpu)
{
	cpu_set_t allowed;

	CPU_ZERO(&allowed);
	CPU_SET(cpu, &allowed);
	check(sched_setaffinity(0, sizeof(allowed), &allowed) == 0, "sched_setaffinity");
}

static inline void set_policy(int policy, int priority)
{
	check(sched_setscheduler(0, policy, &(struct sched_param){ .sched_priority = priority }) ==
		      0,
	      "sched_setscheduler");
}

static inline void become_real_time(int priority)
{
	set_policy(SCHED_FIFO, priority);
}

/* Then two threads that take turns on one CPU both really sleep in every round. */
static inline void never_preempt_a_waker(void)
{
	set_policy(SCHED_BATCH, 0);
}

static inline void wait_for_children(void)
{
	while (wait(NULL) > 0)
		continue;
}

struct channel {
	int ends[2];
};

static inline struct channel new_channel(void)
{
	struct channel channel;

	check(pipe(channel.ends) == 0, "pipe");
	return channel;
}

static inline void send_to(struct channel channel)
{
	check(write(channel.ends[1], "", 1) == 1, "write");
}

static inline void receive_from(struct channel channel)
{
	char byte;

	check(read(channel.ends[0], &byte, 1) == 1, "read");
}

static inline void spin(uint64_t ns)
{
	for (uint64_t end = now(CLOCK_MONOTONIC) + ns; now(CLOCK_MONOTONIC) < end;)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static inline uint64_t time_off_cpu(void)
{
	return now(CLOCK_MONOTONIC) - now(CLOCK_THREAD_CPUTIME_ID);
}

/* main.c */
extern char **rest_of_arguments;
void *exec_the_rest(void *unused);

/* hazards.c */
void many_mappings(long count);
void fork_steadily(long milliseconds);
void brief_threads(long count);
void crowd(long threads);
void get_stuck(long unused);
void four_reads(long unused);
void hide_switches(long unused);
void watch_own_mapping(long unused);
void without_ipc_lock(long unused);
void as_old_kernel(long unused);

/* execs.c */
void brief_execs(long count);
void linger(long microseconds);
void retitle(long unused);
void hang_folder(long unused);

/* mappings.c */
void replace_code(long unused);
void run_compiled(long unused);
void move_code(long unused);
void nap_as(long unused);
void exec_from_memfd(long unused);
void read_through_uring(long unused);

/* objects.c */
void wait_on_objects(long rounds);
void poll_two(long unused);
void flood_loopback(long unused);
void wait_on_inherited(long round);
void churn(long rounds);
void replace_during_wait(long rounds);

/* stalls.c */
void read_directly(long pages);
void touch_mapping(long pages);
void commit_metadata(long rounds);
void write_buffered(long blocks);
void write_pages(long pages);
void flood_disk(long offset);
void touch_memory(long pages);
void spin_as(long milliseconds);
void time_system_calls(long count);

/* parallel.c */
void job(long milliseconds);
void stage(long milliseconds);
void barrier(long slow_milliseconds);
void one_mutex(long threads);
void worker_pool(long threads);

/* production.c */
void spike(long milliseconds);
void storm(long milliseconds);
void hire(long threads);

/* user.c */
void split(long milliseconds);
void deep(long levels);
void contend(long rounds);
void mangled(long unused);
void brief(long microseconds);
void alternate(long rounds);
void jit(long named);

/* causes.c */
void fsync_under_lock(long rounds);
void convoy(long rounds);
void pipeline(long milliseconds);
void loopback(long rounds);
void corked(long rounds);
void volley(long rounds);
void hog(long rounds);

#endif
