#include <fcntl.h>
#include <link.h>

#include "hidden_call.h"

#if defined(__x86_64__) || defined(__i386__)
#define CALL_SIZE 5

static uintptr_t target_of_call(const uint8_t *code, uintptr_t start)
{
	return code[0] == 0xe8 ? start + CALL_SIZE + (int32_t)wf_load(code + 1, 4, false) : 0;
}
#elif defined(__aarch64__)
#define CALL_SIZE 4

/* "bl" has a signed count of instructions in its low 26 bits. */
static uintptr_t target_of_call(const uint8_t *code, uintptr_t start)
{
	uint32_t instruction = (uint32_t)wf_load(code, CALL_SIZE, false);

	return instruction >> 26 == 0x25 ? start + ((int32_t)(instruction << 6) >> 4) : 0;
}
#else
#define CALL_SIZE 1

static uintptr_t target_of_call(const uint8_t *code, uintptr_t start)
{
	return 0;
}
#endif

static bool read_at(int fd, uint64_t offset, void *room, size_t size)
{
	return pread(fd, room, size, (off_t)offset) == (ssize_t)size;
}

/* The file is an ELF core dump of the running kernel. Not every recorder is built with libelf. */
static bool read_kernel(const char *core, uint64_t address, void *room, size_t size)
{
	WF_SCOPED(wf_drop_fd) int fd = open(core, O_RDONLY | O_CLOEXEC);
	ElfW(Ehdr) header;
	ElfW(Phdr) segment;

	if (fd < 0 || !read_at(fd, 0, &header, sizeof(header)) ||
	    header.e_phentsize != sizeof(segment))
		return false;
	for (size_t i = 0; i < header.e_phnum; i++) {
		if (!read_at(fd, header.e_phoff + i * sizeof(segment), &segment, sizeof(segment)))
			return false;
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return read_at(fd, segment.p_offset + (address - segment.p_vaddr), room,
				       size);
	}
	return false;
}

/* A place reads "[<0>] function+0x1c/0x40 [module]". */
static uint64_t return_address(const struct wf_kallsyms *kallsyms, const char *place)
{
	char function[256], offset[24], module[64] = "";

	/* Some kernels do show the switch itself, which is inside the frames that they omit. */
	if (sscanf(place, "%*s %255[^+]+%23[^/]%*s [%63[^]]", function, offset, module) < 2 ||
	    strcmp(function, "__switch_to") == 0)
		return 0;

	uint64_t start = wf_kallsyms_find_only(kallsyms, function, module);

	return start ? start + strtoull(offset, NULL, 16) : 0;
}

/*
 * Bytes that only look like a call do not lead to the start of a function. Thunks and trampolines
 * stand for a call through a pointer, whose target is not known.
 */
static bool starts_function(const struct wf_kallsyms *kallsyms, uint64_t address)
{
	const char *module, *name = wf_kallsyms_function(kallsyms, address, &module);

	return name && name != wf_kallsyms_function(kallsyms, address - 1, &module) &&
	       !wf_starts_with(name, "__x86_") && !wf_starts_with(name, "__SCT__");
}

static uint64_t find_callee(const struct wf_kallsyms *kallsyms, const char *core, const char *place)
{
	uint64_t after = return_address(kallsyms, place);
	uint8_t code[CALL_SIZE];

	if (!after || !read_kernel(core, after - CALL_SIZE, code, sizeof(code)))
		return 0;

	uint64_t target = target_of_call(code, (uintptr_t)(after - CALL_SIZE));

	return starts_function(kallsyms, target) ? target : 0;
}

uint64_t wf_hidden_callee(struct wf_hidden_calls *calls, const struct wf_kallsyms *kallsyms,
			  const char *core, const char *stack)
{
	size_t known = calls->places.blobs.count;
	uint32_t place = wf_pool_intern(&calls->places, stack, strcspn(stack, "\n"));
	uint64_t *callee = place ? wf_vec_slot(&calls->callees, place - 1) : NULL;

	if (callee && place > known)
		*callee = find_callee(kallsyms, core, wf_pool_text(&calls->places, place));
	return callee ? *callee : 0;
}

void wf_hidden_calls_free(struct wf_hidden_calls *calls)
{
	wf_pool_free(&calls->places);
	wf_vec_free(&calls->callees);
}
