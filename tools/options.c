#include <getopt.h>
#include <stdarg.h>

#include <wakeflame/text.h>

#include "cli.h"

#define MAX_OPTIONS 64
#define FIRST_LONG_ID 256
#define HELP_COLUMN 28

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

static _Noreturn void show_help(const struct cli_command *command, const struct cli_group *groups)
{
	printf("Usage: %s%s%s%s\n\n%s\n", command->name, groups ? " [options]" : "",
	       *command->operands ? " " : "", command->operands, command->summary);
	for (const struct cli_group *group = groups; group && group->options; group++) {
		if (group->heading)
			printf("\n%s:\n", group->heading);
		for (const struct cli_option *option = group->options; option->name; option++) {
			int width = option->letter ? printf("  -%c, ", option->letter)
						   : printf("      ");

			width += printf("--%s %s", option->name,
					option->argument ? option->argument : "");
			printf("%*s%s\n", WF_MAX(HELP_COLUMN - width, 1), "", option->help);
		}
	}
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

static void build_parser(struct parser *parser, const struct cli_command *command,
			 const struct cli_group *groups)
{
	char *letters = stpcpy(parser->letters, command->options_first ? "+:h" : ":h");

	for (const struct cli_group *group = groups; group && group->options; group++) {
		for (const struct cli_option *option = group->options;
		     option->name && parser->count < MAX_OPTIONS; option++) {
			int index = parser->count++;

			parser->entries[index].option = option;
			parser->entries[index].target = (char *)group->settings + option->offset;
			parser->long_options[index] = (struct option){
				option->name, option->argument ? required_argument : no_argument,
				NULL, option->letter ? option->letter : FIRST_LONG_ID + index
			};
			if (option->letter)
				letters += sprintf(letters, "%c%s", option->letter,
						   option->argument ? ":" : "");
		}
	}
	parser->long_options[parser->count] = (struct option){ "help", no_argument, NULL, 'h' };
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
		if (index == parser.count && optopt && !wf_starts_with(argv[optind - 1], "--"))
			cli_usage_error(command, "unknown option -%c", optopt);
		if (index == parser.count)
			cli_usage_error(command, "unknown option %s", argv[optind - 1]);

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
