/* Several views give the same warning, each with its own figures. A report says it once. */
#include "report.h"

#define FIGURE "0123456789.,"

static bool differ_only_in_figures(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, FIGURE);
		b += strspn(b, FIGURE);
		if (*a != *b || !*a)
			return *a == *b;
	}
}

static double first_figure(const char *text)
{
	return strtod(text + strcspn(text, "0123456789"), NULL);
}

static void add_one(struct view_warnings *all, struct view_warning added)
{
	wf_vec_for_each(known, all) {
		/* One view's warnings are about different things, such as two CPUs. */
		if (known->view == added.view || !differ_only_in_figures(known->text, added.text))
			continue;
		added.varies = known->varies || strcmp(known->text, added.text) != 0;
		if (first_figure(added.text) > first_figure(known->text))
			*known = added;
		known->varies = added.varies;
		known->is_shared = true;
		return;
	}
	wf_vec_push(all, added);
}

void view_warnings_add(struct view_warnings *all, const char *view, const struct wf_notes *own,
		       const struct wf_notes *common)
{
	wf_vec_for_each(text, own) {
		bool is_common = false;

		wf_vec_for_each(known, common)
			is_common |= strcmp(*known, *text) == 0;
		if (!is_common)
			add_one(all, (struct view_warning){ view, .text = *text });
	}
}

void view_warnings_finish(struct view_warnings *all, struct wf_notes *notes)
{
	wf_vec_for_each(warning, all) {
		if (warning->varies)
			wf_notes_add(notes, "in %s, the most of any view: %s", warning->view,
				     warning->text);
		else if (warning->is_shared)
			wf_notes_add(notes, "%s", warning->text);
		else
			wf_notes_add(notes, "in %s: %s", warning->view, warning->text);
	}
	wf_vec_free(all);
}
