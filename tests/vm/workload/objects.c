/*
 * Waits on each kind of object. A waiter is named after its object, and prints the label that its
 * waits should have and how long it was kept waiting.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "workload.h"

/* Just over the 10 ms from which a wait should have its label, and out of step with any tick. */
#define WAIT_US(round) (11000 + (round) % 7 * 1300)
#define HIGH_PORT 62123
#define CHURNED 4

struct pair {
	int waiter, helper;
	unsigned int *word;
};

struct kind {
	const char *name, *label;
	struct pair (*open)(void);
	void (*hold)(struct pair *pair); /* or NULL */
	void (*wait)(struct pair *pair);
	void (*release)(struct pair *pair);
};

static unsigned int global_words[4];

static int lock_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT, 0600);

	check(fd >= 0, path);
	return fd;
}

static struct pair open_locks(void)
{
	return (struct pair){ lock_file("/tmp/app.lock"), .helper = lock_file("/tmp/app.lock") };
}

static void take_flock(struct pair *pair)
{
	check(flock(pair->helper, LOCK_EX) == 0, "flock");
}

static void drop_flock(struct pair *pair)
{
	check(flock(pair->helper, LOCK_UN) == 0, "flock");
}

static void wait_for_flock(struct pair *pair)
{
	check(flock(pair->waiter, LOCK_EX) == 0 && flock(pair->waiter, LOCK_UN) == 0, "flock");
}

static void set_range(int fd, short type)
{
	check(fcntl(fd, F_OFD_SETLKW, &(struct flock){ .l_type = type }) == 0, "fcntl");
}

static void take_range(struct pair *pair)
{
	set_range(pair->helper, F_WRLCK);
}

static void drop_range(struct pair *pair)
{
	set_range(pair->helper, F_UNLCK);
}

static void wait_for_range(struct pair *pair)
{
	set_range(pair->waiter, F_WRLCK);
	set_range(pair->waiter, F_UNLCK);
}

static struct pair open_mapped_word(void)
{
	void *page = mmap((void *)0x70000000, 4096, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	return (struct pair){ .word = (unsigned int *)page + 16 };
}

static struct pair open_global_word(void)
{
	return (struct pair){ .word = &global_words[2] };
}

static void take_word(struct pair *pair)
{
	*pair->word = 1;
}

static void drop_word(struct pair *pair)
{
	*pair->word = 0;
	syscall(SYS_futex, pair->word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
}

static void wait_for_word(struct pair *pair)
{
	syscall(SYS_futex, pair->word, FUTEX_WAIT_PRIVATE, 1, NULL, NULL, 0);
}

static int bound(int type, const void *address, socklen_t size)
{
	int fd = socket(((const struct sockaddr *)address)->sa_family, type, 0);

	setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &(int){ 1 }, sizeof(int));
	check(bind(fd, address, size) == 0 && (type == SOCK_DGRAM || listen(fd, 8) == 0), "bind");
	return fd;
}

static int connected(int type, const void *address, socklen_t size)
{
	int fd = socket(((const struct sockaddr *)address)->sa_family, type, 0);

	check(connect(fd, address, size) == 0, "connect");
	return fd;
}

/* The waiter is the client. */
static struct pair open_stream(const void *address, socklen_t size)
{
	int listener = bound(SOCK_STREAM, address, size),
	    client = connected(SOCK_STREAM, address, size);
	struct pair pair = { client, .helper = accept(listener, NULL, NULL) };

	close(listener);
	return pair;
}

/* Its port is above those that clients get, so only its listening shows which end it is. */
static struct sockaddr_in server_address(void)
{
	return (struct sockaddr_in){ AF_INET, htons(HIGH_PORT),
				     .sin_addr = { htonl(INADDR_LOOPBACK + 4) } };
}

static struct pair open_tcp(void)
{
	struct sockaddr_in address = server_address();

	return open_stream(&address, sizeof(address));
}

static struct pair open_accepted(void)
{
	struct pair pair = open_tcp();

	return (struct pair){ pair.helper, .helper = pair.waiter };
}

static struct pair open_tcp6(void)
{
	struct sockaddr_in6 address = { AF_INET6, htons(443), .sin6_addr = in6addr_loopback };

	return open_stream(&address, sizeof(address));
}

static struct pair open_epoll(void)
{
	struct pair pair = open_tcp();
	int set = epoll_create1(0);

