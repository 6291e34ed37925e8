/*
 * JSON documents, built with json-c. A caller includes <json-c/json.h> to make objects, arrays
 * and numbers. json-c uses NULL both for null and for a failed allocation; these helpers tell the
 * two apart, and leave a failure for wf_memory_check().
 */
#ifndef WAKEFLAME_JSON_H
#define WAKEFLAME_JSON_H

#include <wakeflame/base.h>

struct json_object;

/* A string that holds `text` as wf_text_clean() leaves it. NULL without memory. */
struct json_object *wf_json_text(const char *text);
/* An array of such strings. */
struct json_object *wf_json_texts(char *const *texts, size_t count);

/* These take over `value`. NULL for the container or the value counts as a failed allocation. */
void wf_json_set(struct json_object *object, const char *key, struct json_object *value);
void wf_json_append(struct json_object *array, struct json_object *value);

/* Sets a member to wf_json_text(), or to null if `text` is NULL. */
void wf_json_set_text(struct json_object *object, const char *key, const char *text);

/*
 * Writes `value` and a newline, and frees it. The result holds no '<', '>' or '&', so it can stand
 * inside XML and HTML.
 */
void wf_json_write(FILE *out, struct json_object *value, bool indented);

#endif
