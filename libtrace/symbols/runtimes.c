#include <fnmatch.h>

#include "runtimes.h"

/* If the map had only functions, a regular expression could take a freed function's name. */
#define NODE_OPTIONS "--perf-basic-prof --interpreted-frames-native-stack"
/* A map says only what is there when it is written, so no method may make room for another. */
#define JAVA_OPTIONS "-XX:+PreserveFramePointer -XX:-MethodFlushing"
/* Before Java 17 there is no such option, and it would refuse to start. */
#define JAVA_MAP_AT_EXIT \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

const struct wf_runtime wf_runtimes[WF_RUNTIMES] = {
	{ .files = { "node", "nodejs", "libnode.so*" },
	  .variable = "NODE_OPTIONS",
	  .value = NODE_OPTIONS,
	  .takes_options = true,
	  .remedy = "Node's functions have no names; record with --jit -- COMMAND, or start node "
		    "with " NODE_OPTIONS },
	{ .files = { "libjvm.so" },
	  .variable = "JAVA_TOOL_OPTIONS",
	  .value = JAVA_OPTIONS " " JAVA_MAP_AT_EXIT,
	  .takes_options = true,
	  .remedy = "Java's methods have no names; record with --jit -- COMMAND until it exits, or "
		    "start java with " JAVA_OPTIONS " and run 'jcmd PID Compiler.perfmap' just "
		    "before the recording ends" },
	{ .files = { "python3.1[2-9]*", "python3.[2-9][0-9]*", "libpython3.1[2-9]*",
		     "libpython3.[2-9][0-9]*" },
	  .variable = "PYTHONPERFSUPPORT",
	  .value = "1",
	  .is_interpreter = true,
	  .remedy = "Python's functions have no names; record with --jit -- COMMAND, or start "
		    "python with -X perf" },
	{ .files = { "libcoreclr.so" },
	  .variable = "DOTNET_PerfMapEnabled",
	  .value = "1",
	  .remedy = ".NET's methods have no names; record with --jit -- COMMAND, or start it with "
		    "DOTNET_PerfMapEnabled=1" },
};

const struct wf_runtime *wf_runtime_of_file(const char *path)
{
	const char *name = basename(path);

	for (const struct wf_runtime *each = wf_runtimes; each < wf_runtimes + WF_RUNTIMES; each++)
		for (size_t i = 0; i < WF_COUNT(each->files) && each->files[i]; i++)
			if (fnmatch(each->files[i], name, 0) == 0)
				return each;
	return NULL;
}

char *wf_runtime_setting(const struct wf_runtime *runtime, const char *present)
{
	if (!present || !*present)
		return wf_strdup(runtime->value);
	return runtime->takes_options ? wf_format("%s %s", runtime->value, present)
				      : wf_strdup(present);
}
