/* Slow programs, each with one root cause. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>

#include "workload.h"

#define ROUNDS_BETWEEN_STALLS 2000
#define READERS 4
#define POOL_THREADS 16
#define CONVOY_THREADS 16
#define STAGES 4
#define SLOW_STAGE 2
#define BLOCK_SIZE 65536

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t parking;
static _Atomic bool finished;
static long round_count;

static pthread_t start(void *(*run)(void *))
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, run, NULL);
	check(!errno, "pthread_create");
	return thread;
}

static void *sync_while_locked(void *unused)
{
	static char block[4 * BLOCK_SIZE];
	int fd = open("/data/journal", O_WRONLY | O_CREAT, 0600);

	become("writer");
	for (long i = 0; i < round_count; i++) {
		check(pwrite(fd, block, sizeof(block), 0) > 0, "write");
		pthread_mutex_lock(&lock);
		check(fsync(fd) == 0, "fsync");
		pthread_mutex_unlock(&lock);
	}
	finished = true;
	return NULL;
}

static void *read_under_lock(void *unused)
{
	for (become("reader"); !finished; usleep(WORK_US / 4)) {
		pthread_mutex_lock(&lock);
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

static void *stay_parked(void *unused)
{
	become("pool");
	pthread_barrier_wait(&parking);
	return NULL;
}

/* Readers wait for a mutex whose holder is in fsync, beside an idle pool and a ticking main. */
void fsync_under_lock(long rounds)
{
	pthread_t threads[POOL_THREADS + READERS + 1];
	int count = 0;

	round_count = rounds;
	pthread_barrier_init(&parking, NULL, POOL_THREADS + 1);
	while (count < POOL_THREADS + READERS) {
		threads[count] = start(count < POOL_THREADS ? stay_parked : read_under_lock);
		count++;
	}
	threads[count++] = start(sync_while_locked);
	while (!finished)
		usleep(WORK_US);
	pthread_barrier_wait(&parking);
	while (count)
		pthread_join(threads[--count], NULL);
}

/* The holders' naps, and those of them that a thread waited through. */
static _Atomic uint64_t naps, napped_ns, naps_awaited, awaited_ns;

static void *sleep_while_locked(void *unused)
{
	become("locker");
	for (long i = 0; i < round_count; i++) {
		uint64_t earlier_ns = napped_ns, earlier_naps = naps;

		pthread_mutex_lock(&lock);
		/* The first may have begun before the wait. */
		naps_awaited += naps > earlier_naps ? naps - earlier_naps - 1 : 0;
		awaited_ns += napped_ns - earlier_ns;

		uint64_t start = now(CLOCK_MONOTONIC);

		usleep(WORK_US);
		napped_ns += now(CLOCK_MONOTONIC) - start;
		naps++;
		pthread_mutex_unlock(&lock);
	}
	return NULL;
}

/* Priority inheritance makes the lock go round in turn. */
void convoy(long rounds)
{
	pthread_t threads[CONVOY_THREADS];
	pthread_mutexattr_t attributes;

	round_count = rounds;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &attributes);
	for (int i = 0; i < CONVOY_THREADS; i++)
		threads[i] = start(sleep_while_locked);
	for (int i = 0; i < CONVOY_THREADS; i++)
		pthread_join(threads[i], NULL);
	report("least_ns", naps_awaited * WORK_US * 1000);
	report("most_ns", awaited_ns);
}

/* The first stage has no input, and the last no output. */
static _Noreturn void run_stage(int stage, int in, int out, uint64_t end)
{
	static char block[BLOCK_SIZE];

	/* Then the quick stages never wait for a CPU. */
	if (stage != SLOW_STAGE)
		become_real_time(1);
	for (ssize_t size = sizeof(block); size > 0;) {
		if (stage)
			size = read(in, block, sizeof(block));
		else if (now(CLOCK_MONOTONIC) >= end)
			break;
		if (stage == SLOW_STAGE)
			spin(UINT64_C(5000) * WORK_US);
		check(stage == STAGES - 1 || write(out, block, size) == size, "write");
	}
	exit(0);
}

void pipeline(long milliseconds)
{
	static const char *const names[STAGES] = { "source", "parse", "compress", "sink" };
	uint64_t begun = now(CLOCK_MONOTONIC);
	int in = -1;

	for (int stage = 0; stage < STAGES; stage++) {
		struct channel next = new_channel();

		if (is_new_process(names[stage]))
			run_stage(stage, in, next.ends[1],
				  begun + milliseconds * UINT64_C(1000000));
		close(next.ends[1]);
		in = next.ends[0];
	}
	wait_for_children();
	report("elapsed_ns", now(CLOCK_MONOTONIC) - begun);
}

static void ask_over_loopback(long rounds, void (*work)(long round), int request_flags)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int listener = socket(AF_INET, SOCK_STREAM, 0);

	check(bind(listener, (struct sockaddr *)&address, size) == 0 && listen(listener, 1) == 0 &&
		      getsockname(listener, (struct sockaddr *)&address, &size) == 0,
	      "listen");
	if (is_new_process("server")) {
		int fd = accept(listener, NULL, NULL);

		for (long i = 0; i < rounds; i++) {
			receive_from((struct channel){ { fd, fd } });
			work(i);
			send_to((struct channel){ { fd, fd } });
		}
		exit(0);
	}

	int fd = socket(AF_INET, SOCK_STREAM, 0);

	become("client");
	check(connect(fd, (struct sockaddr *)&address, size) == 0, "connect");
	for (long i = 0; i < rounds; i++) {
		check(send(fd, "", 1, request_flags) == 1, "send");
		receive_from((struct channel){ { fd, fd } });
	}
	wait_for_children();
}

static void nap(long round)
{
	usleep(WORK_US);
}

void loopback(long rounds)
{
	ask_over_loopback(rounds, nap, 0);
}

/* A timer sends each request after 0.2 s, so it arrives on whichever thread is running then. */
void corked(long rounds)
{
	ask_over_loopback(rounds, nap, MSG_MORE);
}

OWN_FRAME static void stall_rarely(long round)
{
	if (round % ROUNDS_BETWEEN_STALLS == ROUNDS_BETWEEN_STALLS - 1)
		usleep(4 * WORK_US);
	keep_frame();
}

/* A storm of requests. */
void volley(long rounds)
{
	never_preempt_a_waker();
	ask_over_loopback(rounds, stall_rarely, 0);
}

/* A real-time thread takes four fifths of the one CPU that a busy thread is pinned to. */
void hog(long rounds)
{
	stay_on_cpu(0);
	if (is_new_process("hog")) {
		become_real_time(1);
		for (long i = 0; i < rounds; i++) {
			spin(UINT64_C(4000) * WORK_US);
			usleep(WORK_US);
		}
		exit(0);
	}
	for (become("victim"); waitpid(-1, NULL, WNOHANG) == 0;)
		spin(WORK_US);
}
