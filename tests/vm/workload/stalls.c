/* Programs that the kernel holds up. Each prints how long it was off its CPU. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "workload.h"

#define PAGE 4096
#define LARGE_BLOCK (128 << 10)

static char block[LARGE_BLOCK] __attribute__((aligned(PAGE)));
static uint64_t off_cpu_at_start;

/* The arguments are a number, the name to take, and perhaps a file. */
static int begin(int flags)
{
	int fd = rest_of_arguments[2] ? open(rest_of_arguments[2], flags, 0600) : -1;

	check(fd >= 0 || !rest_of_arguments[2], "open");
	become(rest_of_arguments[1]);
	off_cpu_at_start = time_off_cpu();
	return fd;
}

static void end(void)
{
	uint64_t off_cpu = time_off_cpu() - off_cpu_at_start;

	become("workload");
	report(rest_of_arguments[1], off_cpu);
}

void read_directly(long pages)
{
	int fd = begin(O_RDONLY | O_DIRECT);

	for (long i = 0; i < pages; i++)
		check(pread(fd, block, PAGE, i * PAGE) == PAGE, "read");
	end();
}

void touch_mapping(long pages)
{
	int fd = begin(O_RDONLY);
	volatile char *bytes = mmap(NULL, pages * PAGE, PROT_READ, MAP_SHARED, fd, 0);

	check(bytes != MAP_FAILED && madvise((void *)bytes, pages * PAGE, MADV_RANDOM) == 0,
	      "mmap");
	close(fd);
	for (long i = 0; i < pages; i++)
		(void)bytes[i * PAGE];
	end();
}

/* A change of mode needs the journal, and nothing else. */
void commit_metadata(long rounds)
{
	int fd = begin(O_WRONLY | O_CREAT);

	for (long i = 0; i < rounds; i++)
		check(fchmod(fd, 0600 + i % 2) == 0 && fsync(fd) == 0, "fsync");
	end();
}

void write_buffered(long blocks)
{
	int fd = begin(O_WRONLY | O_CREAT);

	for (long i = 0; i < blocks; i++)
		check(write(fd, block, sizeof(block)) == sizeof(block), "write");
	end();
}

/* A light user of a disk. */
void write_pages(long pages)
{
	int fd = begin(O_WRONLY | O_DIRECT);

	for (long i = 0; i < pages; i++)
		check(pwrite(fd, block, PAGE, i * PAGE) == PAGE, "write");
	end();
}

/* A heavy one, at this many MiB into the file, until it is killed. */
void flood_disk(long offset)
{
	for (int fd = begin(O_WRONLY | O_DIRECT);;)
		check(pwrite(fd, block, sizeof(block), offset << 20) == sizeof(block), "write");
}

void touch_memory(long pages)
{
	volatile char *bytes = mmap(NULL, pages * PAGE, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check(bytes != MAP_FAILED, "mmap");
	begin(0);
	for (long i = 0; i < pages; i++)
		bytes[i * PAGE] = 1;
	end();
}

void spin_as(long milliseconds)
{
	begin(0);
	spin(milliseconds * UINT64_C(1000000));
	end();
}

void time_system_calls(long count)
{
	uint64_t start = now(CLOCK_MONOTONIC);

	for (long i = 0; i < count; i++)
		getppid();
	report("call_ns", (now(CLOCK_MONOTONIC) - start) / count);
}
