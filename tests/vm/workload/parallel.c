/* Parts for parallel runs with a known critical path, and threads that all want one lock. */
#include "workload.h"

#define BLOCK_SIZE 4096
#define BARRIER_ROUNDS 20
#define QUICK_THREADS 2
#define NAP_US 20

/* A guest with one CPU can only sleep in parallel, so work burns time just where that is asked. */
void job(long milliseconds)
{
	uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * UINT64_C(1000000);

	if (!getenv("JOBS_BURN"))
		usleep(milliseconds * 1000);
	else
		while (now(CLOCK_THREAD_CPUTIME_ID) < end)
			spin(100000);
}

void stage(long milliseconds)
{
	static char block[BLOCK_SIZE];

	while (read(STDIN_FILENO, block, sizeof(block)) == sizeof(block)) {
		job(milliseconds);
		check(write(STDOUT_FILENO, block, sizeof(block)) == sizeof(block), "write");
	}
}

static pthread_barrier_t meeting;
static pthread_mutex_t wanted = PTHREAD_MUTEX_INITIALIZER, queue = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
static long first_number, second_number, jobs_queued;
static bool is_closed;

static void take_number(const char *stem)
{
	static _Atomic int taken;
	char name[16];

	snprintf(name, sizeof(name), "%s-%d", stem, taken++);
	become(name);
}

static void run_threads(long count, void *(*run)(void *), void *(*meanwhile)(void *))
{
	pthread_t *threads = calloc(count, sizeof(*threads));

	check(threads && rest_of_arguments[1], "two numbers");
	first_number = strtol(rest_of_arguments[0], NULL, 10);
	second_number = strtol(rest_of_arguments[1], NULL, 10);
	for (long i = 0; i < count; i++) {
		errno = pthread_create(&threads[i], NULL, run, i ? NULL : threads);
		check(!errno, "pthread_create");
	}
	if (meanwhile)
		meanwhile(NULL);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *meet_after_work(void *is_first)
{
	if (is_first)
		become("slow");
	else
		take_number("quick");
	for (int round = 0; round < BARRIER_ROUNDS; round++) {
		job(is_first ? first_number : second_number);
		pthread_barrier_wait(&meeting);
	}
	return NULL;
}

void barrier(long slow_milliseconds)
{
	pthread_barrier_init(&meeting, NULL, 1 + QUICK_THREADS);
	run_threads(1 + QUICK_THREADS, meet_after_work, NULL);
}

static OWN_FRAME void nap_under_lock(void)
{
	pthread_mutex_lock(&wanted);
	usleep(NAP_US);
	pthread_mutex_unlock(&wanted);
	keep_frame();
}

static void *contend_in_rounds(void *unused)
{
	take_number("contender");
	for (long round = 0; round < second_number; round++) {
		nap_under_lock();
		usleep(NAP_US);
	}
	return NULL;
}

void one_mutex(long threads)
{
	run_threads(threads, contend_in_rounds, NULL);
}

static void *take_jobs(void *unused)
{
	for (take_number("worker");; nap_under_lock()) {
		pthread_mutex_lock(&queue);
		while (!jobs_queued && !is_closed)
			pthread_cond_wait(&has_job, &queue);

		bool has_one = jobs_queued > 0;

		jobs_queued -= has_one;
		pthread_mutex_unlock(&queue);
		if (!has_one)
			return NULL;
	}
}

static void *queue_jobs(void *unused)
{
	for (long i = 0; i <= second_number; i++) {
		pthread_mutex_lock(&queue);
		is_closed = i == second_number;
		jobs_queued += !is_closed;
		(is_closed ? pthread_cond_broadcast : pthread_cond_signal)(&has_job);
		pthread_mutex_unlock(&queue);
		if (i % 4 == 0)
			usleep(5 * NAP_US);
	}
	return NULL;
}

void worker_pool(long threads)
{
	run_threads(threads, take_jobs, queue_jobs);
}
