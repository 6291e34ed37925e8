/* Finds an instruction's length and operands. A disassembler would not fit the static recorder. */
#include "x86.h"

#define REX_WIDE 8
#define REX_REG 4
#define REX_INDEX 2
#define REX_BASE 1

/*
 * What follows each opcode, sixteen to a row:
 *   .  nothing         m  ModRM           x  no instruction that is known     p  it is a prefix
 *   b  a byte          B  ModRM, a byte   w  two bytes                        e  three bytes
 *   z  2 or 4 bytes    Z  ModRM, those    v  2, 4 or 8 bytes                  a  an address
 *   g  ModRM, and for a test its operand
 */
static const char one_byte[] = "mmmmbz..mmmmbz.x"
			       "mmmmbz..mmmmbz.."
			       "mmmmbzp.mmmmbzp."
			       "mmmmbzp.mmmmbzp."
			       "................"
			       "................"
			       "..xmppppzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZBBmmmmmmmmmmmm"
			       "..........x....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw.xxBZe.w..b.."
			       "mmmmbbx.mmmmmmmm"
			       "bbbbbbbbzzxb...."
			       "p.pp..gg......mm";

static const char two_bytes[] = "mmmmx.....x.xm.x"
				"mmmmmmmmmmmmmmmm"
				"mmmmxxxxmmmmmmmm"
				"......x.xxxxxxxx"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"BBBBmmm.mmmmmmmm"
				"zzzzzzzzzzzzzzzz"
				"mmmmmmmmmmmmmmmm"
				"...mBmxx...mBmmm"
				"mmmmmmmmmmBmmmmm"
				"mmBmBBBm........"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm";

static uint8_t next_byte(struct wf_cursor *code)
{
	return (uint8_t)wf_cursor_uint(code, 1);
}

static int64_t read_signed(struct wf_cursor *code, size_t size)
{
	uint64_t sign = size ? UINT64_C(1) << (8 * size - 1) : 0;

	return size ? (int64_t)((wf_cursor_uint(code, size) ^ sign) - sign) : 0;
}

static char form_in_map(unsigned int map, uint8_t opcode)
{
	if (map == 1)
		return two_bytes[opcode];
	return map == 3 ? 'B' : 'm';
}

static char read_opcode(struct wf_cursor *code, uint8_t first, bool is_64_bit, uint32_t *opcode)
{
	/* In 32-bit code, the vector prefixes are other instructions unless these bits are set. */
	bool may_be_vector = is_64_bit || (wf_cursor_left(code) && *code->at >= 0xc0);
	unsigned int map = 1;

	*opcode = 0;
	if (first == 0x0f) {
		uint8_t second = next_byte(code);

		if (second != 0x38 && second != 0x3a) {
			*opcode = 0x0f00 | second;
			return two_bytes[second];
		}
		map = second == 0x38 ? 2 : 3;
	} else if (may_be_vector && first == 0xc5) {
		next_byte(code);
	} else if (may_be_vector && (first == 0xc4 || first == 0x62)) {
		map = next_byte(code) & 7;
		wf_cursor_take(code, first == 0xc4 ? 1 : 2);
	} else {
		*opcode = first;
		return one_byte[first];
	}
	return form_in_map(map, next_byte(code));
}

static void read_modrm(struct wf_cursor *code, uint8_t rex, struct x86_instruction *instruction)
{
	uint8_t byte = next_byte(code), mode = byte >> 6, base = byte & 7;

	instruction->reg = (byte >> 3 & 7) | (rex & REX_REG ? 8 : 0);
	instruction->in_memory = mode != 3;
	if (mode != 3 && base == 4) {
		byte = next_byte(code);
		base = byte & 7;
		instruction->has_index = (byte >> 3 & 7) != 4 || (rex & REX_INDEX);
	}

	bool lacks_base = mode == 0 && base == 5;

	instruction->operand = lacks_base ? X86_NO_REGISTER : base | (rex & REX_BASE ? 8 : 0);
	instruction->displacement = read_signed(code, mode == 1			? 1
						      : mode == 2 || lacks_base ? 4
										: 0);
}

bool wf_x86_decode(struct wf_cursor code, bool is_64_bit, struct x86_instruction *instruction)
{
	const uint8_t *start = code.at;
	size_t operand_size = 4, address_size = is_64_bit ? 8 : 4, immediate_size = 0;
	uint8_t byte = next_byte(&code), rex = 0;

	for (; one_byte[byte] == 'p' || (is_64_bit && byte >> 4 == 4); byte = next_byte(&code)) {
		rex = byte >> 4 == 4 ? byte : 0;
		operand_size = byte == 0x66 ? 2 : operand_size;
		address_size = byte == 0x67 ? (is_64_bit ? 4 : 2) : address_size;
	}
	operand_size = rex & REX_WIDE ? 4 : operand_size;
	*instruction = (struct x86_instruction){ .reg = (byte & 7) | (rex & REX_BASE ? 8 : 0),
						 .operand = X86_NO_REGISTER };

	char form = read_opcode(&code, byte, is_64_bit, &instruction->opcode);

	if (strchr("mBZg", form))
		read_modrm(&code, rex, instruction);
	if (form == 'g' && (instruction->reg & 7) < 2)
		form = byte & 1 ? 'z' : 'b';
	if (form == 'b' || form == 'B' || form == 'w')
		immediate_size = form == 'w' ? 2 : 1;
	else if (form == 'z' || form == 'Z' || form == 'v')
		immediate_size = form == 'v' && (rex & REX_WIDE) ? 8 : operand_size;
	else if (form == 'a' || form == 'e')
		wf_cursor_take(&code, form == 'a' ? address_size : 3);
	instruction->immediate = read_signed(&code, immediate_size);
	instruction->length = (uint8_t)(code.at - start);
	return form != 'x' && address_size != 2 && !code.overrun &&
	       code.at - start <= X86_LONGEST_INSTRUCTION;
}

bool wf_x86_is_call(struct wf_cursor code, bool is_64_bit)
{
	struct x86_instruction in;

	return (*code.at == 0xe8 || *code.at == 0xff) && wf_x86_decode(code, is_64_bit, &in) &&
	       in.length == wf_cursor_left(&code) && (in.opcode == 0xe8 || (in.reg & 7) == 2);
}
