#include <ctype.h>

#include "perf_lines.h"

char *perf_skip_blanks(char *text)
{
	while (*text == ' ' || *text == '\t')
		text++;
	return text;
}

static bool parse_thread(char *line, char *end, struct header *header)
{
	size_t length;
	char *word = word_before(line, end, &length);

	header->has_cpu = length > 2 && *word == '[' && word[length - 1] == ']' &&
			  word_as_id(word + 1, length - 2, &header->event.cpu);
	if (header->has_cpu)
		word = word_before(line, word, &length);
	if (header->event.cpu < 0)
		header->event.cpu = header->has_cpu = 0;

	const char *slash = memchr(word, '/', length), *tid = slash ? slash + 1 : word;

	header->pid = 0;
	if (!word_as_id(tid, word + length - tid, &header->event.tid) ||
	    (slash && !word_as_id(word, slash - word, &header->pid)))
		return false;
	header->name = perf_skip_blanks(line);
	word = word_before(header->name, word, &length);
	header->name_length = word + length - header->name;
	return true;
}

/* Without a time, the event's name is the first word that ends in a colon and follows an id. */
static bool parse_header_at(char *line, char *word, bool timed, struct header *header)
{
	header->event = (struct wf_event){ .context = WF_CONTEXT_UNKNOWN };
	header->has_time = timed;
	if (!timed) {
		header->rest = word;
		return isalpha((uint8_t)*word) && word[strcspn(word, " \t") - 1] == ':' &&
		       parse_thread(line, word, header);
	}
	header->rest = match_time(word, &header->event.time);
	if (!header->rest || !parse_thread(line, word, header))
		return false;
	header->rest = perf_skip_blanks(header->rest);

	size_t period = strspn(header->rest, "0123456789");

	if (isblank((uint8_t)header->rest[period]) || !header->rest[period])
		header->rest = perf_skip_blanks(header->rest + period);
	return true;
}

bool perf_parse_header(char *line, struct header *header)
{
	for (int timed = 1; timed >= 0; timed--)
		for (char *at = line; *at && at[1]; at++)
			if (isblank((uint8_t)*at) && !isblank((uint8_t)at[1]) &&
			    parse_header_at(line, at + 1, timed, header))
				return true;
	return false;
}

const char *perf_module_bracket(const char *text, const char *end)
{
	int depth = 0;

	if (end == text || end[-1] != ')')
		return NULL;
	while (end-- > text) {
		depth += (*end == ')') - (*end == '(');
		if (depth <= 0)
			return *end == '(' && end > text && end[-1] == ' ' ? end : NULL;
	}
	return NULL;
}

static enum side side_of(uint64_t address, const char *module, size_t length)
{
	const char *kernel_marks[] = { "kernel.kallsyms", "vmlinux", ".ko" };

	if (length == strlen("inlined") && wf_starts_with(module, "inlined"))
		return SIDE_INLINED;
	for (size_t i = 0; i < WF_COUNT(kernel_marks); i++)
		if (memmem(module, length, kernel_marks[i], strlen(kernel_marks[i])))
			return SIDE_KERNEL;
	/* A module's frames name it in brackets. Garbage in a user stack can have any address. */
	return address >> 48 == 0xffff && !wf_starts_with(module, "[unknown]") &&
			       !wf_starts_with(module, "[vsyscall]")
		       ? SIDE_KERNEL
		       : SIDE_USER;
}

static wf_name module_name(struct wf_trace *trace, const char *module, size_t length)
{
	const char *slash = memrchr(module, '/', length);

	if (slash)
		return wf_trace_name_bytes(trace, slash + 1, module + length - slash - 1);
	if (*module == '[')
		return wf_trace_name_bytes(trace, module + 1,
					   WF_MIN(length - 1, strcspn(module + 1, "]")));
	return wf_trace_name_bytes(trace, module, length);
}

struct frame perf_parse_frame(struct wf_trace *trace, const char *text)
{
	const char *end = text + strlen(text), *bracket = perf_module_bracket(text, end);
	const char *symbol = text + strcspn(text, " "), *module = bracket ? bracket + 1 : end;
	size_t module_length = bracket ? (size_t)(end - module - 1) : 0;
	char *digits_end;
	struct wf_location location = { .address = strtoull(text, &digits_end, 16) };
	enum side side = side_of(location.address, module, module_length);

	if (!bracket && (digits_end != symbol || strstr(symbol, " (")))
		return (struct frame){ 0 };
	symbol += strspn(symbol, " ");
	for (end = bracket ? bracket : end; end > symbol && end[-1] == ' ';)
		end--;
	if (end > symbol && !wf_starts_with(symbol, "[unknown]"))
		location.function =
			wf_trace_name_bytes(trace, symbol, without_offset(symbol, end - symbol));
	if (side != SIDE_INLINED)
		location.module = module_name(trace, module, module_length);
	return (struct frame){ wf_trace_location(trace, &location), side };
}
