/* Three real-time threads of one CPU, two of which share a mutex without priority inheritance. */
#include <pthread.h>
#include <sched.h>

#include "field.h"

static pthread_mutex_t readings = PTHREAD_MUTEX_INITIALIZER;

static void become(const char *name, int priority)
{
	cpu_set_t first = { { 1 } };

	pthread_setname_np(pthread_self(), name);
	sched_setaffinity(0, sizeof(first), &first);
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority });
}

static void compute(double ms)
{
	for (double end = now_ms() + ms; now_ms() < end;)
		;
}

static void *write_log(void *unused)
{
	for (become("logger", 1);; usleep(1000)) {
		pthread_mutex_lock(&readings);
		compute(30);
		pthread_mutex_unlock(&readings);
	}
}

static void *encode(void *unused)
{
	for (become("encoder", 2);; usleep(100000))
		compute(500);
}

int main(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, write_log, NULL);
	pthread_create(&thread, NULL, encode, NULL);
	for (become("control", 3);; usleep(20000)) {
		double start = now_ms();

		pthread_mutex_lock(&readings);
		pthread_mutex_unlock(&readings);
		print_wait(start);
	}
}
