/* Built twice, with two names for the function that waits and a system call for each. */
#include <poll.h>
#include <unistd.h>

#include "../workload/workload.h"

#ifndef SECOND
OWN_FRAME static void in_first_library(void)
{
	usleep(WORK_US);
	keep_frame();
}
#define WAIT in_first_library
#else
OWN_FRAME static void in_second_library(void)
{
	poll(NULL, 0, WORK_US / 1000);
	keep_frame();
}
#define WAIT in_second_library
#endif

void enter(void);

void enter(void)
{
	for (int i = 0; i < 25; i++)
		WAIT();
}
