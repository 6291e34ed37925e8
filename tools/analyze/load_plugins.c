/* Where plugins come from: --plugin, and the folder that is installed with the program. */
#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>

#include "analyzer.h"

#define OPTION "--plugin"

struct wf_plugins all_plugins;

static struct wf_error *refuse_abbreviation(void *target, const char *value)
{
	return wf_fail(WF_ERR_USAGE, "its name must be written in full");
}

const struct cli_option plugin_options[] = {
	{ "plugin", 0, "FILE", "load this shared object; may be repeated", refuse_abbreviation, 0 },
	{ 0 },
};

int plugin_option_length(char **argv)
{
	if (*argv && wf_starts_with(*argv, OPTION "="))
		return 1;
	return *argv && strcmp(*argv, OPTION) == 0 && argv[1] ? 2 : 0;
}

static struct wf_error *load_named(int *argc, char **argv, bool (*is_command)(const char *name))
{
	for (int i = 1; i < *argc && strcmp(argv[i], "--") != 0;) {
		int length = plugin_option_length(argv + i);

		if (!length) {
			i++;
			continue;
		}
		WF_TRY(wf_plugins_load(&all_plugins,
				       length == 2 ? argv[i + 1] : argv[i] + strlen(OPTION "="),
				       is_command));
		*argc -= length;
		memmove(argv + i, argv + i + length, (*argc - i + 1) * sizeof(*argv));
	}
	return NULL;
}

/* The program may run as root, so its code may come only from whoever could change the program. */
static bool is_trusted(const char *path, uid_t owner)
{
	struct stat link, file;

	if (lstat(path, &link) < 0 || stat(path, &file) < 0)
		return false;
	return (!link.st_uid || link.st_uid == owner) && (!file.st_uid || file.st_uid == owner) &&
	       !(file.st_mode & S_IWOTH);
}

static int is_shared_object(const struct dirent *entry)
{
	return *entry->d_name != '.' && wf_ends_with(entry->d_name, ".so");
}

static struct wf_error *load_if_trusted(char *path, size_t prefix_length, uid_t owner,
					bool (*is_command)(const char *name))
{
	for (char *end = path + prefix_length; *end;) {
		end = strchrnul(end + 1, '/');

		WF_SCOPED(wf_drop_memory) char *part = wf_format("%.*s", (int)(end - path), path);

		WF_TRY(wf_memory_check());
		if (!is_trusted(part, owner))
			return wf_fail(
				WF_ERR_OS,
				"the plugin %s is not loaded, since another user could change %s",
				path, part);
	}
	return wf_plugins_load(&all_plugins, path, is_command);
}

/* PREFIX/bin/wakeflame loads PREFIX/lib/wakeflame/plugins. A bad one there spoils nothing else. */
static void load_installed(bool (*is_command)(const char *name))
{
	char prefix[PATH_MAX];
	struct dirent **entries = NULL;
	struct stat program;

	if (!realpath("/proc/self/exe", prefix) || stat(prefix, &program) < 0)
		return;
	*basename(prefix) = '\0';
	if (!wf_ends_with(prefix, "/bin/"))
		return;
	prefix[strlen(prefix) - strlen("/bin/")] = '\0';

	WF_SCOPED(wf_drop_memory) char *folder = wf_format("%s/lib/wakeflame/plugins", prefix);
	int count = folder ? scandir(folder, &entries, is_shared_object, alphasort) : 0;

	for (int i = 0; i < count; i++) {
		WF_SCOPED(wf_drop_memory)
		char *path = wf_format("%s/%s", folder, entries[i]->d_name);
		struct wf_error *error =
			path ? load_if_trusted(path, strlen(prefix), program.st_uid, is_command)
			     : NULL;

		if (error)
			cli_say("wakeflame: warning: %s", error->message);
		wf_error_free(error);
		free(entries[i]);
	}
	free(entries);
}

struct wf_error *load_plugins(int *argc, char **argv, bool (*is_command)(const char *name))
{
	all_plugins = builtin_plugins;
	WF_TRY(load_named(argc, argv, is_command));
	load_installed(is_command);
	return wf_memory_check();
}
