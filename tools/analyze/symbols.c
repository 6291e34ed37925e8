/* The options that say where names come from. */
#include <sys/stat.h>

#include "analyzer.h"

static struct wf_error *check_path(const char *path, bool folder)
{
	struct stat status;

	if (stat(path, &status) < 0)
		return wf_fail(WF_ERR_USAGE, "cannot read %s: %m", path);
	if (S_ISDIR(status.st_mode) != folder)
		return wf_fail(WF_ERR_USAGE, "%s is %s", path,
			       folder ? "not a folder" : "a folder");
	return NULL;
}

static struct wf_error *set_folder(void *target, const char *value)
{
	*(const char **)target = value;
	return check_path(value, true);
}

static struct wf_error *set_file(void *target, const char *value)
{
	*(const char **)target = value;
	return check_path(value, false);
}

static struct wf_error *add_folder(void *target, const char *value)
{
	struct wf_symbol_options *options = target;

	if (options->folder_count == WF_MAX_SYMBOL_FOLDERS)
		return wf_fail(WF_ERR_USAGE, "there can be at most %d", WF_MAX_SYMBOL_FOLDERS);
	return set_folder(&options->folders[options->folder_count++], value);
}

static struct wf_error *use_debuginfod(void *target, const char *value)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (!servers || !servers[strspn(servers, " ")])
		return wf_fail(WF_ERR_USAGE, "set DEBUGINFOD_URLS to the servers to ask");
	return cli_set_true(target, value);
}

#define AT(member) offsetof(struct reading_settings, member)

const struct cli_option kallsyms_options[] = {
	{ "kallsyms", 0, "FILE", "name kernel addresses by this copy of /proc/kallsyms", set_file,
	  AT(kallsyms) },
	{ 0 },
};

const struct cli_option symbol_options[] = {
	{ "sysroot", 0, "DIR", "the recorded machine's files are under this", set_folder,
	  AT(symbols.sysroot) },
	{ "symbols", 0, "DIR", "binaries, debug files and perf maps; may be repeated", add_folder,
	  AT(symbols) },
	{ "vmlinux", 0, "FILE", "the kernel with its debug data", set_file, AT(symbols.vmlinux) },
	{ "debuginfod", 0, NULL, "fetch missing debug files from $DEBUGINFOD_URLS", use_debuginfod,
	  AT(symbols.debuginfod) },
	{ 0 },
};

const struct cli_option frame_options[] = {
	{ "lines", 0, NULL, "add file and line to each frame", cli_set_true, AT(symbols.lines) },
	{ "no-inlines", 0, NULL, "leave inlined functions out", cli_set_true,
	  AT(symbols.no_inlines) },
	{ 0 },
};

const struct cli_option argument_options[] = {
	{ "arguments", 0, NULL, "show the command's arguments, which may hold secrets",
	  cli_set_true, offsetof(struct wf_view_options, shows_arguments) },
	{ 0 },
};
