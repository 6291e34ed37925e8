#include "describe.h"
#include "libtrace/elf/binary.h"

/* With these, a workstation can tell the right vmlinux and undo the randomised placement. */
static void describe_kernel_image(struct wf_trace *trace, const struct wf_kallsyms *kallsyms)
{
	WF_SCOPED(wf_drop_stream) FILE *file = fopen("/sys/kernel/notes", "re");
	uint8_t room[4096];
	struct wf_cursor notes =
		wf_cursor_over(room, file ? fread(room, 1, sizeof(room), file) : 0);
	uint64_t text = wf_kallsyms_find(kallsyms, "_stext");

	notes.big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

	struct wf_build_id id = wf_build_id_in_notes(notes);

	if (*id.text)
		wf_trace_set_fact(trace, "kernel_build_id", id.text);
	if (text)
		wf_trace_set_number(trace, "kernel_text", text);
}

void wf_describe_recording(struct wf_trace *trace, const struct wf_tracer *tracer,
			   const struct wf_kallsyms *kallsyms, const struct wf_command *command)
{
	char line[1024] = "";

	wf_machine_describe(trace);
	wf_trace_set_fact(trace, "recorder", "wakeflame " WF_VERSION);
	wf_trace_set_fact(trace, "clock", "mono");
	wf_trace_set_fact(trace, "stacks", tracer->stacks_by_option ? "option" : "trigger");
	describe_kernel_image(trace, kallsyms);
	if (!command || !command->argv[0])
		return;
	for (char *const *word = command->argv; *word; word++)
		snprintf(line + strlen(line), sizeof(line) - strlen(line), "%s%s", *line ? " " : "",
			 *word);
	wf_trace_set_fact(trace, "command", line);
	wf_trace_set_fact(trace, "program", basename(command->argv[0]));
}
