#include "debuginfo.h"

#ifdef CONFIG_LIBIBERTY
#include <setjmp.h>
#include <utf8proc.h>

#define HAVE_DECL_BASENAME 1
/* Only Debian and its kin give libiberty's headers a folder. */
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

/* The demangler works on the stack, in proportion to the name. This keeps that to a few MB. */
#define LONGEST_MANGLED_NAME (sizeof(struct wf_function_name) - 2)
#define LONGEST_PLAIN_NAME 65536
#define MOST_SCOPE_COPIES 65536
#define MOST_LEVELS 4096

struct plain_name {
	char text[LONGEST_PLAIN_NAME + sizeof(WF_STUB_SUFFIX)];
	size_t length;
	jmp_buf too_long;
};

/* A short name can expand without bound, so this abandons the demangler, which uses no heap. */
static void append(const char *text, size_t size, void *context)
{
	struct plain_name *plain = context;

	if (!size)
		return;
	if (size > LONGEST_PLAIN_NAME - plain->length)
		longjmp(plain->too_long, 1);
	memcpy(plain->text + plain->length, text, size);
	plain->length += size;
}

/* Returns the length of the escape that `text` starts with, or 0. */
static size_t read_rust_escape(const char *text, utf8proc_int32_t *letter)
{
	static const struct {
		const char *escape;
		char letter;
	} signs[] = { { "$SP$", '@' }, { "$BP$", '*' }, { "$RF$", '&' }, { "$LT$", '<' },
		      { "$GT$", '>' }, { "$LP$", '(' }, { "$RP$", ')' }, { "$C$", ',' } };
	const size_t most_digits = 6;

	for (size_t i = 0; i < WF_COUNT(signs); i++) {
		*letter = (unsigned char)signs[i].letter;
		if (wf_starts_with(text, signs[i].escape))
			return strlen(signs[i].escape);
	}

	size_t digits = wf_starts_with(text, "$u") ? strspn(text + 2, "0123456789abcdef") : 0;

	if (!digits || digits > most_digits || text[2 + digits] != '$')
		return 0;
	*letter = (utf8proc_int32_t)strtol(text + 2, NULL, 16);
	if (!utf8proc_codepoint_valid(*letter) ||
	    utf8proc_category(*letter) == UTF8PROC_CATEGORY_CC)
		return 0;
	return digits + strlen("$u$");
}

/*
 * In Rust's legacy mangling, libiberty stops at the first letter outside ASCII and copies the rest
 * of that identifier as it is. This decodes the rest, in place, since no escape grows.
 */
static void finish_rust_name(struct plain_name *plain)
{
	plain->text[plain->length] = '\0';

	char *out = strchr(plain->text, '$');
	utf8proc_int32_t letter;

	if (!out)
		return;
	for (const char *in = out; *in;) {
		size_t length = read_rust_escape(in, &letter);

		if (length) {
			out += utf8proc_encode_char(letter, (utf8proc_uint8_t *)out);
			in += length;
		} else if (wf_starts_with(in, "..")) {
			out = mempcpy(out, "::", 2);
			in += 2;
		} else {
			*out++ = *in++;
		}
	}
	plain->length = out - plain->text;
}

/*
 * Most capital letters can open a level of nesting, which takes several frames, and on s390x those
 * are large. The demangler also takes up to 64 bytes of stack for each pair of a template ("I") and
 * a reference ("R", "O") that may be to a template's parameter ("T", "S").
 */
static bool fits_on_stack(const char *text)
{
	size_t levels = 0, templates = 0, references = 0;

	for (const char *at = text; *at; at++) {
		levels += *at >= 'A' && *at <= 'Z' && !strchr("EST", *at);
		templates += *at == 'I';
		references += (*at == 'R' || *at == 'O') && (at[1] == 'T' || at[1] == 'S');
	}
	return levels <= MOST_LEVELS && templates * references <= MOST_SCOPE_COPIES;
}

static bool demangle(const char *text, struct plain_name *plain)
{
	if (setjmp(plain->too_long))
		return false;
	plain->length = 0;
	if (rust_demangle_callback(text, DMGL_NO_OPTS, append, plain)) {
		if (wf_starts_with(text, "_Z"))
			finish_rust_name(plain);
		return true;
	}
	plain->length = 0;
	/* Its own limit refuses any name of more than 1,024 characters. */
	return fits_on_stack(text) &&
	       cplus_demangle_v3_callback(text, DMGL_NO_RECURSE_LIMIT, append, plain);
}

wf_name wf_demangle(struct wf_trace *trace, wf_name name)
{
	const char *text = wf_trace_text(trace, name);

	if ((!wf_starts_with(text, "_Z") && !wf_starts_with(text, "_R")) ||
	    strlen(text) > LONGEST_MANGLED_NAME)
		return name;

	const char *suffix = wf_ends_with(text, WF_STUB_SUFFIX) ? WF_STUB_SUFFIX : "";
	struct wf_function_name mangled;
	struct plain_name plain;

	snprintf(mangled.text, sizeof(mangled.text), "%.*s", (int)(strlen(text) - strlen(suffix)),
		 text);
	if (!demangle(mangled.text, &plain))
		return name;
	memcpy(plain.text + plain.length, suffix, strlen(suffix) + 1);
	return wf_trace_name(trace, plain.text);
}
#else
wf_name wf_demangle(struct wf_trace *trace, wf_name name)
{
	return name;
}
#endif
