/* An HTTP backend with a thread for each connection. Every answer takes 300 ms. */
#include "field.h"
#include <arpa/inet.h>
#include <pthread.h>

__attribute__((noinline)) static void run_query(int fd)
{
	usleep(300000);
	dprintf(fd, "HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\ndone\n");
}

static void *serve(void *connection)
{
	int fd = *(int *)connection;
	char request[512];

	while (read(fd, request, sizeof(request)) > 0)
		run_query(fd);
	close(fd);
	free(connection);
	return NULL;
}

int main(void)
{
	struct sockaddr_in address = { AF_INET, htons(9000),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	pthread_t thread;

	if (bind(listener, (struct sockaddr *)&address, sizeof(address)) || listen(listener, 16))
		err(1, "listen");
	for (int *connection; (connection = malloc(sizeof(*connection)));) {
		*connection = accept(listener, NULL, NULL);
		pthread_create(&thread, NULL, serve, connection);
	}
	err(1, "malloc");
}
