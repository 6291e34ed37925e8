/* Stacks that are hard to walk. It is built in several ways, and for several C libraries. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#if __has_attribute(noipa)
#define OWN_FRAME __attribute__((noipa))
#else
#define OWN_FRAME __attribute__((noinline))
#endif
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
#define NAP_US 20000
#define DEPTH 20

static volatile sig_atomic_t is_handled;
static volatile long sink;
static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;

OWN_FRAME static void spin(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;)
		for (int i = 0; i < 20000; i++)
			sink = i;
	KEEP_FRAME();
}

OWN_FRAME static void nap(long microseconds)
{
	usleep(microseconds);
	KEEP_FRAME();
}

OWN_FRAME static void spin_and_nap(long microseconds)
{
	spin();
	nap(microseconds);
	KEEP_FRAME();
}

/* The array makes the stack far deeper than the copy that is taken at each switch. */
OWN_FRAME static void descend(int levels, void (*act)(long), long argument)
{
	volatile char ballast[256];

	ballast[levels] = 0;
	if (levels > 1)
		descend(levels - 1, act, argument);
	else
		act(argument);
	sink = (unsigned char)ballast[levels];
}

OWN_FRAME static void *in_thread(void *unused)
{
	descend(DEPTH, spin_and_nap, NAP_US);
	return unused;
}

OWN_FRAME static int compare(const void *left, const void *right)
{
	in_thread(NULL);
	KEEP_FRAME();
	return 0;
}

/* Deep in the main thread, in another one, and in a callback from the C library. */
OWN_FRAME static void deep(void)
{
	pthread_t thread;

	descend(DEPTH, spin_and_nap, NAP_US);
	pthread_create(&thread, NULL, in_thread, NULL);
	pthread_join(thread, NULL);
	qsort((int[]){ 1, 2 }, 2, sizeof(int), compare);
	KEEP_FRAME();
}

OWN_FRAME static void on_alarm(int number)
{
	spin_and_nap(NAP_US);
	is_handled = 1;
}

OWN_FRAME static void await_alarm(void)
{
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = NAP_US }, NULL);
	while (!is_handled)
		;
}

OWN_FRAME static void launch(void)
{
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (vfork() == 0) {
		usleep(NAP_US);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	KEEP_FRAME();
}

#ifdef __GLIBC__
static ucontext_t scheduler, coroutine;

OWN_FRAME static void task(void)
{
	spin_and_nap(NAP_US);
	KEEP_FRAME();
}

/* The coroutine inherits a frame pointer into this function, which never calls it. */
OWN_FRAME static void submit(void)
{
	static char stack[1 << 16];

	getcontext(&coroutine);
	coroutine.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	coroutine.uc_link = &scheduler;
	makecontext(&coroutine, task, 0);
	swapcontext(&scheduler, &coroutine);
	KEEP_FRAME();
}
#else
static void submit(void)
{
}
#endif

OWN_FRAME static void call_library(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
		for (int i = 0; i < 20000; i++)
			sink = (long)pthread_getspecific(0);
	KEEP_FRAME();
}

/* These two differ only beyond the small copy, which cannot tell them apart. */
OWN_FRAME static void left_twin(long microseconds)
{
	descend(DEPTH, nap, microseconds);
	sink = 1;
}

OWN_FRAME static void right_twin(long microseconds)
{
	descend(DEPTH, nap, microseconds);
	sink = 2;
}

/* More waits than there are large copies for. The right twin's are long, or are all of the rest. */
OWN_FRAME static void storm(int changes_twin)
{
	for (int i = 1; i <= 12000; i++) {
		if (changes_twin && i > 8000)
			right_twin(1);
		else
			left_twin(1);
		if (!changes_twin && i > 8000 && i % 2000 == 0)
			right_twin(300000);
	}
	KEEP_FRAME();
}

OWN_FRAME static void *forwards(void *unused)
{
	pthread_mutex_lock(&first);
	nap(NAP_US);
	pthread_mutex_lock(&second);
	return unused;
}

OWN_FRAME static void backwards(long unused)
{
	pthread_mutex_lock(&second);
	nap(NAP_US);
	puts("stuck");
	fflush(stdout);
	pthread_mutex_lock(&first);
	KEEP_FRAME();
}

OWN_FRAME static void deadlock(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, forwards, NULL);
	descend(DEPTH, backwards, 0);
	KEEP_FRAME();
}

int main(int count, char **words)
{
	const char *wanted = count > 1 ? words[1] : "";

	if (strcmp(wanted, "deadlock") == 0) {
		deadlock();
	} else if (strcmp(wanted, "library") == 0) {
		call_library();
	} else if (*wanted) {
		storm(strcmp(wanted, "change") == 0);
	} else {
		deep();
		await_alarm();
		launch();
		submit();
	}
	KEEP_FRAME();
	return 0;
}
