/* What the subcommands share: options, help, and messages on standard error. */
#ifndef WF_TOOLS_CLI_H
#define WF_TOOLS_CLI_H

#include <wakeflame/trace.h>

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_GREW = 3, /* of why --fail-above */
};

struct cli_option {
	const char *name;
	char letter;	      /* or 0 */
	const char *argument; /* its name in the help, or NULL for a switch */
	const char *help;
	/* `target` is `offset` bytes into the group's settings. */
	struct wf_error *(*set)(void *target, const char *value);
	size_t offset;
};

struct cli_group {
	const char *heading;
	const struct cli_option *options; /* ended by one without a name */
	void *settings;
};

struct cli_command {
	const char *name; /* as typed: "wakeflame info" */
	const char *operands;
	const char *summary;
	const char *example;
	bool options_first; /* the operands are a command with options of its own */
};

struct cli_operands {
	char **items;
	int count;
};

/* Setters for a bool, a string, a uint64_t of nanoseconds and a uint64_t of bytes. */
struct wf_error *cli_set_true(void *target, const char *value);
struct wf_error *cli_set_text(void *target, const char *value);
struct wf_error *cli_set_duration(void *target, const char *value);
struct wf_error *cli_set_size(void *target, const char *value);
/* For an int32_t, and for a uint64_t of nanoseconds that may not be 0. */
struct wf_error *cli_set_pid(void *target, const char *value);
struct wf_error *cli_set_span(void *target, const char *value);
/* The position of `value` among the words of `choices`, which '|' separates. */
WF_MUST_CHECK struct wf_error *cli_choose(const char *value, const char *choices, int *chosen);

/* Every command parsed from now on has these options too. */
void cli_add_common_options(const char *heading, const struct cli_option *options);

/*
 * The candidate that a mistyped word is nearest to. Offer each; `best` stays NULL if none is near.
 */
struct cli_suggestion {
	const char *typed, *best;
	size_t distance;
};

void cli_consider(struct cli_suggestion *suggestion, const char *candidate);

/* Exits after --help and on wrong usage. `groups` ends with one without options, or is NULL. */
struct cli_operands cli_parse(const struct cli_command *command, const struct cli_group *groups,
			      int argc, char **argv);
_Noreturn void cli_usage_error(const struct cli_command *command, const char *format, ...)
	WF_PRINTF(2, 3);
/* Exits unless there are exactly `count` operands. */
void cli_expect_operands(const struct cli_command *command, struct cli_operands operands,
			 int count);

/* One line on standard error, with anything unprintable escaped. */
void cli_say(const char *format, ...) WF_PRINTF(1, 2);
void cli_warn_all(const struct wf_notes *warnings);
/* Prints and frees the error, if there is one, and gives the exit status. */
int cli_finish(struct wf_error *error);
WF_MUST_CHECK struct wf_error *cli_flush_output(void);

/* A line that is rewritten in place, on a terminal only. Any message clears it. */
bool cli_progress_is_due(void);
/* Once the work has proved slow, each new step of it is named at once. */
bool cli_new_step_is_due(void);
void cli_progress(const char *format, ...) WF_PRINTF(1, 2);
void cli_progress_clear(void);

#endif
