/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#ifndef WF_TOOLS_COMMANDS_H
#define WF_TOOLS_COMMANDS_H

#include "cli.h"

struct wf_view;

/* Those of record's options that a view has too. */
struct view_recording {
	const char *path;
	uint64_t duration;
	int32_t pid;
	bool only, jit;
};

int run_view(const struct wf_view *view, int argc, char **argv);
int run_text_view(const struct wf_view *view, int argc, char **argv);
int run_report(int argc, char **argv);
int run_render(int argc, char **argv);
int run_info(int argc, char **argv);
int run_dump(int argc, char **argv);
int run_convert(int argc, char **argv);
int run_plugins(int argc, char **argv);

/* These are also in the static recorder, under other names. */
int run_record(const char *name, int argc, char **argv);
/* For a view, which then gives the recording's warnings itself. The command may have no words. */
int record_for_view(const struct view_recording *wanted, char **command);
int run_mark(const char *name, int argc, char **argv);
int run_doctor(const char *name, int argc, char **argv);
int run_reset(const char *name, int argc, char **argv);

#endif
