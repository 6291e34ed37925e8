/* What the analyzer's subcommands share. */
#ifndef WF_TOOLS_ANALYZER_H
#define WF_TOOLS_ANALYZER_H

#include "libtrace/analysis/analysis.h"
#include "libtrace/analysis/joined_host.h"
#include "libtrace/analysis/registry.h"
#include "libtrace/base/outfile.h"
#include "libtrace/diagnosis/findings.h"
#include "libtrace/symbols/kallsyms.h"

#include "tools/cli/commands.h"

extern const struct wf_plugins builtin_plugins;
/* Those and the loaded ones. */
extern struct wf_plugins all_plugins;
extern const struct cli_option plugin_options[];

/*
 * Loads what --plugin names, and what is installed. Takes those options out of `argv`, since a
 * plugin may be the command. No view may have a name for which `is_command` holds.
 */
WF_MUST_CHECK struct wf_error *load_plugins(int *argc, char **argv,
					    bool (*is_command)(const char *name));
/* The number of arguments that --plugin takes up at the start of `argv`; 0 if it is not there. */
int plugin_option_length(char **argv);

/* How files are read and their frames named. */
struct reading_settings {
	struct wf_input_options input;
	struct wf_symbol_options symbols;
	const char *kallsyms;
	struct wf_host_files host;
};

/* An open input and, once it has been read, what it held. All zeros is closed. */
struct trace_file {
	const char *name; /* for messages */
	struct reading_settings settings;
	struct wf_kallsyms kallsyms;
	struct wf_source *source;
	const struct wf_input *input;
	struct wf_trace trace;
	struct wf_summary summary;
	struct wf_joined_host *host; /* or NULL */
};

/* The paths of one trace: its file, or the consecutive parts of a rotation, and then NULL. */
typedef const char *const *trace_paths;
#define ONE_FILE(path) ((const char *const[]){ path, NULL })

/* `settings` may be NULL. */
WF_MUST_CHECK struct wf_error *trace_file_open(struct trace_file *file, trace_paths paths,
					       const struct reading_settings *settings);
/* On failure these also print the trace's warnings, which may hold the cause. */
WF_MUST_CHECK struct wf_error *trace_file_analyse(struct trace_file *file,
						  const struct wf_filter *filter,
						  const struct wf_job *jobs, size_t job_count);
/* With the file's own settings in place of those in `analysis`. */
WF_MUST_CHECK struct wf_error *trace_file_run(struct trace_file *file,
					      const struct wf_analysis *analysis);
/* Sends each event to `sink`, and fills in the summary and the warnings too. */
WF_MUST_CHECK struct wf_error *trace_file_read(struct trace_file *file,
					       const struct wf_event_sink *sink);
WF_MUST_CHECK struct wf_error *trace_file_load_profile(struct trace_file *file,
						       struct wf_profile *profile);
void trace_file_close(struct trace_file *file);

/* parts.c: files, by the traces that they make up. All zeros is none. */
struct traces {
	WF_VEC(const char *) paths; /* each trace's in order, and then NULL */
	int count;
};

/* With `joins_parts`, the consecutive parts of a rotating recording are one trace. */
WF_MUST_CHECK struct wf_error *traces_find(struct traces *traces, char *const *files, int count,
					   bool joins_parts);
trace_paths traces_next(trace_paths trace);
void traces_free(struct traces *traces);
/* Exits unless the files are one trace. */
trace_paths one_trace(const struct cli_command *command, struct cli_operands files,
		      struct traces *traces);

/* host_options.c */
extern const struct cli_option host_options[];
/* Exits on wrong usage. `guests` is how many traces the command has been given. */
void host_options_check(const struct cli_command *command, const struct reading_settings *settings,
			int guests);

/* How and where a profile is written. */
struct drawing_settings {
	const char *path, *format;
	bool reverse;
	struct wf_output_options options;
	const struct wf_output *output;
};

extern const struct cli_option drawing_options[];
extern const struct drawing_settings default_drawing;
/* Chooses the output plugin, or exits. */
void drawing_resolve(const struct cli_command *command, struct drawing_settings *settings);
/* Finishes the profile, with its values divided by `divisor`, prints its warnings and writes it. */
WF_MUST_CHECK struct wf_error *drawing_write(const struct drawing_settings *settings,
					     struct wf_profile *profile, uint64_t divisor);
