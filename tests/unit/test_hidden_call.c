/*
 * The function that /proc leaves out of a stack is read from the kernel's code, or stays unknown.
 */
#include <link.h>
#include <sys/mman.h>

#include "recorders/proc/hidden_call.h"
#include "unit.h"

#define TEXT 0x1000
#define RETURN_OFFSET 0x10

static const char symbols[] = "1000 T lock_file\n1100 t twin\n1200 t twin\n1300 t twin\t[disk]\n"
			      "1400 T __switch_to\n2000 T mutex_lock\n"
			      "2100 T __x86_indirect_thunk_rax\n2200 T _etext\n";

struct core {
	ElfW(Ehdr) header;
	ElfW(Phdr) segments[2];
	uint8_t code[0x1000];
};

/* Elsewhere no call is decoded. */
#if defined(__x86_64__) || defined(__i386__) || defined(__aarch64__)
#define MUTEX_LOCK 0x2000
#else
#define MUTEX_LOCK 0
#endif

static void put_call(uint8_t *after, uint32_t distance)
{
#ifdef __aarch64__
	uint32_t last_word = 0x94000000 | (distance / 4 + 1);
#else
	uint32_t last_word = distance;

	after[-5] = 0xe8;
#endif
	memcpy(after - sizeof(last_word), &last_word, sizeof(last_word));
}

/* In a kernel whose every function calls `target`, and that has a core only if that is not 0. */
static uint64_t callee(const char *stack, uint32_t target)
{
	WF_SCOPED(wf_kallsyms_free) struct wf_kallsyms kallsyms = { 0 };
	WF_SCOPED(wf_hidden_calls_free) struct wf_hidden_calls calls = { 0 };
	WF_SCOPED(wf_drop_fd) int fd = memfd_create("core", 0);
	WF_SCOPED(wf_drop_memory) char *path = wf_format("/proc/self/fd/%d", target ? fd : -1);
	struct core core = {
		.header = { .e_phoff = offsetof(struct core, segments),
			    .e_phentsize = sizeof(*core.segments),
			    .e_phnum = WF_COUNT(core.segments) },
		.segments = { { .p_type = PT_NOTE, .p_filesz = 2 * TEXT },
			      { .p_type = PT_LOAD,
				.p_offset = offsetof(struct core, code),
				.p_vaddr = TEXT,
				.p_filesz = sizeof(core.code) } },
	};

	for (uint32_t at = RETURN_OFFSET; at < sizeof(core.code); at += 0x100)
		put_call(core.code + at, target - (TEXT + at));
	assert_int_equal(write(fd, &core, sizeof(core)), sizeof(core));
	wf_kallsyms_parse(&kallsyms, symbols, strlen(symbols));

	uint64_t found = wf_hidden_callee(&calls, &kallsyms, path, stack);

	/* The second thread at that place costs no reading. */
	assert_int_equal(wf_hidden_callee(&calls, &kallsyms, "", stack), found);
	return found;
}

static void a_direct_call_names_its_function(void **state)
{
	assert_int_equal(callee("[<0>] lock_file+0x10/0x100\n[<0>] twin+0x4/0x100 [disk]", 0x2000),
			 MUTEX_LOCK);
	assert_int_equal(callee("[<0>] twin+0x10/0x100 [disk]\n", 0x2000), MUTEX_LOCK);
}

static void nothing_is_guessed(void **state)
{
	assert_int_equal(callee("[<0>] lock_file+0x10/0x100", 0), 0);
	assert_int_equal(callee("[<0>] lock_file+0x10/0x100", 0x2004), 0);
	assert_int_equal(callee("[<0>] lock_file+0x10/0x100", 0x2100), 0);
	assert_int_equal(callee("[<0>] lock_file+0x20/0x100", 0x2000), 0);
	assert_int_equal(callee("[<0>] twin+0x10/0x100", 0x2000), 0);
	assert_int_equal(callee("[<0>] __switch_to+0x10/0x100", 0x2000), 0);
	assert_int_equal(callee("[<0>] unknown+0x10/0x100", 0x2000), 0);
	assert_int_equal(callee("[<0>] 0x1010\n[<0>] lock_file+0x10/0x100", 0x2000), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_direct_call_names_its_function),
		cmocka_unit_test(nothing_is_guessed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