	epoll_ctl(set, EPOLL_CTL_ADD, pair.waiter,
		  &(struct epoll_event){ EPOLLIN, { .fd = pair.waiter } });
	return (struct pair){ set, .helper = pair.helper };
}

static struct pair open_listener(void)
{
	struct sockaddr_in address = server_address();

	return (struct pair){ .waiter = bound(SOCK_STREAM, &address, sizeof(address)) };
}

static struct pair open_udp(void)
{
	struct sockaddr_in address = { AF_INET, htons(5353),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int server = bound(SOCK_DGRAM, &address, sizeof(address));

	return (struct pair){ server, .helper = connected(SOCK_DGRAM, &address, sizeof(address)) };
}

static struct pair open_unix_at(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	unlink(path);
	return open_stream(&address, sizeof(address));
}

static struct pair open_unix(void)
{
	return open_unix_at("/tmp/db.sock");
}

static struct pair open_pipe(void)
{
	struct channel channel = new_channel();

	return (struct pair){ channel.ends[0], .helper = channel.ends[1] };
}

static void send_byte(struct pair *pair)
{
	check(write(pair->helper, "", 1) == 1, "write");
}

static void read_byte(struct pair *pair)
{
	check(read(pair->waiter, &(char){ 0 }, 1) == 1, "read");
}

static void poll_for_byte(struct pair *pair)
{
	poll(&(struct pollfd){ pair->waiter, .events = POLLIN }, 1, -1);
	read_byte(pair);
}

static void epoll_for_byte(struct pair *pair)
{
	struct epoll_event event;

	check(epoll_wait(pair->waiter, &event, 1, -1) == 1, "epoll_wait");
	read_byte(&(struct pair){ .waiter = event.data.fd });
}

static void call_server(struct pair *pair)
{
	struct sockaddr_in address = server_address();

	close(connected(SOCK_STREAM, &address, sizeof(address)));
}

static void take_call(struct pair *pair)
{
	close(accept(pair->waiter, NULL, NULL));
}

#define SERVER "[tcp 127.0.0.5:62123]"

static const struct kind kinds[] = {
	{ "flock", "[lock /tmp/app.lock]", open_locks, take_flock, wait_for_flock, drop_flock },
	{ "fcntl", "[lock /tmp/app.lock]", open_locks, take_range, wait_for_range, drop_range },
	{ "futex", "[futex 0x70000040]", open_mapped_word, take_word, wait_for_word, drop_word },
	{ "global", "[futex global_words+0x8]", open_global_word, take_word, wait_for_word,
	  drop_word },
	{ "tcp", SERVER, open_tcp, NULL, read_byte, send_byte },
	{ "accepted", SERVER, open_accepted, NULL, read_byte, send_byte },
	{ "epoll", SERVER, open_epoll, NULL, epoll_for_byte, send_byte },
	{ "listener", SERVER, open_listener, NULL, take_call, call_server },
	{ "tcp6", "[tcp [::1]:443]", open_tcp6, NULL, read_byte, send_byte },
	{ "udp", "[udp 127.0.0.1:5353]", open_udp, NULL, read_byte, send_byte },
	{ "unix", "[unix /tmp/db.sock]", open_unix, NULL, read_byte, send_byte },
	{ "poll", "[unix /tmp/db.sock]", open_unix, NULL, poll_for_byte, send_byte },
	{ "pipe", "[pipe]", open_pipe, NULL, read_byte, send_byte },
};

struct session {
	const struct kind *kind;
	struct pair pair;
	long rounds;
	struct channel held, done;
};

static void *help(void *argument)
{
	struct session *session = argument;

	become("helper");
	for (long round = 0; round < session->rounds; round++) {
		if (session->kind->hold)
			session->kind->hold(&session->pair);
		send_to(session->held);
		usleep(WAIT_US(round));
		session->kind->release(&session->pair);
		receive_from(session->done);
	}
	return NULL;
}

static void wait_on(const struct kind *kind, long rounds)
{
	struct session session = { kind, kind->open(), rounds, new_channel(), new_channel() };
	uint64_t waited = 0;
	pthread_t helper;

	check(pthread_create(&helper, NULL, help, &session) == 0, "pthread_create");
	for (long round = 0; round < rounds; round++) {
		become("between");
		receive_from(session.held);
		become(kind->name);
		waited -= now(CLOCK_MONOTONIC);
		kind->wait(&session.pair);
		waited += now(CLOCK_MONOTONIC);
		become("between");
		send_to(session.done);
	}
	pthread_join(helper, NULL);
	printf("%s %llu %s\n", kind->name, (unsigned long long)waited, kind->label);
}

void wait_on_objects(long rounds)
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (rest_of_arguments[1] && !strstr(rest_of_arguments[1], kinds[i].name))
			continue;
		if (is_new_process("between")) {
			wait_on(&kinds[i], rounds);
			exit(0);
		}
		wait_for_children();
	}
}

