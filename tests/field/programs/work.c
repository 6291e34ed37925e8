/* work STEPS PAUSE_MS: computes, prints how long that took, pauses, and repeats. */
#include "field.h"

__attribute__((noinline)) static void crunch(long steps)
{
	for (volatile long step = 0; step < steps; step++)
		;
}

int main(int argc, char **argv)
{
	for (int pause = (int)number(argv[2]);;) {
		double start = now_ms();

		crunch(number(argv[1]));
		print_wait(start);
		if (pause)
			usleep(pause * 1000);
	}
}
