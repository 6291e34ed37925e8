/* hog FILE: keeps DEPTH direct writes in flight, scattered over the file's first 8 MiB so that none
 * merge. */
#include "field.h"
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>

enum {
	DEPTH = 12,
	BLOCK = 4096,
	BLOCKS = 2048
};

int main(int argc, char **argv)
{
	static _Alignas(BLOCK) char block[BLOCK];
	int fd = open(argv[1], O_WRONLY | O_DIRECT);
	aio_context_t context = 0;
	struct io_event done;

	if (fd < 0 || syscall(SYS_io_setup, DEPTH, &context))
		err(1, "%s", argv[1]);
	for (long n = 0;; n++) {
		struct iocb request = { .aio_lio_opcode = IOCB_CMD_PWRITE,
					.aio_fildes = fd,
					.aio_buf = (long)block,
					.aio_nbytes = BLOCK,
					.aio_offset = n * 37 % BLOCKS * BLOCK };

		if (n >= DEPTH)
			syscall(SYS_io_getevents, context, 1, 1, &done, NULL);
		if (syscall(SYS_io_submit, context, 1, (struct iocb *[]){ &request }) != 1)
			err(1, "io_submit");
	}
}
