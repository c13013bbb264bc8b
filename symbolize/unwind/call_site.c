#include "symbolize/unwind/call_site.h"

#include "base/cursor.h"

#define X86_DIRECT_CALL 0xe8
#define X86_DIRECT_CALL_SIZE 5
#define X86_GROUP_5 0xff /* the reg field of its ModRM byte says which instruction it is */
#define X86_GROUP_5_CALL 2
#define X86_LONGEST_INDIRECT_CALL 7 /* without prefixes */

#define ARM64_INSTRUCTION_SIZE 4
#define ARM64_BL_MASK 0xfc000000
#define ARM64_BL 0x94000000
#define ARM64_BLR_MASK 0xfefff000 /* this also matches BLRAA and its relatives */
#define ARM64_BLR 0xd63f0000

struct span elf_code_at(const struct elf_file *file, u64 elf_vaddr)
{
    vec_foreach (segment, &file->segments) {
        u64 into = elf_vaddr - segment->elf_vaddr;
        if (segment->executable && into < segment->file_size) {
            struct cursor bytes = cursor_over(file->bytes, false);
            cursor_skip(&bytes, add_saturating(segment->file_offset, into));
            return cursor_bytes(&bytes, MIN(segment->file_size - into, bytes.left));
        }
    }
    return (struct span){0};
}

/* x86 and arm64 instructions are both little-endian. */
static struct cursor code_before(const struct elf_file *file, u64 elf_vaddr, u64 size)
{
    struct cursor code = cursor_over(elf_code_at(file, elf_vaddr - size), HOST_IS_BIG_ENDIAN);
    return cursor_split(&code, MIN(size, code.left));
}

/* Whether these bytes are exactly one `call *OPERAND`. */
static bool is_x86_indirect_call(struct cursor code)
{
    u8 opcode = cursor_u8(&code), modrm = cursor_u8(&code);
    u8 mod = modrm >> 6, base = modrm & 7;
    if (mod != 3 && base == 4) /* a SIB byte follows, and has the base register */
        base = cursor_u8(&code) & 7;
    size_t displacement_size = mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0;
    return opcode == X86_GROUP_5 && (modrm >> 3 & 7) == X86_GROUP_5_CALL && !code.overrun &&
           code.left == displacement_size;
}

static struct call_site x86_call_before(const struct elf_file *file, u64 return_vaddr)
{
    struct cursor code = code_before(file, return_vaddr, X86_DIRECT_CALL_SIZE);
    u8 opcode = cursor_u8(&code);
    u64 target = return_vaddr + (u64)(i64)(i32)cursor_u32(&code);
    if (opcode == X86_DIRECT_CALL && !code.overrun && elf_code_at(file, target).size)
        return (struct call_site){CALL_DIRECT, target};
    for (u64 size = 2; size <= X86_LONGEST_INDIRECT_CALL; size++) {
        if (is_x86_indirect_call(code_before(file, return_vaddr, size)))
            return (struct call_site){.kind = CALL_INDIRECT};
    }
    return (struct call_site){.kind = CALL_NONE};
}

static struct call_site arm64_call_before(const struct elf_file *file, u64 return_vaddr)
{
    struct cursor code = code_before(file, return_vaddr, ARM64_INSTRUCTION_SIZE);
    u32 instruction = return_vaddr % ARM64_INSTRUCTION_SIZE ? 0 : cursor_u32(&code);
    if ((instruction & ARM64_BL_MASK) == ARM64_BL) {
        i64 distance = (i32)(instruction << 6) / 16; /* 26 signed bits, counting instructions */
        return (struct call_site){CALL_DIRECT, return_vaddr - ARM64_INSTRUCTION_SIZE + distance};
    }
    bool is_blr = (instruction & ARM64_BLR_MASK) == ARM64_BLR;
    return (struct call_site){.kind = is_blr ? CALL_INDIRECT : CALL_NONE};
}

struct call_site call_site_before(const struct elf_file *file, u64 return_vaddr)
{
    if (elf_is_x86(file))
        return x86_call_before(file, return_vaddr);
    if (file->header.e_machine == EM_AARCH64)
        return arm64_call_before(file, return_vaddr);
    return (struct call_site){.kind = CALL_UNKNOWN};
}
