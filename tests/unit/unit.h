#ifndef WF_TESTS_UNIT_H
#define WF_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <wakeflame/event.h>

static inline void assert_succeeds(struct wf_error *error)
{
	if (error)
		fail_msg("%s", error->message);
}

static inline void assert_fails(struct wf_error *error, enum wf_code code)
{
	assert_int_equal(error ? error->code : 0, code);
	wf_error_free(error);
}

struct kept {
	struct wf_event events[16];
	size_t count;
};

/* A sink of events for a struct kept, and one of bytes for a FILE. */
static inline struct wf_error *keep(void *context, const struct wf_event *event)
{
	struct kept *kept = context;

	assert_true(kept->count < WF_COUNT(kept->events));
	kept->events[kept->count++] = *event;
	return NULL;
}

static inline struct wf_error *put(void *file, const void *data, size_t size)
{
	assert_int_equal(fwrite(data, 1, size, file), size);
	return NULL;
}

#endif
