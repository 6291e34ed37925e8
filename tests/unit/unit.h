#ifndef WF_TESTS_UNIT_H
#define WF_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <wakeflame/error.h>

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

#endif
