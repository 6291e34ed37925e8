/*
 * talk SOCKET PAUSE_MS QUERY [THINK_MS QUERY]: a client of MariaDB's protocol, as root. It sends
 * the queries with that thinking between them, pauses, and repeats.
 */
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "field.h"

/* Each answer here is small, so it comes in one piece. */
static void exchange(int fd, unsigned char sequence, const void *body, size_t size)
{
	unsigned char packet[4096] = { size & 255, size >> 8, 0, sequence };

	memcpy(packet + 4, body, size);
	if (write(fd, packet, 4 + size) < 0 || read(fd, packet, sizeof(packet)) < 5)
		err(1, "the server has gone");
	if (packet[4] == 255)
		errx(1, "%.60s", packet + 7);
}

static void query(int fd, char *statements)
{
	char body[512];

	for (char *at = statements; *at; at += strspn(at, "; ")) {
		int length = (int)strcspn(at, ";");

		exchange(fd, 0, body, (size_t)snprintf(body, sizeof(body), "\3%.*s", length, at));
		at += length;
	}
}

int main(int argc, char **argv)
{
	/* Protocol 4.1, no password, and the plugin that trusts the socket's owner. */
	static const char login[] = "\1\202\10\0\0\0\0\1\10"
				    "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
				    "root\0\0mysql_native_password";
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	char greeting[512];

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", argv[1]);
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    read(fd, greeting, sizeof(greeting)) <= 0)
		err(1, "%s", argv[1]);
	exchange(fd, 1, login, sizeof(login));
	for (;; pause_ms(argv[2])) {
		double start = now_ms();

		query(fd, argv[3]);
		print_wait(start);
		if (argc > 5) {
			pause_ms(argv[4]);
			query(fd, argv[5]);
		}
	}
}
