/* Programs whose arguments are hard to get right. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "workload.h"

#define JOBS 4
#define PAGE 4096
#define SETTLING_US 100000

/* Each child's file is named by its own pid, so that a test can tell whose arguments it got. */
static void start_brief_child(void)
{
	const char *lifetime = rest_of_arguments[1] ?: "5000";
	char folder[32], file[32];

	if (!is_new_process("starter"))
		return;
	snprintf(folder, sizeof(folder), "/tmp/job-%d", getpid());
	snprintf(file, sizeof(file), "%d.c", getpid());
	check(mkdir(folder, 0700) == 0 && chdir(folder) == 0 && close(creat(file, 0600)) == 0,
	      file);
	execl("/bin/workload", "workload", "linger", lifetime, "--password", "hunter2", file, NULL);
	check(false, "exec");
}

void brief_execs(long count)
{
	for (long i = 0; i < count; i++) {
		if (i >= JOBS)
			wait(NULL);
		start_brief_child();
	}
	wait_for_children();
}

void linger(long microseconds)
{
	usleep(microseconds);
}

/* Writes over its name and the start of its arguments, which leaves as many strings as before. */
void retitle(long unused)
{
	static const char title[] = "a new title";

	memcpy(rest_of_arguments[-2], title, sizeof(title));
	become("retitled");
	pause();
}

static void *list_into(void *page)
{
	syscall(SYS_getdents64, open("/tmp/hung", O_RDONLY), page, PAGE);
	return NULL;
}

/*
 * Until /data thaws, looking a name up in /tmp/hung blocks, as on a dead file server. A listing
 * holds the folder's lock while it waits to write to a page of /data, and a mkdir queues behind it.
 */
void hang_folder(long unused)
{
	int fd = open("/data/listing", O_RDWR | O_CREAT, 0600);
	pthread_t lister;

	check(fd >= 0 && ftruncate(fd, PAGE) == 0 && mkdir("/tmp/hung", 0700) == 0,
	      "/data/listing");

	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	check(page != MAP_FAILED && *(volatile char *)page == 0, "mmap");
	check(system("fsfreeze --freeze /data") == 0, "fsfreeze"); /* NOLINT: busybox's */
	pthread_create(&lister, NULL, list_into, page);
	usleep(SETTLING_US);
	become("hanger");
	mkdir("/tmp/hung/queued", 0700);
}
