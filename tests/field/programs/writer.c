/* writer FILE: appends a record and makes it durable, over and over. */
#include "field.h"
#include <fcntl.h>

__attribute__((noinline)) static void commit_record(int fd)
{
	static char record[512];

	if (write(fd, record, sizeof(record)) < 0 || fsync(fd))
		err(1, "commit");
}

int main(int argc, char **argv)
{
	for (int fd = open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0644);; usleep(30000)) {
		double start = now_ms();

		commit_record(fd);
		print_wait(start);
	}
}
