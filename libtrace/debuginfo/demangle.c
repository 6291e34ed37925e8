#include "debuginfo.h"

#ifdef CONFIG_LIBIBERTY
#include <setjmp.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define LONGEST_MANGLED_NAME 2048

struct plain_name {
	struct wf_function_name name;
	size_t length;
	jmp_buf too_long;
};

/* A short name can expand without bound, so this abandons the demangler, which uses no heap. */
static void append(const char *text, size_t size, void *context)
{
	struct plain_name *plain = context;

	if (size >= sizeof(plain->name.text) - plain->length)
		longjmp(plain->too_long, 1);
	memcpy(plain->name.text + plain->length, text, size);
	plain->length += size;
}

static bool demangle(const char *text, struct plain_name *plain)
{
	if (setjmp(plain->too_long))
		return false;
	plain->length = 0;
	if (rust_demangle_callback(text, DMGL_NO_OPTS, append, plain))
		return true;
	plain->length = 0;
	return cplus_demangle_v3_callback(text, DMGL_NO_OPTS, append, plain);
}

wf_name wf_demangle(struct wf_trace *trace, wf_name name)
{
	const char *text = wf_trace_text(trace, name);
	struct plain_name plain;

	if ((!wf_starts_with(text, "_Z") && !wf_starts_with(text, "_R")) ||
	    strlen(text) > LONGEST_MANGLED_NAME || !demangle(text, &plain))
		return name;
	return wf_trace_name_bytes(trace, plain.name.text, plain.length);
}
#else
wf_name wf_demangle(struct wf_trace *trace, wf_name name)
{
	return name;
}
#endif
