/* Programs and surroundings that are hard on a recorder. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "workload.h"

#define PAGE 4096
#define SETTLING_US 300000

/* Neighbours differ in their rights, or the kernel would merge them. */
static void map_code(long number)
{
	int rights = PROT_READ | PROT_EXEC | (number % 2 ? PROT_WRITE : 0);

	check(mmap(NULL, PAGE, rights, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED, "mmap");
}

OWN_FRAME static void nap_in_child(void)
{
	usleep(1000);
	keep_frame();
}

void many_mappings(long count)
{
	for (long i = 0; i < count; i++)
		map_code(i);
	for (long i = strtol(rest_of_arguments[1], NULL, 10); i > 0; i--) {
		if (is_new_process("mapper")) {
			map_code(i);
			nap_in_child();
			_exit(0);
		}
		wait(NULL);
	}
}

void fork_steadily(long milliseconds)
{
	become("forker");
	for (uint64_t end = now(CLOCK_MONOTONIC) + milliseconds * UINT64_C(1000000);
	     now(CLOCK_MONOTONIC) < end; usleep(WORK_US)) {
		if (is_new_process("forked"))
			_exit(0);
		wait(NULL);
	}
}

static void *return_at_once(void *unused)
{
	return NULL;
}

void brief_threads(long count)
{
	pthread_t thread;

	for (long i = 0; i < count; i++) {
		check(pthread_create(&thread, NULL, return_at_once, NULL) == 0, "pthread_create");
		pthread_join(thread, NULL);
	}
}

static void *doze(void *unused)
{
	while (usleep(20 * WORK_US) == 0)
		continue;
	return NULL;
}

void crowd(long threads)
{
	pthread_t thread;

	for (long i = 0; i < threads; i++)
		check(pthread_create(&thread, NULL, doze, NULL) == 0, "pthread_create");
	become("crowd");
	pause();
}

static void *write_to_page(void *page)
{
	usleep(SETTLING_US);
	*(volatile char *)page = 1;
	return NULL;
}

/* It shares its parent's memory, so its exec waits for that lock while it holds its own. */
static int exec_later(void *unused)
{
	usleep(3 * SETTLING_US);
	execl("/bin/true", "true", NULL);
	return 1;
}

/*
 * Once /data is frozen, a write to a mapped file there waits with the memory's lock held, and a
 * second thread queues behind it. Then this process's maps and its child's stat cannot be read.
 */
void get_stuck(long unused)
{
	static char stack[1 << 16];
	int fd = open("/data/mapped", O_RDWR | O_CREAT, 0600);
	pthread_t writer;

	check(fd >= 0 && ftruncate(fd, PAGE) == 0, "/data/mapped");

	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	check(page != MAP_FAILED && *(volatile char *)page == 0, "mmap");
	check(system("fsfreeze --freeze /data") == 0, "fsfreeze"); /* NOLINT: busybox's */
	become("stuck");
	report("child", clone(exec_later, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL));
	pthread_create(&writer, NULL, write_to_page, page);
	usleep(2 * SETTLING_US);
	/* It stays writable, since the write may end after this. */
	mprotect(page, PAGE, PROT_WRITE);
	for (become("freed");;)
		nap_in_child();
}

static void read_in_child(const char *name, int fd)
{
	static _Alignas(PAGE) char page[PAGE];

	check(fd >= 0, name);
	if (is_new_process(name))
		exit(read(fd, page, PAGE) != PAGE);
	usleep(WORK_US);
}

/* Three wait for the disk, each in its own way. One waits for the lock on a shared file offset. */
void four_reads(long unused)
{
	int shared = open("/data/unread", O_RDONLY);

	read_in_child("cached", shared);
	read_in_child("queued", shared);
	read_in_child("direct", open("/data/unread", O_RDONLY | O_DIRECT));
	read_in_child("device", open("/dev/vda", O_RDONLY | O_DIRECT));
	wait_for_children();
}

static int open_perf_event(struct perf_event_attr attributes, pid_t pid, int cpu)
{
	attributes.size = sizeof(attributes);

	int fd = (int)syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, 0);

	check(fd >= 0, "perf_event_open");
	return fd;
}

/* Attaches "return 0" to sched_switch, as many monitoring agents do. */
void hide_switches(long unused)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr load;
	char id[16] = "";
	int id_file = open("/sys/kernel/tracing/events/sched/sched_switch/id", O_RDONLY);

	check(read(id_file, id, sizeof(id) - 1) > 0, "sched_switch's id");
	memset(&load, 0, sizeof(load));
	load.prog_type = BPF_PROG_TYPE_TRACEPOINT;
	load.insn_cnt = sizeof(code) / sizeof(*code);
	load.insns = (uintptr_t)code;
	load.license = (uintptr_t) "MIT";

	long program = syscall(SYS_bpf, BPF_PROG_LOAD, &load, sizeof(load));
	int event = open_perf_event((struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
							      .config = strtoull(id, NULL, 10) },
				    -1, 0);

	check(program >= 0 && ioctl(event, PERF_EVENT_IOC_SET_BPF, program) == 0, "bpf");
	become("hider");
	pause();
}

/* Asks for its own mappings as 'perf record' does, without build ids. */
void watch_own_mapping(long unused)
{
	int event = open_perf_event((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							      .config = PERF_COUNT_SW_DUMMY,
							      .mmap = 1,
							      .mmap2 = 1 },
				    0, -1);
	char *ring = mmap(NULL, (size_t)2 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	int program = open("/proc/self/exe", O_RDONLY);

	check(ring != MAP_FAILED && mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, program,
					 0) != MAP_FAILED,
	      "mmap");

	const struct perf_event_header *record = (const void *)(ring + PAGE);

	check(record->type == PERF_RECORD_MMAP2, "a record of the mapping");
	report("labelled_as_build_id", !!(record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID));
}

/* As in a container. */
void without_ipc_lock(long unused)
{
	check(prctl(PR_CAPBSET_DROP, CAP_IPC_LOCK) == 0, "prctl");
	check(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 64 << 10, 64 << 10 }) == 0, "setrlimit");
	exec_the_rest(NULL);
}

/* uname() then gives a version of 2.6. */
void as_old_kernel(long unused)
{
	check(personality(UNAME26) >= 0, "personality");
	exec_the_rest(NULL);
}
