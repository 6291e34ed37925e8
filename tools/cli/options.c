#include <getopt.h>
#include <stdarg.h>

#include <wakeflame/text.h>

#include "cli.h"

#define MAX_OPTIONS 64
#define FIRST_LONG_ID 256
#define HELP_COLUMN 28
#define MAX_TYPOS 2

static struct cli_group common;

void cli_add_common_options(const char *heading, const struct cli_option *options)
{
	common = (struct cli_group){ heading, options, &common };
}

void cli_consider(struct cli_suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->typed);
	size_t distance = wf_text_distance(suggestion->typed, candidate);

	if (length > 1 && wf_starts_with(candidate, suggestion->typed))
		distance = 1;
	if (distance <= WF_MIN(length / 2, MAX_TYPOS) &&
	    (!suggestion->best || distance < suggestion->distance))
		*suggestion = (struct cli_suggestion){ suggestion->typed, candidate, distance };
}

struct wf_error *cli_set_true(void *target, const char *value)
{
	*(bool *)target = true;
	return NULL;
}

struct wf_error *cli_set_text(void *target, const char *value)
{
	*(const char **)target = value;
	return NULL;
}

struct wf_error *cli_set_duration(void *target, const char *value)
{
	return wf_parse_duration(value, target);
}

struct wf_error *cli_set_pid(void *target, const char *value)
{
	uint64_t pid;

	WF_TRY(wf_parse_number(value, 1, INT32_MAX, &pid));
	*(int32_t *)target = (int32_t)pid;
	return NULL;
}

struct wf_error *cli_set_span(void *target, const char *value)
{
	WF_TRY(wf_parse_duration(value, target));
	return *(uint64_t *)target ? NULL : wf_fail(WF_ERR_USAGE, "it must be more than zero");
}

struct wf_error *cli_set_size(void *target, const char *value)
{
	return wf_parse_size(value, target);
}

struct wf_error *cli_choose(const char *value, const char *choices, int *chosen)
{
	const char *word = choices;

	for (*chosen = 0; *word; ++*chosen) {
		size_t length = strcspn(word, "|");

		if (length == strlen(value) && memcmp(word, value, length) == 0)
			return NULL;
		word += length + (word[length] == '|');
	}
	return wf_fail(WF_ERR_USAGE, "'%s' is not one of %s", value, choices);
}

void cli_usage_error(const struct cli_command *command, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	cli_say("%s: %s", command->name, text);
	cli_say("Try '%s --help'.", command->name);
	exit(STATUS_USAGE);
}

void cli_expect_operands(const struct cli_command *command, struct cli_operands operands, int count)
{
	if (operands.count < count)
		cli_usage_error(command, "name a file to read, or - for standard input");
	if (operands.count > count)
		cli_usage_error(command, "unexpected argument '%s'", operands.items[count]);
}

static void show_group(const struct cli_group *group)
{
	if (group->heading)
		printf("\n%s:\n", group->heading);
	for (const struct cli_option *option = group->options; option && option->name; option++) {
		int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");

		width += printf("--%s %s", option->name, option->argument ? option->argument : "");
		printf("%*s%s\n", WF_MAX(HELP_COLUMN - width, 2), "", option->help);
	}
}

static _Noreturn void show_help(const struct cli_command *command, const struct cli_group *groups)
{
	printf("Usage: %s%s%s%s\n\n%s\n", command->name,
	       groups || common.options ? " [options]" : "", *command->operands ? " " : "",
	       command->operands, command->summary);
	for (const struct cli_group *group = groups; group && group->options; group++)
		show_group(group);
	show_group(&common);
	printf("\nExample:\n  %s %s\n", command->name, command->example);
	exit(cli_finish(NULL));
}

struct parser {
	struct option long_options[MAX_OPTIONS + 2];
	char letters[2 * MAX_OPTIONS + 4];
	struct {
		const struct cli_option *option;
		void *target;
	} entries[MAX_OPTIONS];
	int count;
};

static void add_group(struct parser *parser, const struct cli_group *group)
{
	for (const struct cli_option *option = group->options;
	     option && option->name && parser->count < MAX_OPTIONS; option++) {
		int index = parser->count++;

		parser->entries[index].option = option;
		parser->entries[index].target = (char *)group->settings + option->offset;
		parser->long_options[index] =
			(struct option){ option->name,
					 option->argument ? required_argument : no_argument, NULL,
					 option->letter ? option->letter : FIRST_LONG_ID + index };
		if (option->letter)
			sprintf(strchr(parser->letters, 0), "%c%s", option->letter,
				option->argument ? ":" : "");
	}
}

static void build_parser(struct parser *parser, const struct cli_command *command,
			 const struct cli_group *groups)
{
	snprintf(parser->letters, sizeof(parser->letters), "%s:h",
		 command->options_first ? "+" : "");
	for (const struct cli_group *group = groups; group && group->options; group++)
		add_group(parser, group);
	add_group(parser, &common);
	parser->long_options[parser->count] = (struct option){ "help", no_argument, NULL, 'h' };
}

static _Noreturn void refuse_option(const struct parser *parser, const struct cli_command *command,
				    const char *argument)
{
	char name[64];
	struct cli_suggestion suggestion = { .typed = name };

	if (!wf_starts_with(argument, "--"))
		cli_usage_error(command, "unknown option -%c", optopt);
	snprintf(name, sizeof(name), "%.*s", (int)strcspn(argument + 2, "="), argument + 2);
	for (const struct option *known = parser->long_options; known->name; known++)
		cli_consider(&suggestion, known->name);
	if (suggestion.best && strcmp(suggestion.best, name) == 0)
		cli_usage_error(command, "--%s takes no value", name);
	if (suggestion.best)
		cli_usage_error(command, "unknown option %s; did you mean --%s?", argument,
				suggestion.best);
	cli_usage_error(command, "unknown option %s", argument);
}

struct cli_operands cli_parse(const struct cli_command *command, const struct cli_group *groups,
			      int argc, char **argv)
{
	struct parser parser = { 0 };

	build_parser(&parser, command, groups);
	optind = 0;
	for (int id;
	     (id = getopt_long(argc, argv, parser.letters, parser.long_options, NULL)) != -1;) {
		int index = 0;

		if (id == 'h')
			show_help(command, groups);
		if (id == ':')
			cli_usage_error(command, "%s needs a value", argv[optind - 1]);
		while (index < parser.count && parser.long_options[index].val != id)
			index++;
		if (index == parser.count)
			refuse_option(&parser, command, argv[optind - 1]);

		const struct cli_option *option = parser.entries[index].option;
		struct wf_error *error = option->set(parser.entries[index].target, optarg);

		if (error) {
			char message[512];

			snprintf(message, sizeof(message), "%s", error->message);
			wf_error_free(error);
			cli_usage_error(command, "--%s: %s", option->name, message);
		}
	}
	return (struct cli_operands){ argv + optind, argc - optind };
}
