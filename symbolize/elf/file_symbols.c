#include "symbolize/elf/file_symbols.h"

#include "symbolize/elf/elf_symbols.h"

static void destroy(void *data)
{
    struct file_symbols *self = data;
    symtab_deinit(&self->functions);
    symtab_deinit(&self->stubs);
    elf_file_close(self->embedded);
    arena_deinit(&self->names);
    free(self);
}

static struct file_symbols *create(const struct elf_file *code, const struct elf_file *symbols)
{
    struct file_symbols *self = NEW(struct file_symbols);
    if (!symbols)
        symbols = self->embedded = elf_file_open_embedded(code);
    if (symbols)
        elf_add_symbols(symbols, SHT_SYMTAB, &self->functions);
    if (code)
        elf_add_symbols(code, SHT_DYNSYM, &self->functions);
    symtab_finish(&self->functions);
    if (code)
        elf_add_plt_symbols(code, &self->functions, &self->stubs, &self->names);
    symtab_finish(&self->stubs);
    return self;
}

static struct elf_memo *memo_for(struct elf_file *code, struct elf_file *symbols)
{
    if (!code)
        return elf_file_memo(symbols, MEMO_SYMBOLS_ALONE, NULL);
    bool is_alone = symbols == (code->has_symtab ? code : NULL);
    return is_alone ? elf_file_memo(code, MEMO_OWN_SYMBOLS, NULL)
                    : elf_file_memo(code, MEMO_SYMBOLS, symbols);
}

const struct file_symbols *file_symbols_of(struct elf_file *code, struct elf_file *symbols)
{
    struct elf_memo *memo = memo_for(code, symbols);
    if (!memo->data) {
        struct file_symbols *self = create(code, symbols);
        memo->data = self;
        memo->destroy = destroy;
        memo->bytes = self->functions.symbols.count * sizeof(struct symbol) +
                      (self->embedded ? self->embedded->bytes.size : 0);
    }
    return memo->data;
}
