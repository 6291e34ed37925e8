/* Small helpers that every other header builds on. */
#ifndef WAKEFLAME_BASE_H
#define WAKEFLAME_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WF_VERSION "0.2.0"

#define WF_MUST_CHECK __attribute__((warn_unused_result))
#define WF_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define WF_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define WF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The least `i` below `count` for which `test` holds, or `count`. Once true, it must stay true. */
#define WF_FIRST_WHERE(count, i, test)                          \
	({                                                      \
		uint64_t low_ = 0;                              \
		for (uint64_t high_ = (count); low_ < high_;) { \
			uint64_t i = low_ + (high_ - low_) / 2; \
			if (test)                               \
				high_ = i;                      \
			else                                    \
				low_ = i + 1;                   \
		}                                               \
		low_;                                           \
	})

#define WF_US UINT64_C(1000)
#define WF_MS UINT64_C(1000000)
#define WF_SECOND UINT64_C(1000000000)

/* Runs `release` on the variable's address when it leaves its scope. */
#define WF_SCOPED(release) __attribute__((cleanup(release)))

static inline void wf_drop_memory(void *pointer)
{
	free(*(void **)pointer);
}

static inline void wf_drop_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void wf_drop_stream(FILE **stream)
{
	if (*stream)
		fclose(*stream);
}

static inline bool wf_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool wf_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

static inline uint64_t wf_monotonic_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * WF_SECOND + now.tv_nsec;
}

/* value * numerator / denominator, rounded down, without overflow in between. */
uint64_t wf_scale(uint64_t value, uint64_t numerator, uint64_t denominator);

#endif
