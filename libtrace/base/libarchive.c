#include <dlfcn.h>

#include "libarchive.h"

#define SONAME "libarchive.so.13"
#define LOOK_UP(name) &&(library->archive_##name = dlsym(handle, "archive_" #name))

struct wf_error *wf_libarchive_load(struct wf_libarchive *library, const char *encoding)
{
	void *handle = dlopen(SONAME, RTLD_LAZY);

	if (handle WF_LIBARCHIVE_FUNCTIONS(LOOK_UP))
		return NULL;
	return wf_fail(WF_ERR_UNSUPPORTED,
		       "reading %s needs libarchive (%s); install that, or decompress it first",
		       encoding, dlerror());
}
