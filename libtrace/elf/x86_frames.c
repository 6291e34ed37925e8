/*
 * musl and much assembly have no unwinding rules. But whatever a function has put on the stack it
 * takes off again before it returns, so following its code to a return shows where its caller is.
 */
#include "x86.h"

#define MOST_INSTRUCTIONS 600
#define MOST_BRANCHES 256
#define MOST_INSTRUCTIONS_FROM_START 20000
#define DIRECT_CALL_SIZE 5
#define LARGEST_FUNCTION (1 << 18)
#define LARGEST_FRAME (1 << 24)

enum {
	SP = 4,
	FP = 5,
};

/* A register as it was at the start, plus a number. */
struct place {
	uint8_t base; /* WF_BASE_SP or WF_BASE_FP; WF_BASE_UNKNOWN once it is lost */
	int64_t offset;
};

struct trail {
	uint64_t address;
	struct place sp, fp;
	struct place fp_slot; /* from where the caller's was restored */
	int64_t pushed_fp;    /* where the caller's was pushed, on a way from the start; or 0 */
	bool is_after_call;
};

struct search {
	const struct wf_binary *binary;
	int64_t word;
	bool passes_calls;
	uint8_t room[256];
	uint64_t room_address, room_size;
	struct trail branches[MOST_BRANCHES];
	size_t branch_count;
	struct trail at_table; /* the latest at a jump through a table, or all zeros */
};

enum outcome {
	GOES_ON,
	RETURNS,
	ENDS,
};

static bool decode_at(struct search *search, uint64_t address, struct x86_instruction *instruction)
{
	uint64_t offset = address - search->room_address;

	if (offset >= search->room_size || search->room_size - offset < X86_LONGEST_INSTRUCTION) {
		struct wf_cursor read = wf_elf_read_address(search->binary, address, search->room,
							    sizeof(search->room));

		search->room_address = address;
		search->room_size = wf_cursor_left(&read);
		offset = 0;
	}
	return wf_x86_decode(wf_cursor_over(search->room + offset, search->room_size - offset),
			     search->word == 8, instruction);
}

static struct place plus(struct place place, int64_t distance)
{
	return (struct place){ place.base, place.offset + distance };
}

static struct place value_of(const struct trail *trail, uint8_t number)
{
	if (number == SP || number == FP)
		return number == SP ? trail->sp : trail->fp;
	return (struct place){ WF_BASE_UNKNOWN, 0 };
}

static void assign(struct trail *trail, uint8_t number, struct place value)
{
	if (number == SP || number == FP)
		*(number == SP ? &trail->sp : &trail->fp) = value;
}

static void pop(struct trail *trail, uint8_t number, int64_t word)
{
	if (number == FP)
		trail->fp_slot = trail->sp;
	trail->sp.offset += word;
	assign(trail, number, value_of(trail, X86_NO_REGISTER));
}

/* Follows what an instruction does to the stack and frame pointers. */
static void compute(struct trail *trail, const struct x86_instruction *in, int64_t word)
{
	const struct place lost = value_of(trail, X86_NO_REGISTER);
	uint8_t direct = in->in_memory ? X86_NO_REGISTER : in->operand, kind = in->reg & 7;
	uint32_t opcode = in->opcode;

	if (opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c ||
	    (opcode == 0xff && kind == 6)) {
		trail->sp.offset -= word;
	} else if (opcode >> 3 == 0x58 >> 3 || opcode == 0x9d || opcode == 0x8f) {
		pop(trail, opcode < 0x60 ? in->reg : X86_NO_REGISTER, word);
	} else if (opcode == 0xc9) { /* leave */
		trail->sp = trail->fp;
		pop(trail, FP, word);
	} else if ((opcode == 0x81 || opcode == 0x83) && kind != 7) { /* add, sub and their kin */
		assign(trail, direct,
		       kind == 0 || kind == 5 ? plus(value_of(trail, direct),
						     kind ? -in->immediate : in->immediate)
					      : lost);
	} else if (opcode == 0x89) { /* mov */
		assign(trail, direct, value_of(trail, in->reg));
	} else if (opcode == 0x8b) {
		assign(trail, in->reg, value_of(trail, direct));
	} else if (opcode == 0x8d) { /* lea */
		assign(trail, in->reg,
		       in->has_index ? lost : plus(value_of(trail, in->operand), in->displacement));
	} else if (opcode < 0x38 && (opcode & 5) == 1) { /* arithmetic on two registers */
		assign(trail, opcode & 2 ? in->reg : direct, lost);
	} else if (opcode == 0x60 || opcode == 0x61 || opcode == 0xc8 || opcode == 0x94) {
		trail->sp = lost;
	}
}

