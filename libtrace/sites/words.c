#include <ctype.h>

#include <wakeflame/base.h>

#include "words.h"

#define LONGEST_WORD 16
/* Of a library's prefix, as in "os_mutex_enter". */
#define LONGEST_PREFIX 2

/* Beside enum wf_meaning. */
#define IS_FILLER (1U << 16)
#define IS_WHOLE_THREAD (1U << 17)

static const struct {
	unsigned int meanings;
	const char *words;
} vocabulary[] = {
	{ WF_MEANS_WAITING | WF_MEANS_LOCK, " lock mutex rwlock spinlock rdlock wrlock trylock " },
	{ WF_MEANS_WAITING | WF_MEANS_SLEEP, " sleep msleep usleep nap delay pause " },
	{ WF_MEANS_WAITING,
	  " wait await timedwait block park suspend poll epoll futex cond condition "
	  "condvar sem sema semaphore latch " },
	{ IS_FILLER,
	  " event set var variable acquire enter try on for until timed timeout slow "
	  "slowpath low impl internal common ex ext extended do ms us shared exclusive " },
	{ WF_MEANS_RESULT,
	  " future result reply response barrier put push enqueue submit send write append insert "
	  "borrow checkout " },
	{ WF_MEANS_WORK, " idle take pop dequeue " },
	{ WF_MEANS_RETRY, " busy backoff retry spin " },
	{ IS_WHOLE_THREAD, " thread loop main worker monitor run " },
};

static unsigned int meanings_of_word(const char *start, size_t length)
{
	char word[LONGEST_WORD + sizeof("  ")] = " ";

	if (length > LONGEST_WORD)
		return 0;
	for (size_t i = 0; i < length; i++)
		word[1 + i] = (char)tolower((unsigned char)start[i]);
	word[1 + length] = ' ';
	for (size_t i = 0; i < WF_COUNT(vocabulary); i++)
		if (strstr(vocabulary[i].words, word))
			return vocabulary[i].meanings;
	return 0;
}

/* "IOWait" is "IO" and "Wait". */
static size_t length_of_word(const unsigned char *at)
{
	size_t length = 1;

	while (isupper(at[0]) && isupper(at[length]) && !islower(at[length + 1]))
		length++;
	while (islower(at[length]))
		length++;
	return length;
}

unsigned int wf_meanings_of(const char *function)
{
	unsigned int all = 0, last_part = 0;
	size_t others = 0, prefixes = 0;

	/* A template's arguments, a parameter list or a file's name may follow. */
	for (const char *at = function; *at && *at != '<' && *at != ' ';) {
		if (!isalpha((unsigned char)*at)) {
			last_part = wf_starts_with(at++, "::") ? 0 : last_part;
			continue;
		}

		size_t length = length_of_word((const unsigned char *)at);
		unsigned int meanings = meanings_of_word(at, length);

		if (!meanings && at == function && length <= LONGEST_PREFIX)
			prefixes++;
		else if (!(meanings & (WF_MEANS_WAITING | IS_FILLER)))
			others++;
		all |= meanings;
		last_part |= meanings;
		at += length;
	}
	/* A program has few ways to lock, but a sleep with its prefix may be a feature. */
	if ((all & WF_MEANS_WAITING) && !others && (!prefixes || !(all & WF_MEANS_SLEEP)))
		return (all | WF_MEANS_ONLY_WAITING) & ~IS_FILLER;
	/* A thread that watches over locks is not waiting for one. */
	return last_part & IS_WHOLE_THREAD ? 0 : last_part & ~IS_FILLER;
}
