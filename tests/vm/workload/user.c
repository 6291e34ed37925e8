/* Programs whose user stacks are known. */
#include <sys/mman.h>

#include "workload.h"

#define HOT_LOOPS 300000
#define JIT_SIZE 4096

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile long sink;

static inline __attribute__((always_inline)) void count_inline(long loops)
{
	for (volatile long i = 0; i < loops; i++)
		sink = i;
}

OWN_FRAME static void hot_major(long loops)
{
	count_inline(3 * loops);
	keep_frame();
}

OWN_FRAME static void hot_minor(long loops)
{
	count_inline(loops);
	keep_frame();
}

/*
 * The lengths vary, so that the tick cannot fall into step with them. They are in CPU time, as
 * samples are: the recorder may take the CPU in the middle of either.
 */
void split(long milliseconds)
{
	uint64_t major = 0, minor = 0, start = now(CLOCK_THREAD_CPUTIME_ID);
	unsigned int seed = 1;

	become("splitter");
	for (uint64_t at = start; at - start < milliseconds * UINT64_C(1000000);) {
		long loops = HOT_LOOPS + rand_r(&seed) % HOT_LOOPS;

		hot_major(loops);

		uint64_t middle = now(CLOCK_THREAD_CPUTIME_ID);

		hot_minor(loops);
		major += middle - at;
		at = now(CLOCK_THREAD_CPUTIME_ID);
		minor += at - middle;
	}
	report("major_ns", major);
	report("minor_ns", minor);
}

/* The array makes the stack far deeper than any copy of it. */
OWN_FRAME static void descend(long levels)
{
	volatile char ballast[256] = { 0 };

	if (levels > 1)
		descend(levels - 1);
	for (int i = 0; levels == 1 && i < 10; i++) {
		usleep(WORK_US);
		hot_minor(10 * HOT_LOOPS);
	}
	sink = (unsigned char)ballast[0];
}

void deep(long levels)
{
	become("diver");
	descend(levels);
	keep_frame();
}

OWN_FRAME static void take_lock(void)
{
	pthread_mutex_lock(&lock);
	keep_frame();
}

OWN_FRAME static void give_lock(void)
{
	pthread_mutex_unlock(&lock);
	keep_frame();
}

OWN_FRAME static void *wait_for_lock(void *unused)
{
	become("sleeper");
	take_lock();
	give_lock();
	return NULL;
}

void contend(long rounds)
{
	pthread_t thread;

	become("holder");
	for (long i = 0; i < rounds; i++) {
		take_lock();
		pthread_create(&thread, NULL, wait_for_lock, NULL);
		usleep(2 * WORK_US);
		give_lock();
		pthread_join(thread, NULL);
	}
}

/* shop::Basket::total(int) in C++, and shop::basket::weigh in both of Rust's schemes. */
void in_cxx(void) __asm__("_ZN4shop6Basket5totalEi");
void in_old_rust(void) __asm__("_ZN4shop6basket5weigh17h0123456789abcdefE");
void in_new_rust(void) __asm__("_RNvNtCs1234_4shop6basket5empty");

OWN_FRAME void in_new_rust(void)
{
	usleep(5 * WORK_US);
	keep_frame();
}

OWN_FRAME void in_old_rust(void)
{
	in_new_rust();
	keep_frame();
}

OWN_FRAME void in_cxx(void)
{
	in_old_rust();
	keep_frame();
}

void mangled(long unused)
{
	in_cxx();
	keep_frame();
}

OWN_FRAME void brief(long microseconds)
{
	become("brief");
	usleep(microseconds);
	keep_frame();
}

OWN_FRAME static void nap_briefly(void)
{
	usleep(100);
	keep_frame();
}

OWN_FRAME static void read_briefly(struct channel channel)
{
	receive_from(channel);
	keep_frame();
}

/* One thread switches out again and again, in two places that its kernel stacks tell apart. */
void alternate(long rounds)
{
	struct channel there = new_channel(), back = new_channel();

	if (is_new_process("echo")) {
		for (long i = 0; i < rounds; i++) {
			receive_from(there);
			usleep(100);
			send_to(back);
		}
		exit(0);
	}
	become("alternator");
	for (long i = 0; i < rounds; i++) {
		nap_briefly();
		send_to(there);
		read_briefly(back);
	}
	wait_for_children();
}

/* Makes a function that calls its argument, as a JIT compiler would, and names it in a perf map. */
void jit(long named)
{
#ifdef __aarch64__
	static const uint32_t code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd,
					 0xd65f03c0 };
#else
	static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif
	char *area = mmap(NULL, JIT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	check(area != MAP_FAILED, "mmap");
	memcpy(area, code, sizeof(code));
	__builtin___clear_cache(area, area + sizeof(code));
	snprintf(path, sizeof(path), "%sperf-%d.map", named ? "/tmp/" : "", getpid());

	FILE *map = fopen(path, "w");

	check(map &&
		      fprintf(map, "%lx %zx JS:*compiled app.js:1\n", (unsigned long)area,
			      sizeof(code)) > 0 &&
		      fclose(map) == 0,
	      path);
	for (int i = 0; i < 5; i++)
		((void (*)(void (*)(void)))area)(in_new_rust);
	keep_frame();
}
