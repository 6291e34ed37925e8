#include <stdarg.h>

#include "checkup.h"

void wf_report(const struct wf_checkup *checkup, const char *topic, bool works, const char *format,
	       ...)
{
	char text[512];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	checkup->report(checkup->context, topic, works, text);
}