static void add_branch(struct search *search, struct trail trail)
{
	for (size_t i = 0; i < search->branch_count; i++)
		if (search->branches[i].address == trail.address)
			return;
	if (search->branch_count < MOST_BRANCHES)
		search->branches[search->branch_count++] = trail;
}

/* After a call that never returns comes padding, or the next function. */
static bool starts_anew(const struct x86_instruction *in)
{
	return in->opcode == 0x0f1f || in->opcode == 0x0f1e || in->opcode == 0x90 ||
	       in->opcode == 0x55;
}

/* Which of the instructions that share the opcode 0xff this is; or 0. */
static unsigned int indirect_kind(const struct x86_instruction *in)
{
	return in->opcode == 0xff ? in->reg & 7 : 0;
}

static bool is_call(const struct x86_instruction *in)
{
	return in->opcode == 0xe8 || indirect_kind(in) == 2;
}

static bool is_branch(const struct x86_instruction *in)
{
	return in->opcode >> 4 == 0x7 || in->opcode >> 4 == 0x0f8 || in->opcode >> 2 == 0xe0 >> 2 ||
	       in->opcode == 0xe9 || in->opcode == 0xeb;
}

/* A jump through a fixed address leads to another function, as a PLT stub's does. */
static bool leaves_function(const struct x86_instruction *in)
{
	return in->opcode == 0xc3 || in->opcode == 0xc2 ||
	       (indirect_kind(in) == 4 && in->operand == X86_NO_REGISTER && !in->has_index);
}

/* A return, a jump, or a trap. */
static bool ends_flow(const struct x86_instruction *in)
{
	return leaves_function(in) || in->opcode == 0xe9 || in->opcode == 0xeb ||
	       indirect_kind(in) == 4 || indirect_kind(in) == 5 || in->opcode == 0xf4 ||
	       in->opcode == 0xcc || in->opcode == 0x0f0b;
}

static enum outcome step(struct search *search, struct trail *trail)
{
	struct x86_instruction in;

	if (!decode_at(search, trail->address, &in) || (trail->is_after_call && starts_anew(&in)))
		return ENDS;
	if (leaves_function(&in))
		return RETURNS;
	if (indirect_kind(&in) == 4)
		search->at_table = *trail;
	if (in.opcode == 0x55 && in.reg == FP && trail->fp.base == WF_BASE_FP && !trail->fp.offset)
		trail->pushed_fp = trail->sp.offset - search->word;
	trail->address += in.length;
	trail->is_after_call = is_call(&in) && (in.opcode != 0xe8 || in.immediate);
	if (is_branch(&in)) {
		struct trail jumped = *trail;

		jumped.address += in.immediate;
		add_branch(search, jumped);
	}
	if (ends_flow(&in) || (trail->is_after_call && !search->passes_calls))
		return ENDS;
	/* 32-bit code finds its own address by calling the next instruction. */
	if (in.opcode == 0xe8 && !in.immediate)
		trail->sp.offset -= search->word;
	compute(trail, &in, search->word);
	/* Once a linked frame is taken down, its return address is on top, however it is left. */
	return trail->fp_slot.base == WF_BASE_FP && !trail->fp_slot.offset ? RETURNS : GOES_ON;
}

static bool describe(const struct trail *trail, int64_t word, struct wf_unwind_rule *rule)
{
	struct place top = plus(trail->sp, word), slot = trail->fp_slot;
	bool is_saved = slot.base == top.base && (slot.base == WF_BASE_FP || slot.offset >= 0);

	if (!top.base || top.offset < word || top.offset > LARGEST_FRAME ||
	    (is_saved && (slot.offset >= top.offset || slot.offset < -LARGEST_FRAME)))
		return false;
	*rule = (struct wf_unwind_rule){ .base = top.base,
					 .size = (int32_t)top.offset,
					 .return_slot = (int32_t)-word,
					 .fp_slot =
						 is_saved ? (int32_t)(slot.offset - top.offset) : 0,
					 .bx_anchor = WF_SLOT_LOST,
					 .keeps_fp = is_saved && top.base == WF_BASE_FP &&
						     slot.offset - top.offset == -2 * word };
	return true;
}

