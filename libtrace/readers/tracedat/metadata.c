#include "tracedat.h"

enum option {
	OPTION_DATE = 1,
	OPTION_CPU_STATISTICS = 2,
	OPTION_CLOCK = 4,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_CPU_COUNT = 8,
	OPTION_TIME_SHIFT = 12,
	OPTION_CYCLES = 14,
	OPTION_LAST_BOOT_INFO = 24,
};

static struct wf_cursor sized(struct wf_cursor *in, size_t size_of_size)
{
	return wf_cursor_slice(in, wf_cursor_uint(in, size_of_size));
}

static char *copy_text(struct wf_cursor text)
{
	return wf_format("%.*s", (int)wf_cursor_left(&text), (const char *)text.at);
}

struct wf_error *dat_parse_headers(struct dat_file *file, struct wf_cursor *in)
{
	return read_page_formats(file ? file->ftrace : NULL, in);
}

struct wf_error *dat_parse_ftrace_formats(struct dat_file *file, struct wf_cursor *in)
{
	return file ? read_system_formats(file->ftrace, &file->trace->warnings, in, "ftrace")
		    : read_system_formats(NULL, NULL, in, "");
}

struct wf_error *dat_parse_event_formats(struct dat_file *file, struct wf_cursor *in)
{
	return file ? read_all_formats(file->ftrace, &file->trace->warnings, in)
		    : read_all_formats(NULL, NULL, in);
}

struct wf_error *dat_parse_kallsyms(struct dat_file *file, struct wf_cursor *in)
{
	struct wf_cursor text = sized(in, sizeof(uint32_t));

	if (file)
		wf_kallsyms_parse(&file->kallsyms, (const char *)text.at, wf_cursor_left(&text));
	return wf_memory_check();
}

struct wf_error *dat_parse_printk(struct dat_file *file, struct wf_cursor *in)
{
	sized(in, sizeof(uint32_t));
	return NULL;
}

struct wf_error *dat_parse_thread_names(struct dat_file *file, struct wf_cursor *in)
{
	struct wf_cursor text = sized(in, sizeof(uint64_t));

	if (file && !file->thread_names)
		file->thread_names = copy_text(text);
	return wf_memory_check();
}

void dat_parse_clock(struct wf_cursor text, char clock[DAT_NAME_SIZE])
{
	WF_SCOPED(wf_drop_memory) char *copy = copy_text(text);
	const char *chosen = copy ? strchr(copy, '[') : NULL;

	if (chosen)
		sscanf(chosen, "[%63[^]]", clock);
}

static void parse_uname(struct wf_trace *trace, const char *text)
{
	char host[128], kernel[128], arch[128];

	if (sscanf(text, "%*s %127s %127s %127s", host, kernel, arch) != 3)
		return;
	wf_trace_set_fact(trace, "host", host);
	wf_trace_set_fact(trace, "kernel", kernel);
	wf_trace_set_fact(trace, "arch", arch);
}

/* Each CPU's statistics are one option. A "Buffer: NAME" option starts those of an instance. */
static void parse_statistics(struct dat_file *file, const char *text)
{
	const char *cpu = strstr(text, "CPU: ");
	struct dat_statistics statistics;

	sscanf(text, " Buffer: %63[^\n]", file->statistics_instance);
	if (!cpu)
		return;
	memcpy(statistics.instance, file->statistics_instance, DAT_NAME_SIZE);
	statistics.cpu = (int32_t)strtol(cpu + strlen("CPU: "), NULL, 10);
	statistics.text = wf_strdup(text);
	if (!wf_vec_push(&file->statistics, statistics))
		free(statistics.text);
}

struct wf_error *dat_parse_option(struct dat_file *file, unsigned int id, struct wf_cursor data)
{
	WF_SCOPED(wf_drop_memory) char *text = copy_text(data);

	switch (text ? id : 0) {
	case OPTION_DATE:
		file->conversion.offset += (uint64_t)strtoll(text, NULL, 0) * WF_US;
		break;
	case OPTION_OFFSET:
		file->conversion.offset += (uint64_t)strtoll(text, NULL, 0);
		break;
	case OPTION_CPU_STATISTICS:
		parse_statistics(file, text);
		break;
	case OPTION_CLOCK:
		dat_parse_clock(data, file->clock);
		break;
	case OPTION_UNAME:
		parse_uname(file->trace, text);
		break;
	case OPTION_CPU_COUNT:
		/* Forks of trace-cmd have used this id for something else. */
		if (wf_cursor_left(&data) == sizeof(uint32_t))
			wf_trace_set_number(file->trace, "cpus",
					    wf_cursor_uint(&data, sizeof(uint32_t)));
		break;
	case OPTION_CYCLES:
		file->conversion.multiplier = (uint32_t)wf_cursor_uint(&data, sizeof(uint32_t));
		file->conversion.shift = (uint32_t)wf_cursor_uint(&data, sizeof(uint32_t)) % 64;
		break;
	case OPTION_TIME_SHIFT:
		return dat_parse_time_shift(&file->conversion, data);
	case OPTION_LAST_BOOT_INFO:
		if (!file->last_boot && strchr(text, ':') && !strstr(text, ":# Current"))
			file->last_boot = wf_strdup(text);
		break;
	default:
		break;
	}
	return NULL;
}