/* Waits that no look can name, until it is killed. */
void poll_two(long unused)
{
	struct pollfd both[] = { { open_unix().waiter, .events = POLLIN },
				 { open_pipe().waiter, .events = POLLIN } };

	for (become("poller");;)
		poll(both, 2, 20);
}

/* Sends more packets at once than one softirq may deliver, until it is killed. */
void flood_loopback(long unused)
{
	static char bytes[64 * 100];
	struct pair pair = open_udp();

	become("flood");
	check(setsockopt(pair.helper, SOL_UDP, UDP_SEGMENT, &(int){ 100 }, sizeof(int)) == 0,
	      "UDP_SEGMENT");
	for (;; usleep(3000))
		for (int i = 0; i < 4; i++)
			send(pair.helper, bytes, sizeof(bytes), 0);
}

/*
 * The rest reuses descriptors. A waiter called "onN" is waiting on an object whose name ends in N.
 */

static struct pair pairs[CHURNED];

static void become_waiter_on(long number)
{
	char name[16];

	snprintf(name, sizeof(name), "on%ld", number % CHURNED);
	become(name);
}

static const char *churned_path(const char *stem, long number)
{
	static char path[64];

	snprintf(path, sizeof(path), "/tmp/%s%ld", stem, number % CHURNED);
	return path;
}

/* Its waits have every length up to 12 ms, so that looks fall on their edges too. */
static void wait_once_for_lock(int fd, const char *path, long round)
{
	struct pair pair = { fd, .helper = lock_file(path) };

	take_flock(&pair);
	if (is_new_process("holder")) {
		usleep(round * 797 % 12000);
		drop_flock(&pair);
		_exit(0);
	}
	close(pair.helper);
	become_waiter_on(round);
	wait_for_flock(&pair);
	become("between");
	close(fd);
}

/* For `workload inherited`, which finds its file as descriptor 9. */
void wait_on_inherited(long round)
{
	wait_once_for_lock(9, churned_path("lock", round), round);
	wait_for_children();
}

void churn(long rounds)
{
	for (long round = 0; round < rounds; round++) {
		const char *path = churned_path("lock", round);
		int fd = lock_file(path);
		char number[24];

		if (round % 3) {
			check(dup2(fd, 9) == 9 && close(fd) == 0, "dup2");
			fd = 9;
		}
		if (round % 15 != 1) {
			wait_once_for_lock(fd, path, round);
		} else if (is_new_process("between")) {
			snprintf(number, sizeof(number), "%ld", round);
			execl("/proc/self/exe", "workload", "inherited", number, NULL);
		} else {
			close(fd);
			wait_for_children();
		}
	}
	wait_for_children();
}

static bool is_main_thread_asleep(void)
{
	char text[256] = "";
	int fd = open("/proc/self/stat", O_RDONLY);

	check(fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0, "stat");
	return strstr(text, ") S ");
}

static void *replace_under_reader(void *argument)
{
	struct session *session = argument;

	for (long round = 0; round < session->rounds; round++) {
		receive_from(session->held);
		/* A reader that came late would get the wrong socket, and wait for ever. */
		do
			usleep(300);
		while (!is_main_thread_asleep());
		/* Every other read is left alone, and should get its label. */
		if (round % 2)
			dup2(pairs[(round + 1) % CHURNED].waiter, 9);
		usleep(WAIT_US(round));
		send_byte(&pairs[round % CHURNED]);
	}
	return NULL;
}

/* While a thread reads from one socket, another puts a different socket under that descriptor. */
void replace_during_wait(long rounds)
{
	struct session session = { .rounds = rounds, .held = new_channel() };
	pthread_t helper;

	check(dup2(0, 9) == 9, "dup2");
	for (long i = 0; i < CHURNED; i++)
		pairs[i] = open_unix_at(churned_path("socket", i));
	check(pthread_create(&helper, NULL, replace_under_reader, &session) == 0, "pthread_create");
	for (long round = 0; round < rounds; round++) {
		dup2(pairs[round % CHURNED].waiter, 9);
		send_to(session.held);
		become_waiter_on(round);
		read_byte(&(struct pair){ .waiter = 9 });
		become("between");
	}
	pthread_join(helper, NULL);
}
