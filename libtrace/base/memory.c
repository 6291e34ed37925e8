#include <stdarg.h>

#include <wakeflame/memory.h>

static _Thread_local bool allocation_failed;

void wf_memory_failed(void)
{
	allocation_failed = true;
}

static void *checked(void *memory)
{
	if (!memory)
		wf_memory_failed();
	return memory;
}

void *wf_alloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

char *wf_strdup(const char *text)
{
	return checked(strdup(text));
}

char *wf_format(const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	return checked(length < 0 ? NULL : text);
}

struct wf_error *wf_memory_check(void)
{
	if (!allocation_failed)
		return NULL;
	allocation_failed = false;
	return wf_out_of_memory();
}

bool wf_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	void **array = items;
	size_t larger = WF_MAX(needed, *capacity + *capacity / 2 + 4);
	void *moved = checked(reallocarray(*array, larger, item_size));

	if (!moved)
		return false;
	*array = moved;
	*capacity = larger;
	return true;
}
