#include <utf8proc.h>

#include <wakeflame/text.h>

size_t wf_text_columns(const char *text)
{
	size_t columns = 0;

	while (*text) {
		utf8proc_int32_t code;
		utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)text, -1, &code);

		columns += size > 0 ? utf8proc_charwidth(code) : 1;
		text += WF_MAX(size, 1);
	}
	return columns;
}
