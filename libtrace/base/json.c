#include <json-c/json.h>

#include <wakeflame/json.h>
#include <wakeflame/memory.h>
#include <wakeflame/text.h>

struct json_object *wf_json_text(const char *text)
{
	WF_SCOPED(wf_drop_memory) char *clean = wf_text_clean(text);

	return clean ? json_object_new_string(clean) : NULL;
}

struct json_object *wf_json_texts(char *const *texts, size_t count)
{
	struct json_object *array = json_object_new_array();

	for (size_t i = 0; i < count; i++)
		wf_json_append(array, wf_json_text(texts[i]));
	return array;
}

void wf_json_set(struct json_object *object, const char *key, struct json_object *value)
{
	if (object && value && json_object_object_add(object, key, value) == 0)
		return;
	json_object_put(value);
	wf_memory_failed();
}

void wf_json_append(struct json_object *array, struct json_object *value)
{
	if (array && value && json_object_array_add(array, value) == 0)
		return;
	json_object_put(value);
	wf_memory_failed();
}

void wf_json_set_text(struct json_object *object, const char *key, const char *text)
{
	if (text)
		wf_json_set(object, key, wf_json_text(text));
	else if (!object || json_object_object_add(object, key, NULL) != 0)
		wf_memory_failed();
}

void wf_json_write(FILE *out, struct json_object *value, bool indented)
{
	int flags = JSON_C_TO_STRING_NOSLASHESCAPE |
		    (indented ? JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED : 0);
	const char *text = value ? json_object_to_json_string_ext(value, flags) : NULL;

	if (!text)
		wf_memory_failed();
	/* JSON has these characters only inside strings, where an escape means the same. */
	while (text && *text) {
		size_t plain = strcspn(text, "<>&");

		fwrite(text, 1, plain, out);
		text += plain;
		if (*text)
			fprintf(out, "\\u%04x", *text++);
	}
	fputc('\n', out);
	json_object_put(value);
}
