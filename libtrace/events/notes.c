#include <stdarg.h>

#include <wakeflame/text.h>
#include <wakeflame/trace.h>

/* A file can cause any number of notes; nobody reads more than these. */
#define MAX_NOTES 64

void wf_notes_add(struct wf_notes *notes, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (notes->count > MAX_NOTES)
		return;
	wf_vec_for_each(note, notes)
		if (strcmp(*note, text) == 0)
			return;

	char *copy = wf_strdup(notes->count < MAX_NOTES ? text : "further notes are left out");

	if (copy && !wf_vec_push(notes, copy))
		free(copy);
}

void wf_notes_free(struct wf_notes *notes)
{
	wf_vec_for_each(note, notes)
		free(*note);
	wf_vec_free(notes);
}

void wf_notes_add_all(struct wf_notes *notes, const struct wf_notes *more, const char *label)
{
	wf_vec_for_each(note, more)
		wf_notes_add(notes, "%s%s%s", label ? label : "", label ? ": " : "", *note);
}

void wf_notes_write(const struct wf_notes *notes, const char *prefix, FILE *out)
{
	wf_vec_for_each(note, notes) {
		fputs(prefix, out);
		wf_write_text(out, *note);
		fputc('\n', out);
	}
}
