/* Rare delays, and storms of switches. */
#include "workload.h"

#define PERIOD_US 10000
#define SPIKE_NS UINT64_C(600000000)
#define HIRING_PAUSE_NS UINT64_C(500000000)
#define SITE_WORK_NS UINT64_C(20000)
/* A slow guest takes some seconds to get a storm going. */
#define LEAST_STORM_ROUNDS 8000

/* A periodic thread runs for this long. Near the end, a real-time thread takes its CPU once. */
void spike(long milliseconds)
{
	uint64_t end = now(CLOCK_MONOTONIC) + milliseconds * UINT64_C(1000000), worst = 0;

	stay_on_cpu(0);
	if (is_new_process("hog")) {
		usleep(milliseconds * 800);
		become_real_time(2);
		spin(SPIKE_NS);
		exit(0);
	}
	become("periodic");
	/* On PREEMPT_RT the hog would otherwise hold back the timer, and not the thread. */
	become_real_time(1);
	for (uint64_t before; (before = now(CLOCK_MONOTONIC)) < end;) {
		usleep(PERIOD_US);

		uint64_t late = now(CLOCK_MONOTONIC) - before - PERIOD_US * UINT64_C(1000);

		worst = late > worst ? late : worst;
	}
	report("worst_ns", worst);
	wait_for_children();
}

OWN_FRAME static void wait_often(struct channel there, struct channel back)
{
	send_to(there);
	receive_from(back);
	keep_frame();
}

/* Another system call, so that the kernel's stack tells the two apart as well. */
OWN_FRAME static void wait_seldom(struct channel there, struct channel back)
{
	char byte;

	send_to(there);
	check(readv(back.ends[0], &(struct iovec){ &byte, 1 }, 1) == 1, "readv");
	keep_frame();
}

OWN_FRAME static void rest(void)
{
	usleep(5 * WORK_US);
	keep_frame();
}

/*
 * Waits three times in one place for each time in another, then sleeps once for long, and then at
 * leisure.
 */
void storm(long milliseconds)
{
	struct channel there = new_channel(), back = new_channel();
	char byte;

	stay_on_cpu(0);
	never_preempt_a_waker();
	if (is_new_process("partner")) {
		for (close(there.ends[1]); read(there.ends[0], &byte, 1) == 1; send_to(back))
			for (uint64_t end = now(CLOCK_MONOTONIC) + SITE_WORK_NS;
			     now(CLOCK_MONOTONIC) < end;)
				continue;
		exit(0);
	}
	become("stormy");

	uint64_t rounds = 0;

	for (uint64_t end = now(CLOCK_MONOTONIC) + milliseconds * UINT64_C(1000000);
	     now(CLOCK_MONOTONIC) < end || rounds < LEAST_STORM_ROUNDS; rounds += 4) {
		for (int i = 0; i < 3; i++)
			wait_often(there, back);
		wait_seldom(there, back);
	}
	report("rounds", rounds);
	sleep(1);
	for (int i = 0; i < 20; i++)
		rest();
	close(there.ends[1]);
	wait_for_children();
}

OWN_FRAME static void *await_work(void *unused)
{
	become("hired");
	pause();
	return NULL;
}

/* A storm of switches. Now and then it starts a thread that falls asleep at once, for good. */
void hire(long threads)
{
	struct channel there = new_channel(), back = new_channel();
	pthread_t thread;
	char byte;

	if (is_new_process("partner")) {
		for (close(there.ends[1]); read(there.ends[0], &byte, 1) == 1;)
			send_to(back);
		exit(0);
	}
	for (long hired = 0; hired <= threads; hired++) {
		for (uint64_t end = now(CLOCK_MONOTONIC) + HIRING_PAUSE_NS;
		     now(CLOCK_MONOTONIC) < end;)
			wait_often(there, back);
		if (hired < threads)
			check(pthread_create(&thread, NULL, await_work, NULL) == 0,
			      "pthread_create");
	}
	close(there.ends[1]);
	wait_for_children();
}
