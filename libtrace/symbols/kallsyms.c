#include "kallsyms.h"
#include <wakeflame/kernel.h>

/*
 * kallsyms has no sizes. A function that the next symbol of its module does not end is believed
 * only this far, or code loaded later would take its name.
 */
#define UNBOUNDED_FUNCTION_SIZE 4096
#define MAX_FUNCTION_SIZE (1 << 20)
/* stdio would read /proc 1 KiB at a time, and system calls are dear in a Xen PV guest. */
#define READ_SIZE 16384
#define SMALLEST_PAGE 4096

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static bool has_prefix(const char *name, size_t length, const char *prefix)
{
	return length >= strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0;
}

static bool has_suffix(const char *name, size_t length, const char *suffix)
{
	return length >= strlen(suffix) &&
	       memcmp(name + length - strlen(suffix), suffix, strlen(suffix)) == 0;
}

/* Padding before a function, ARM mapping symbols, and the linker's section starts. */
static bool is_label(const char *name, size_t length)
{
	if (name[0] != '_')
		return name[0] == '$';
	return has_prefix(name, length, "__pfx_") || has_prefix(name, length, "__cfi_") ||
	       has_suffix(name, length, "_text_start") || has_suffix(name, length, "_text_end");
}

static bool ends_code(const char *name, size_t length)
{
	return has_prefix(name, length, "_etext") || has_prefix(name, length, "_einittext");
}

static void add_line(struct wf_kallsyms *kallsyms, const char *at, const char *end)
{
	struct wf_symbol symbol = { 0 };

	for (int digit; at < end && (digit = hex_digit(*at)) >= 0; at++)
		symbol.address = symbol.address << 4 | (unsigned int)digit;
	if (end - at < 4 || at[0] != ' ' || at[2] != ' ' || !at[1] || !strchr("tTwW", at[1]))
		return;
	if (!symbol.address) {
		kallsyms->hidden = true;
		return;
	}

	const char *name = at + 3;

	for (at = name; at < end && (uint8_t)*at > ' ';)
		at++;

	size_t length = at - name;

	if (!length || is_label(name, length))
		return;
	if (end - at > 3 && at[1] == '[')
		symbol.module = wf_pool_intern(&kallsyms->modules, at + 2, end - at - 3);
	if (!ends_code(name, length)) {
		wf_buffer_add(&kallsyms->text, "", !kallsyms->text.count);
		if (!wf_vec_reserve(&kallsyms->text, kallsyms->text.count + length + 1))
			return;
		symbol.name = (uint32_t)kallsyms->text.count;
		wf_buffer_add(&kallsyms->text, name, length);
		wf_buffer_add(&kallsyms->text, "", 1);
	}
	wf_vec_push(&kallsyms->symbols, symbol);
}

/* Of several names for one address the kernel lists its choice first; here it must come last. */
static int by_address(const void *left, const void *right)
{
	const struct wf_symbol *a = left, *b = right;

	if (a->address != b->address)
		return WF_COMPARE(a->address, b->address);
	return a->name && b->name ? WF_COMPARE(b->name, a->name) : WF_COMPARE(a->name, b->name);
}

static void finish(struct wf_kallsyms *kallsyms)
{
	wf_vec_sort(&kallsyms->symbols, by_address);
	kallsyms->hidden = kallsyms->hidden && !kallsyms->symbols.count;
}

void wf_kallsyms_parse(struct wf_kallsyms *kallsyms, const char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		const char *newline = memchr(text, '\n', end - text);

		add_line(kallsyms, text, newline ? newline : end);
		text = newline ? newline + 1 : end;
	}
	finish(kallsyms);
}

static struct wf_error *load(struct wf_kallsyms *kallsyms, const char *path, bool modules_only)
{
	char line[1024], buffer[READ_SIZE];
	WF_SCOPED(wf_drop_stream) FILE *file = fopen(path, "re");

	if (!file)
		return wf_fail(WF_ERR_OS, "cannot read %s: %m", path);
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (fgets(line, sizeof(line), file))
		if (!modules_only || strchr(line, '['))
			add_line(kallsyms, line, line + strcspn(line, "\r\n"));
	finish(kallsyms);
	return ferror(file) ? wf_fail(WF_ERR_OS, "cannot read %s: %m", path) : wf_memory_check();
}

struct wf_error *wf_kallsyms_load(struct wf_kallsyms *kallsyms, const char *path)
{
	return load(kallsyms, path, false);
}

struct wf_error *wf_kallsyms_reload_modules(struct wf_kallsyms *kallsyms, const char *path)
{
	uint32_t last_name = 0;
	size_t kept = 0;

	wf_vec_for_each(symbol, &kallsyms->symbols) {
		if (symbol->module)
			continue;
		last_name = WF_MAX(last_name, symbol->name);
		kallsyms->symbols.items[kept++] = *symbol;
	}
	kallsyms->symbols.count = kept;
	if (last_name)
		kallsyms->text.count =
			last_name + strlen((const char *)kallsyms->text.items + last_name) + 1;
	return load(kallsyms, path, true);
}

