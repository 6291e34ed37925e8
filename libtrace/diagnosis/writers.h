/* The forms in which a diagnosis is shown. */
#ifndef WF_WRITERS_H
#define WF_WRITERS_H

#include "findings.h"

/* A heading, and lines of clean text. */
struct wf_section {
	const char *heading;
	char *lines;
	bool is_changes, is_critical_path;
};

struct wf_sections {
	struct wf_section *items;
	size_t count, capacity;
};

/* text.c: the sections that have anything to say, for the terminal and the report alike */
void wf_diagnosis_sections(const struct wf_diagnosis *diagnosis, struct wf_sections *sections);
void wf_sections_free(struct wf_sections *sections);

/* A finding's chain in a few words for each step, from the waiter to the cause. */
struct wf_sketch {
	struct wf_sketch_step {
		char text[128];	  /* not yet cleaned */
		const char *role; /* thread, running, runnable, blocked, steal or unknown */
	} steps[WF_MOST_NAMES_IN_A_CAUSE + 6];
	size_t count;
};

/* sketch.c */
struct wf_sketch wf_sketch_finding(const struct wf_diagnosis *diagnosis,
				   const struct wf_finding *finding);

/* json.c; docs/why.md lists the keys. `filters` may be NULL. */
void wf_diagnosis_write_json(const struct wf_diagnosis *diagnosis, const struct wf_notes *warnings,
			     const char *filters, FILE *out);

#endif
