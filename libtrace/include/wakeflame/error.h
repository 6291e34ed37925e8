/* Errors are values: a function that can fail returns NULL or an error that the caller frees. */
#ifndef WAKEFLAME_ERROR_H
#define WAKEFLAME_ERROR_H

#include <wakeflame/base.h>

enum wf_code {
	WF_ERR_OS = 1,
	WF_ERR_MEMORY,
	WF_ERR_USAGE,
	WF_ERR_DAMAGED,
	WF_ERR_UNSUPPORTED,
	WF_ERR_LIMIT,
	WF_ERR_NO_DATA,
	WF_ERR_NO_MATCH, /* a filter chose nothing in this trace */
	WF_ERR_ENOUGH,	 /* no fault: a sink needs no more events, and its input passes this on */
};

struct wf_error {
	enum wf_code code;
	int os_errno; /* errno when the error was made */
	char *message;
};

/* The message names the cause and, where there is one, the remedy. It may use %m. */
WF_MUST_CHECK __attribute__((returns_nonnull)) struct wf_error *wf_fail(enum wf_code code,
									const char *format, ...)
	WF_PRINTF(2, 3);

WF_MUST_CHECK __attribute__((returns_nonnull)) struct wf_error *wf_out_of_memory(void);

/* Puts "CONTEXT: " before the message. Takes over `error`, which may be NULL. */
WF_MUST_CHECK struct wf_error *wf_error_in(struct wf_error *error, const char *context);

/* Keeps the first of two errors and frees the other. */
WF_MUST_CHECK struct wf_error *wf_error_first(struct wf_error *first, struct wf_error *second);

void wf_error_free(struct wf_error *error);

#define WF_TRY(call)                              \
	do {                                      \
		struct wf_error *failed = (call); \
		if (failed)                       \
			return failed;            \
	} while (0)

#endif