static bool find_return(struct search *search, uint64_t address, struct wf_unwind_rule *rule)
{
	int left = MOST_INSTRUCTIONS;

	search->branches[0] = (struct trail){ address, { WF_BASE_SP, 0 }, .fp = { WF_BASE_FP, 0 } };
	search->branch_count = 1;
	for (size_t next = 0; next < search->branch_count; next++) {
		struct trail trail = search->branches[next];
		enum outcome outcome = GOES_ON;

		while (outcome == GOES_ON && left-- > 0)
			outcome = step(search, &trail);
		if (outcome == RETURNS && describe(&trail, search->word, rule))
			return true;
	}
	return false;
}

/* A way without calls is tried first, since a call may never return. */
static bool find_any_return(struct search *search, uint64_t address, struct wf_unwind_rule *rule)
{
	search->passes_calls = false;
	if (find_return(search, address, rule))
		return true;
	search->passes_calls = true;
	return find_return(search, address, rule);
}

/* What follows a call of abort() or its like is some other code, with another frame. */
static bool follows_last_call(struct search *search, uint64_t address)
{
	struct x86_instruction in;

	search->at_table = (struct trail){ 0 };
	return decode_at(search, address - DIRECT_CALL_SIZE, &in) && in.opcode == 0xe8 &&
	       !find_any_return(search, address + in.immediate, &(struct wf_unwind_rule){ 0 }) &&
	       !search->at_table.address;
}

bool wf_x86_rule_by_return(const struct wf_binary *binary, uint64_t address, bool is_return,
			   struct wf_unwind_rule *rule)
{
	struct search search = { binary, .word = binary->machine == EM_386 ? 4 : 8 };

	return !(is_return && follows_last_call(&search, address)) &&
	       find_any_return(&search, address, rule);
}

/* As with alloca, a stack that is aligned afresh, or a loop that probes a large frame. */
static bool frame_varies(struct search *search, struct region function)
{
	struct x86_instruction in;

	for (uint64_t at = 0; at < function.size; at += in.length) {
		struct trail trail = { .sp = { WF_BASE_SP, 0 }, .fp = { WF_BASE_FP, 0 } };

		if (at > LARGEST_FUNCTION || !decode_at(search, function.address + at, &in))
			return true;
		compute(&trail, &in, search->word);
		if (!trail.sp.base || (in.opcode == 0x39 && !in.in_memory && in.operand == SP))
			return true;
	}
	return false;
}

/* Code that only a switch statement reaches has the frame that its jump had. */
static bool find_way(struct search *search, struct region function, uint64_t goal,
		     struct trail *trail)
{
	int left = MOST_INSTRUCTIONS_FROM_START;

	search->passes_calls = true;
	search->branches[0] =
		(struct trail){ function.address, { WF_BASE_SP, 0 }, .fp = { WF_BASE_FP, 0 } };
	search->branch_count = 1;
	for (size_t next = 0; next < search->branch_count; next++) {
		enum outcome outcome = GOES_ON;

		*trail = search->branches[next];
		while (outcome == GOES_ON && trail->address != goal &&
		       trail->address - function.address < function.size && left-- > 0)
			outcome = step(search, trail);
		if (outcome == GOES_ON && trail->address == goal)
			return true;
	}
	*trail = search->at_table;
	return trail->address && left > 0 && search->branch_count < MOST_BRANCHES;
}

bool wf_x86_rule_from_start(const struct wf_binary *binary, struct region function,
			    uint64_t address, bool may_use_fp, struct wf_unwind_rule *rule)
{
	struct search search = { binary, .word = binary->machine == EM_386 ? 4 : 8 };
	const int32_t word = (int32_t)search.word;
	struct trail trail;

	if (!find_way(&search, function, address, &trail))
		return false;

	bool is_linked = trail.fp.base == WF_BASE_SP && trail.fp.offset == -word;
	struct wf_unwind_rule found = { .base = WF_BASE_FP,
					.size = 2 * word,
					.return_slot = -word,
					.fp_slot = trail.pushed_fp
							   ? (int32_t)(trail.pushed_fp - word)
							   : 0,
					.bx_anchor = WF_SLOT_LOST,
					.keeps_fp = is_linked && may_use_fp };

	/* A part that the compiler has moved out of its function starts inside that one's frame. */
	if (!is_linked && (!may_use_fp || !trail.sp.offset))
		return false;
	if (!found.keeps_fp) {
		if (trail.sp.base != WF_BASE_SP || trail.sp.offset > 0 ||
		    trail.sp.offset < -LARGEST_FRAME || frame_varies(&search, function))
			return false;
		found.base = WF_BASE_SP;
		found.size = word - (int32_t)trail.sp.offset;
	}
	*rule = found;
	return true;
}