/* A setter for an enum wf_unit. */
struct wf_error *set_unit(void *target, const char *value);

/* output_file.c */
/* From now on, a signal that ends the program first removes its unfinished output. */
void output_guard_against_signals(void);
/* As wf_outfile_open() and wf_outfile_drop(), but a public output never replaces a trace. */
WF_MUST_CHECK struct wf_error *output_open(struct wf_outfile *file, const char *path,
					   enum wf_outfile_kind kind);
void output_drop(struct wf_outfile *file);
/* Call it before writing: it names the file in the progress line, or else erases that line. */
void output_show_progress(const struct wf_outfile *file);
/* Exits if `output` is the same file as `input`, which may be NULL. Either may be "-". */
void refuse_to_overwrite_input(const struct cli_command *command, const char *output,
			       const char *input);
/* Exits if a graph or text written to `output` would destroy an input or any other trace. */
void refuse_to_overwrite(const struct cli_command *command, const char *output,
			 struct cli_operands inputs, const struct reading_settings *reading);
/* The file need not exist yet. */
bool is_same_path(const char *a, const char *b);
/* Whether it goes where standard error does, so that a warning on both would show twice. */
bool output_is_seen_with_messages(const char *path);

/* For a struct reading_settings, a struct wf_view_options and a struct wf_filter. */
extern const struct cli_option input_options[], kallsyms_options[], symbol_options[];
extern const struct cli_option frame_options[], argument_options[], no_options[];
extern const struct cli_option filter_options[], frame_filter_options[];

/* The groups of options that every command takes if it analyses events. */
/* clang-format off */
#define NAME_AND_FILTER_GROUPS(input, view, filter) \
	{ "Names", symbol_options, input },         \
	{ NULL, frame_options, input },             \
	{ NULL, kallsyms_options, input },          \
	{ NULL, argument_options, view },           \
	{ "Filters", filter_options, filter },      \
	{ NULL, frame_filter_options, filter }
/* clang-format on */

/* For a struct wf_view_options. */
extern const struct cli_option chain_options[];
#define DEFAULT_CHAIN_OPTIONS                                                        \
	{                                                                            \
		.depth = WF_DEFAULT_CHAIN_DEPTH, .max_lines = WF_DEFAULT_CHAIN_LINES \
	}

/* Setters for an enum wf_grouping. */
struct wf_error *set_pool_or_name(void *target, const char *value);
struct wf_error *set_grouping(void *target, const char *value);

/* The files that make up one profile. */
struct sources {
	struct cli_operands files;
	char *bases[256];
	int base_count;
	bool apart, normalize;
};

struct source {
	trace_paths paths;
	const char *label; /* NULL if it is the only one */
	enum wf_column column;
};

typedef struct wf_error *(*source_reader)(void *context, const struct source *source,
					  struct wf_profile *profile);

extern const struct cli_option comparison_options[];
/* Exits on wrong usage. */
void sources_check(const struct cli_command *command, struct sources *sources, const char *output,
		   const struct reading_settings *reading);
WF_MUST_CHECK struct wf_error *sources_sum(const struct sources *sources, source_reader read,
					   void *context, struct wf_profile *profile);

/* reading.c: a trace, and its diagnosis if the view is why. */
struct reading {
	struct trace_file file;
	struct wf_profile notes;
	struct wf_diagnosis diagnosis;
};

static inline bool is_diagnosis(const struct wf_view *view)
{
	return strcmp(view->name, "why") == 0;
}

/* `job` needs only its view, options and text. */
WF_MUST_CHECK struct wf_error *reading_analyse(struct reading *reading, struct wf_job job,
					       const struct wf_filter *filter);
/* Opens and analyses a trace to compare with, and prints its warnings. */
WF_MUST_CHECK struct wf_error *reading_of_base(struct reading *base, const char *path,
					       const struct reading_settings *input,
					       const struct wf_job *job,
					       const struct wf_filter *filter);
void reading_free(struct reading *reading);

#endif