void wf_kallsyms_free(struct wf_kallsyms *kallsyms)
{
	wf_vec_free(&kallsyms->symbols);
	wf_vec_free(&kallsyms->text);
	wf_pool_free(&kallsyms->modules);
}

static const char *name_of(const struct wf_kallsyms *kallsyms, const struct wf_symbol *symbol)
{
	return symbol->name ? (const char *)kallsyms->text.items + symbol->name : "";
}

static const struct wf_symbol *holder(const struct wf_kallsyms *kallsyms, uint64_t address)
{
	const struct wf_symbol *symbols = kallsyms->symbols.items;
	size_t low = WF_FIRST_WHERE(kallsyms->symbols.count, i, symbols[i].address > address);

	if (!low)
		return NULL;

	const struct wf_symbol *symbol = &symbols[low - 1];
	bool bounded = low < kallsyms->symbols.count && symbols[low].module == symbol->module;
	uint64_t size = bounded ? MAX_FUNCTION_SIZE : UNBOUNDED_FUNCTION_SIZE;

	return symbol->name && address - symbol->address < size ? symbol : NULL;
}

const char *wf_kallsyms_function(const struct wf_kallsyms *kallsyms, uint64_t address,
				 const char **module)
{
	const struct wf_symbol *symbol = holder(kallsyms, address);

	if (!symbol)
		return NULL;
	*module = wf_pool_text(&kallsyms->modules, symbol->module);
	return name_of(kallsyms, symbol);
}

uint64_t wf_kallsyms_find(const struct wf_kallsyms *kallsyms, const char *function)
{
	wf_vec_for_each(symbol, &kallsyms->symbols)
		if (strcmp(name_of(kallsyms, symbol), function) == 0)
			return symbol->address;
	return 0;
}

uint64_t wf_kallsyms_find_only(const struct wf_kallsyms *kallsyms, const char *function,
			       const char *module)
{
	uint64_t address = 0;

	wf_vec_for_each(symbol, &kallsyms->symbols) {
		if (strcmp(name_of(kallsyms, symbol), function) != 0 ||
		    strcmp(wf_pool_text(&kallsyms->modules, symbol->module), module) != 0)
			continue;
		if (address)
			return 0;
		address = symbol->address;
	}
	return address;
}

uint64_t wf_kallsyms_tick(const struct wf_kallsyms *kallsyms)
{
	uint64_t address = 0;

	for (const char *const *function = wf_kernel_tick_functions; *function && !address;
	     function++)
		address = wf_kallsyms_find(kallsyms, *function);
	return address;
}

struct module_move {
	uint64_t present_base, earlier_base;
};

/* A line is "ADDRESS\t[kernel]" or "ADDRESS\tMODULE". Linux 6.12 to 6.14 give "text delta:\tN". */
static void read_base(struct wf_kallsyms *kallsyms, const char *line, struct module_move *moves,
		      size_t count)
{
	char *name;
	uint64_t base = strtoull(line, &name, 16);

	if (wf_starts_with(line, "text delta:")) {
		moves->present_base = kallsyms->symbols.items->address;
		moves->earlier_base = moves->present_base -
				      (uint64_t)strtoll(line + strlen("text delta:"), NULL, 10);
		return;
	}
	name += strspn(name, " \t");

	size_t module = wf_starts_with(name, "[kernel]")
				? 0
				: wf_pool_intern(&kallsyms->modules, name, strcspn(name, "\n"));

	if (module < count && (module || *name == '['))
		moves[module].earlier_base = base;
}

void wf_kallsyms_rebase(struct wf_kallsyms *kallsyms, const char *anchor, const char *bases)
{
	size_t count = kallsyms->modules.blobs.count + 1, kept = 0;
	WF_SCOPED(wf_drop_memory) struct module_move *moves = wf_alloc(count, sizeof(*moves));

	if (!moves || !kallsyms->symbols.count)
		return;
	/* A module's code starts on the page of its first function. */
	wf_vec_for_each(symbol, &kallsyms->symbols)
		if (symbol->module && !moves[symbol->module].present_base)
			moves[symbol->module].present_base =
				symbol->address / SMALLEST_PAGE * SMALLEST_PAGE;
	moves->present_base = wf_kallsyms_find(kallsyms, anchor);
	for (const char *line = bases; *line; line += strspn(line, "\n")) {
		read_base(kallsyms, line, moves, count);
		line += strcspn(line, "\n");
	}
	wf_vec_for_each(symbol, &kallsyms->symbols) {
		const struct module_move *move = &moves[symbol->module];

		symbol->address += move->earlier_base - move->present_base;
		if (move->earlier_base && move->present_base)
			kallsyms->symbols.items[kept++] = *symbol;
	}
	kallsyms->symbols.count = kept;
	finish(kallsyms);
}
