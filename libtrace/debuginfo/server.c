/*
 * Fetches files by build id from debuginfod servers. libdebuginfod is loaded only when asked for,
 * since it brings libcurl and a TLS library with it.
 */
#include <dlfcn.h>
#include <errno.h>

#include "debuginfo.h"

#define SONAME "libdebuginfod.so.1"

/* These follow <elfutils/debuginfod.h>, so that a build does not need that package. */
struct debuginfod_client;
typedef int (*find_fn)(struct debuginfod_client *client, const unsigned char *build_id, int size,
		       char **path);

struct debug_server {
	struct debuginfod_client *client;
	void (*end)(struct debuginfod_client *client);
	find_fn find_debuginfo, find_executable;
	bool has_failed; /* each further request would wait for its own timeout */
};

static void connect_to(struct debug_server *server, struct wf_notes *warnings)
{
	void *library = dlopen(SONAME, RTLD_LAZY);
	struct debuginfod_client *(*begin)(void);

	if (!library || !(begin = dlsym(library, "debuginfod_begin")) ||
	    !(server->end = dlsym(library, "debuginfod_end")) ||
	    !(server->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo")) ||
	    !(server->find_executable = dlsym(library, "debuginfod_find_executable")))
		wf_notes_add(warnings,
			     "nothing is fetched, since --debuginfod needs libdebuginfod (%s)",
			     dlerror());
	else if (!(server->client = begin()))
		wf_notes_add(warnings, "nothing is fetched, since libdebuginfod cannot start");
}

static bool is_unreachable(int error)
{
	return error == ECONNREFUSED || error == EHOSTUNREACH || error == ETIME ||
	       error == ETIMEDOUT || error == ECONNRESET;
}

char *wf_server_fetch(struct wf_symbolizer *symbolizer, enum served_file kind, const char *build_id,
		      const char *name)
{
	struct wf_notes *warnings = &symbolizer->trace->warnings;
	char *path = NULL;

	if (!symbolizer->server && (symbolizer->server = wf_alloc(1, sizeof(*symbolizer->server))))
		connect_to(symbolizer->server, warnings);

	struct debug_server *server = symbolizer->server;

	if (!server || !server->client || server->has_failed)
		return NULL;

	/* With a size of 0, the id is text. */
	find_fn find = kind == SERVED_PROGRAM ? server->find_executable : server->find_debuginfo;
	int fd = find(server->client, (const unsigned char *)build_id, 0, &path);

	if (fd >= 0) {
		close(fd);
		return path;
	}
	server->has_failed = is_unreachable(-fd);
	if (fd == -ENOENT)
		wf_notes_add(warnings, "debuginfod has no %s for %s",
			     kind == SERVED_PROGRAM ? "binary" : "debug file", name);
	else
		wf_notes_add(warnings, "debuginfod failed for %s%s: %s", name,
			     server->has_failed ? ", and is not asked again" : "", strerror(-fd));
	return NULL;
}

void wf_server_free(struct debug_server *server)
{
	if (server && server->client)
		server->end(server->client);
	free(server);
}
