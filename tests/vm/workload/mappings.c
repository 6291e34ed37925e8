/* Code that is not where it seems to be, JIT code that changes, and threads that slip away. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

#include "workload.h"

#define PAGE 4096
#define ANY_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define JIT_ROUNDS 12
#define NAPS 10
#define URING_ROUNDS 12

typedef void napper(long microseconds);
/* Makes a frame and calls its second argument with its first. */
typedef void compiled(long microseconds, napper *callee);

#ifdef __aarch64__
static const uint32_t code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3 };
#endif

static bool is_asked(const char *word)
{
	return strcmp(rest_of_arguments[0], word) == 0;
}

OWN_FRAME static void nap_evenly(long microseconds)
{
	usleep(microseconds);
	keep_frame();
}

OWN_FRAME static void nap_oddly(long microseconds)
{
	/* So the kernel's stack tells the two apart, even where this frame is missing. */
	poll(NULL, 0, (int)(microseconds / 1000));
	keep_frame();
}

static void *map_code(void *place, int flags, int fd)
{
	void *area = mmap(place, PAGE, ANY_ACCESS, flags, fd, 0);

	check(area != MAP_FAILED, "mmap");
	return area;
}

static compiled *compile(char *area)
{
	memcpy(area, code, sizeof(code));
	__builtin___clear_cache(area, area + sizeof(code));
	return (compiled *)area;
}

static void name_code(const char *mode, compiled *function, const char *name, int number)
{
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, mode);

	check(map && fprintf(map, "%lx 10 %s%d\n", (unsigned long)function, name, number) > 0 &&
		      fclose(map) == 0,
	      path);
}

static void nap_often(compiled *function)
{
	for (int i = 0; i < NAPS; i++)
		function(WORK_US, nap_evenly);
}

/* One address goes to a new function in each round. Its callee tells which kind it really is. */
void replace_code(long unused)
{
	compiled *function = compile(map_code(NULL, MAP_PRIVATE | MAP_ANONYMOUS, -1));

	become(rest_of_arguments[0]);
	for (int round = 0; round < JIT_ROUNDS; round++) {
		name_code(is_asked("rewrite") ? "w" : "a", function, round % 2 ? "odd" : "even",
			  round);
		for (int i = 0; i < NAPS; i++)
			function(WORK_US / 4, round % 2 ? nap_oddly : nap_evenly);
	}
}

static void *room_for_code(void)
{
	if (is_asked("in-memfd")) {
		int fd = memfd_create("jit", 0);

		check(fd >= 0 && ftruncate(fd, PAGE) == 0, "memfd");
		return map_code(NULL, MAP_SHARED, fd);
	}
	if (!is_asked("after-file"))
		return map_code(NULL, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	void *place = map_code(NULL, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY));

	munmap(place, PAGE);
	return map_code(place, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
}

void run_compiled(long unused)
{
	compiled *function = compile(room_for_code());

	become(rest_of_arguments[0]);
	if (!is_asked("named-at-exit"))
		name_code("w", function, "even", 0);
	if (!is_asked("in-child") || is_new_process("in-child"))
		nap_often(function);
	wait_for_children();
	if (is_asked("named-at-exit"))
		name_code("w", function, "even", 0);
}

/* The linker gives the bounds of a section whose name is an identifier. */
extern char __start_movable[], __stop_movable[]; /* NOLINT: its names */

OWN_FRAME __attribute__((section("movable"), aligned(PAGE))) static void moved(void)
{
	nap_evenly(WORK_US);
	keep_frame();
}

/* This pads the section, so that no other code is on the page while that is empty. */
__asm__(".pushsection movable, 1, \"ax\"\n.balign 4096\n.popsection");

/* As is done to put a program's code on huge pages. */
void move_code(long unused)
{
	static char copy[PAGE];

	memcpy(copy, __start_movable, PAGE);
	map_code(__start_movable, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
	/* The recorder looks at the new mapping while it is empty. */
	usleep(WORK_US / 4);
	memcpy(__start_movable, copy, PAGE);
	__builtin___clear_cache(__start_movable, __stop_movable);
	if (is_asked("protect"))
		check(mprotect(__start_movable, PAGE, PROT_READ | PROT_EXEC) == 0, "mprotect");
	become(rest_of_arguments[0]);
	for (int i = 0; i < NAPS || is_asked("forever"); i++)
		moved();
}

void nap_as(long unused)
{
	become(rest_of_arguments[0]);
	nap_evenly(WORK_US / 2);
	keep_frame();
}

void exec_from_memfd(long unused)
{
	int memory = memfd_create("job", 0);

	check(sendfile(memory, open("/proc/self/exe", O_RDONLY), NULL, INT32_MAX) > 0, "sendfile");
	fexecve(memory, rest_of_arguments, environ);
	check(false, "fexecve");
}

/* A worker of the kernel does all the work. */
void read_through_uring(long unused)
{
	static char buffer[1 << 18];
	struct io_uring_params setup = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &setup);
	int source = open("/dev/urandom", O_RDONLY);

	check(ring >= 0 && source >= 0, "io_uring_setup");

	char *queues =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *request =
		mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);

	check(queues != MAP_FAILED && request != MAP_FAILED, "mmap");
	for (int i = 0; i < URING_ROUNDS; i++) {
		*request = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
						  .flags = IOSQE_ASYNC,
						  .fd = source,
						  .addr = (uintptr_t)buffer,
						  .len = sizeof(buffer) };
		__atomic_add_fetch((uint32_t *)(queues + setup.sq_off.tail), 1, __ATOMIC_SEQ_CST);
		check(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1,
		      "io_uring_enter");
		__atomic_add_fetch((uint32_t *)(queues + setup.cq_off.head), 1, __ATOMIC_SEQ_CST);
		usleep(WORK_US);
	}
}
