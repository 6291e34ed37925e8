#include <errno.h>
#include <stdarg.h>

#include <wakeflame/error.h>

static struct wf_error no_memory = { WF_ERR_MEMORY, ENOMEM, "out of memory" };

struct wf_error *wf_out_of_memory(void)
{
	return &no_memory;
}

struct wf_error *wf_fail(enum wf_code code, const char *format, ...)
{
	int os_errno = errno;
	char *message;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&message, format, args);
	va_end(args);
	if (length < 0)
		return &no_memory;

	struct wf_error *error = malloc(sizeof(*error));

	if (!error) {
		free(message);
		return &no_memory;
	}
	*error = (struct wf_error){ code, os_errno, message };
	return error;
}

struct wf_error *wf_error_in(struct wf_error *error, const char *context)
{
	char *message;

	if (!error || error == &no_memory ||
	    asprintf(&message, "%s: %s", context, error->message) < 0)
		return error;
	free(error->message);
	error->message = message;
	return error;
}

struct wf_error *wf_error_first(struct wf_error *first, struct wf_error *second)
{
	if (!first)
		return second;
	wf_error_free(second);
	return first;
}

void wf_error_free(struct wf_error *error)
{
	if (!error || error == &no_memory)
		return;
	free(error->message);
	free(error);
}
