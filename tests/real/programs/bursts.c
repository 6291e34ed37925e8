/* A burst of waits with shallow stacks, then a few with deep ones, as in a program's cold start. */
#include <sys/prctl.h>
#include <unistd.h>

#define ROUNDS 10
#define SHALLOW_WAITS 300
#define DEEP_WAITS 10

static __attribute__((noinline)) void wait_deeply(void)
{
	volatile char frame[3000];

	frame[0] = 0;
	for (int i = 0; i < DEEP_WAITS; i++)
		usleep(1000 + frame[0]);
}

int main(void)
{
	prctl(PR_SET_TIMERSLACK, 1);
	for (int round = 0; round < ROUNDS; round++) {
		usleep(300000);
		for (int i = 0; i < SHALLOW_WAITS; i++)
			usleep(20);
		wait_deeply();
	}
	return 0;
}
