#include <sys/sysmacros.h>

#include "live_code.h"

/* "START-END r-xp OFFSET MAJOR:MINOR INODE PATH" */
bool wf_parse_any_mapping(char *line, struct wf_mapping *mapping, struct wf_file_identity *identity)
{
	char *at = line;

	mapping->start = strtoull(at, &at, 16);
	mapping->end = strtoull(at + !!*at, &at, 16);
	if (strlen(at) < strlen(" r-xp 0"))
		return false;
	mapping->offset = strtoull(at + strlen(" r-xp"), &at, 16);

	unsigned long major = strtoul(at, &at, 16);

	identity->device = makedev(major, strtoul(at + !!*at, &at, 16));
	identity->inode = strtoull(at, &at, 10);
	at[strcspn(at, "\n")] = '\0';
	identity->path = at + strspn(at, " ");
	return true;
}

bool wf_parse_mapping(char *line, struct wf_mapping *mapping, struct wf_file_identity *identity)
{
	const char *permissions = strchrnul(line, ' ');

	return strnlen(permissions, strlen(" r-x")) == strlen(" r-x") && permissions[3] == 'x' &&
	       wf_parse_any_mapping(line, mapping, identity);
}
