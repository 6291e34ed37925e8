#include <ctype.h>

#include "subject.h"

/* Each costs a system call, and the next exec waits meanwhile. A compiler may get hundreds of
 * words. */
#define MOST_TESTS 1024
#define LONGEST_SHOWN_PATH 60

/* What an argument seems to be, by the conventions of command lines. The first are preferred. */
enum role {
	FIRST_OPERAND, /* a script, or the main input */
	OPERAND,
	ABSOLUTE_OPERAND,
	OPTION_VALUE,
	ABSOLUTE_OPTION_VALUE,
	INSTALLED, /* a part of the system and not of the work, as crt1.o is */
	OUTPUT,
	OPTION,
};

/* An option of one letter is taken for a switch, as in `python3 -u gen.py` and `cc -c a.c`. */
static bool may_take_value(const char *word)
{
	if (word[0] != '-' || strlen(word) <= strlen("-c"))
		return false;
	while (*word == '-' || isalpha((unsigned char)*word))
		word++;
	return !*word;
}

static bool is_installed(const char *path)
{
	return wf_starts_with(path, "/lib") || wf_starts_with(path, "/usr/lib") ||
	       wf_starts_with(path, "/usr/local/lib");
}

static enum role role_of(const char *word, const char *before, bool is_first)
{
	if (word[0] == '-' || !word[0])
		return OPTION;
	if (strcmp(before, "-o") == 0 || strcmp(before, "--output") == 0)
		return OUTPUT;
	if (is_installed(word) && (!is_first || may_take_value(before)))
		return INSTALLED;
	if (may_take_value(before))
		return word[0] == '/' ? ABSOLUTE_OPTION_VALUE : OPTION_VALUE;
	if (is_first)
		return FIRST_OPERAND;
	return word[0] == '/' ? ABSOLUTE_OPERAND : OPERAND;
}

/* An absolute path would tell of the machine's folders, and is too long for a frame. */
static const char *as_shown(const char *path)
{
	while (wf_starts_with(path, "./") || wf_starts_with(path, "../"))
		path = strchr(path, '/') + 1;
	return path[0] == '/' || strlen(path) > LONGEST_SHOWN_PATH ? basename(path) : path;
}

struct search {
	const struct wf_argv *argv;
	const char *program;
	struct wf_file_test test;
	unsigned int tests;
};

/* Of the values of options it takes the last, which is likeliest to be an operand after all. */
static const char *file_in_role(struct search *search, enum role wanted)
{
	const char *text = search->argv->text, *before = "", *found = NULL;
	bool takes_last = wanted == OPTION_VALUE || wanted == ABSOLUTE_OPTION_VALUE,
	     is_first = true;

	for (const char *word = text + strlen(text) + 1;
	     word < text + search->argv->size && (!found || takes_last);
	     before = word, word += strlen(word) + 1) {
		enum role role = role_of(word, before, is_first);

		/*
		 * The kernel hands a script to its interpreter, but it names the process already.
		 */
		if (role == OPTION || strcmp(word, search->program) == 0)
			continue;
		is_first = false;
		if (role == wanted && search->tests++ < MOST_TESTS &&
		    search->test.accepts(search->test.context, word))
			found = word;
	}
	return found;
}

const char *wf_choose_subject(const struct wf_argv *argv, const char *program,
			      struct wf_file_test test)
{
	struct search search = { argv, program, test, 0 };

	for (enum role role = FIRST_OPERAND; role < OPTION; role++) {
		const char *file = file_in_role(&search, role);

		if (file)
			return as_shown(file);
	}
	return NULL;
}
