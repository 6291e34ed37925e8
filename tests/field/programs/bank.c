/* Takes two mutexes in both orders. */
#include <pthread.h>

#include "field.h"

static pthread_mutex_t savings = PTHREAD_MUTEX_INITIALIZER, checking = PTHREAD_MUTEX_INITIALIZER,
		       queue = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t customer = PTHREAD_COND_INITIALIZER;

static void *move_in(void *unused)
{
	pthread_setname_np(pthread_self(), "deposit");
	pthread_mutex_lock(&savings);
	usleep(300000);
	pthread_mutex_lock(&checking);
	return NULL;
}

static void *move_out(void *unused)
{
	pthread_setname_np(pthread_self(), "withdraw");
	pthread_mutex_lock(&checking);
	usleep(300000);
	pthread_mutex_lock(&savings);
	return NULL;
}

static void *tell(void *unused)
{
	pthread_setname_np(pthread_self(), "teller");
	for (pthread_mutex_lock(&queue);;)
		pthread_cond_wait(&customer, &queue);
}

int main(void)
{
	pthread_t thread;

	for (int i = 0; i < 6; i++)
		pthread_create(&thread, NULL, tell, NULL);
	pthread_create(&thread, NULL, move_in, NULL);
	pthread_create(&thread, NULL, move_out, NULL);
	sleep(1);
	print_wait(now_ms());
	return pthread_join(thread, NULL);
}
