/* locker FILE HOLD_MS PAUSE_MS: takes the file's lock, holds it, lets go, pauses, and repeats. */
#include "field.h"
#include <sys/file.h>

int main(int argc, char **argv)
{
	int fd = open(argv[1], O_RDWR | O_CREAT, 0644), hold_ms = (int)number(argv[2]);

	for (;; pause_ms(argv[3])) {
		double start = now_ms();

		if (flock(fd, LOCK_EX))
			err(1, "%s", argv[1]);
		print_wait(start);
		if (hold_ms)
			usleep(hold_ms * 1000);
		flock(fd, LOCK_UN);
	}
}
