/* The three kinds of plugin. Each is one constant table; docs/plugins.md says how to write one. */
#ifndef WAKEFLAME_PLUGIN_H
#define WAKEFLAME_PLUGIN_H

#include <wakeflame/source.h>
#include <wakeflame/view.h>

struct wf_input_options {
	const char *event; /* which kind of sample or value, where there are several; or NULL */
	/* For the built-in inputs. */
	struct wf_symbolizer *symbolizer;
	const char *const *later_parts; /* as for wf_wft_read_parts() */
};

/* It reads either events or a ready profile, and the other function is NULL. */
struct wf_input {
	const char *name;
	const char *summary;
	/* Decides from the first bytes alone. */
	bool (*recognises)(struct wf_cursor head);
	/* Sends the events in order of time. Damage that leaves a usable part is a warning. */
	struct wf_error *(*read_events)(struct wf_source *source,
					const struct wf_input_options *options,
					struct wf_trace *trace, const struct wf_event_sink *sink);
	struct wf_error *(*read_profile)(struct wf_source *source,
					 const struct wf_input_options *options,
					 struct wf_profile *profile);
};

/* What a view cannot do without. The host says what to record if the trace lacks it. */
enum wf_view_need {
	WF_NEEDS_SWITCHES = 1 << 0,
	WF_NEEDS_WAKINGS = 1 << 1,
	WF_NEEDS_SAMPLES = 1 << 2,
	WF_NEEDS_HANDLERS = 1 << 3,
};

/* How much of the trace after --to a view's result depends on. */
enum wf_view_reach {
	WF_REACH_ALL,
	WF_REACH_WAITS,	 /* until the waits that are open then have ended */
	WF_REACH_WINDOW, /* none, once their stacks and states are known */
	WF_REACH_EVENTS, /* none; it shows no waits */
};

struct wf_view {
	const char *name;
	const char *summary;
	const char *title;
	enum wf_unit unit; /* its default; only a view that defaults to samples can count them */
	enum wf_activity activity; /* of the thread's name */
	enum wf_grouping grouping; /* the default of a view that writes text */
	unsigned int needs;
	enum wf_view_reach reach;
	bool thread_last; /* the thread's name ends a line instead of starting it */
	bool has_json;
	bool has_own_groups;	 /* --by can choose only between names and pools */
	bool shows_idle_waits;	 /* kernel threads that sleep for want of work are not left out */
	bool takes_summed_waits; /* as blocked spans, from a trace that has no switches */
	bool shows_steal;	 /* its spans are cut where the hypervisor took the CPU */

	/* The host gives each call this much state, zeroed at first. Any call may be NULL. */
	size_t state_size;
	void (*begin)(struct wf_host *host, void *state);
	void (*span)(struct wf_host *host, void *state, const struct wf_span *span);
	void (*sample)(struct wf_host *host, void *state, const struct wf_sample *sample);
	void (*handler)(struct wf_host *host, void *state, const struct wf_handler *handler);
	void (*event)(struct wf_host *host, void *state, const struct wf_event *event);
	struct wf_error *(*end)(struct wf_host *host, void *state);
	/* A view that has this makes no profile. It is called after `end`. */
	void (*write_text)(struct wf_host *host, void *state, FILE *out);
	/* Frees what the state points to. Called whether or not `end` was. */
	void (*destroy)(void *state);
};

struct wf_output_options {
	const char *title, *subtitle; /* NULL: the profile's own */
	unsigned int width;	      /* pixels */
	double min_width;	      /* pixels; narrower frames are not drawn until zoomed in on */
	bool min_width_is_percent;    /* of the graph's width, instead */
	bool inverted;		      /* the root at the top */
	unsigned int rows;	      /* of a table; 0 for all */
	unsigned int nodes;	      /* of a call graph; 0 for all */
	double node_percent, edge_percent; /* smaller ones are left out of a call graph */
	unsigned int columns;		   /* of a terminal; 0 if it is none */
	bool has_colour;
};

struct wf_output {
	const char *name;
	const char *summary;
	const char *extensions; /* such as ".folded .collapsed" */
	/* The host checks `out` for write errors. */
	struct wf_error *(*write)(const struct wf_profile *profile,
				  const struct wf_output_options *options, FILE *out);
};

/* A host refuses any other version. It goes up whenever a layout in these headers changes. */
#define WF_PLUGIN_VERSION 2

/* What a shared object offers: one table of each kind at most. */
struct wf_plugin {
	uint32_t version;
	const struct wf_input *input;
	const struct wf_view *view;
	const struct wf_output *output;
};

/* The entry point, such as WF_PLUGIN(.view = &my_view); */
#define WF_PLUGIN(...)                         \
	__attribute__((visibility("default"))) \
	const struct wf_plugin wakeflame_plugin = { .version = WF_PLUGIN_VERSION, __VA_ARGS__ }

/*
 * Declares `name` as the text of a file, which the assembler reads at build time. It is not local,
 * since -flto may part it from its users.
 */
#define WF_EMBED_TEXT(name, path)                                                   \
	__asm__(".globl " #name "\n.hidden " #name "\n.pushsection .rodata\n" #name \
		":\n.incbin \"" path "\"\n.byte 0\n.popsection");                   \
	extern const char name[] __attribute__((visibility("hidden")))

#endif
