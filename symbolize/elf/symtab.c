#include "symbolize/elf/symtab.h"

#include "base/containers/radix_sort.h"
#include "base/text.h"
#include "symbolize/elf/demangle.h"

void symtab_deinit(struct symtab *symtab)
{
    vec_deinit(&symtab->symbols);
}

static u64 furthest_end(const struct symbol *symbols, size_t first, size_t end)
{
    u64 furthest = 0;
    for (size_t i = first; i < end; i++)
        furthest = MAX(furthest, symbols[i].end);
    return furthest;
}

/* Among aliases without a size, the last extends to the next symbol and the others are empty. */
static void set_missing_sizes(struct symbol *symbols, size_t first, size_t end, u64 next_start,
                              bool nested)
{
    for (size_t i = first; i < end; i++) {
        if (!symbols[i].sized)
            symbols[i].end = i + 1 == end && !nested ? MIN(symbols[i].end, next_start) : 0;
    }
}

/*
 * Symbols can nest. In the last alias at each address, `link` is set to the index of the last alias
 * of the enclosing symbol.
 */
void symtab_finish(struct symtab *symtab)
{
    vec_sort_by_leading_u64(&symtab->symbols);
    struct symbol *symbols = symtab->symbols.items;
    size_t count = symtab->symbols.count;

    struct enclosing_symbol {
        u64 end;
        u32 last_alias;
    };
    VEC(struct enclosing_symbol) enclosing = {0};
    for (size_t first = 0, end; first < count; first = end) {
        u64 start = symbols[first].start;
        for (end = first + 1; end < count && symbols[end].start == start;)
            end++;
        while (enclosing.count && vec_last(&enclosing)->end <= start)
            enclosing.count--;
        set_missing_sizes(symbols, first, end, end < count ? symbols[end].start : UINT64_MAX,
                          enclosing.count);
        symbols[end - 1].link = enclosing.count ? vec_last(&enclosing)->last_alias : NO_ID;
        vec_push(&enclosing, {furthest_end(symbols, first, end), end - 1});
    }
    vec_deinit(&enclosing);
}

static bool name_is_better(const char *name, const char *than)
{
    size_t underscores = strspn(name, "_"), other_underscores = strspn(than, "_");
    if (underscores != other_underscores)
        return underscores < other_underscores;
    if (strlen(name) != strlen(than))
        return strlen(name) > strlen(than);
    return text_starts(than, "SyS") || text_starts(than, "compat_SyS");
}

/* Whether `later` is to be shown rather than an alias that was listed before it. */
static bool is_better(const struct symbol *later, const struct symbol *earlier)
{
    if (later->is_label != earlier->is_label)
        return earlier->is_label;
    if (later->binding != earlier->binding)
        return later->binding > earlier->binding;
    if (text_equal(later->name, earlier->name))
        return false;
    struct arena names = {0};
    bool better = name_is_better(demangle(later->name, NAMES_SHORT, &names),
                                 demangle(earlier->name, NAMES_SHORT, &names));
    arena_deinit(&names);
    return better;
}

static const struct symbol *best_alias(const struct symbol *symbols, size_t last, u64 addr)
{
    size_t first = last;
    while (first && symbols[first - 1].start == symbols[last].start && last - first < ALIAS_LIMIT)
        first--;
    const struct symbol *best = NULL;
    for (const struct symbol *alias = &symbols[first]; alias <= &symbols[last]; alias++) {
        if (alias->name && addr < alias->end && (!best || is_better(alias, best)))
            best = alias;
    }
    return best;
}

const struct symbol *symtab_find(const struct symtab *symtab, u64 addr)
{
    const struct symbol *symbols = symtab->symbols.items, *found = NULL;
    u32 last = (u32)vec_count_up_to(&symtab->symbols, addr) - 1;
    for (; !found && last != NO_ID; last = symbols[last].link)
        found = best_alias(symbols, last, addr);
    return found;
}

/* Whether the kernel or libc uses the start of this function as a return address. */
static bool is_return_trampoline(const char *name)
{
    static const char *const names[] = {
        "__restore_rt",       "__restore",       "__kernel_rt_sigreturn",
        "__kernel_sigreturn", "__start_context", "__startcontext",
    };
    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        if (text_equal(name, names[i]))
            return true;
    }
    return false;
}

const struct symbol *symtab_find_caller(const struct symtab *symtab, u64 addr)
{
    const struct symbol *caller = symtab_find(symtab, addr);
    size_t next = vec_count_up_to(&symtab->symbols, addr);
    if (next == symtab->symbols.count || symtab->symbols.items[next].start != addr + 1)
        return caller;

    const struct symbol *entered = symtab_find(symtab, addr + 1);
    bool in_padding =
        caller && (text_starts(caller->name, "__pfx_") || text_starts(caller->name, "__cfi_"));
    return entered && (in_padding || is_return_trampoline(entered->name)) ? entered : caller;
}

struct symbol_range symtab_aliases(const struct symtab *symtab, const struct symbol *symbol)
{
    size_t first = symbol->start ? vec_count_up_to(&symtab->symbols, symbol->start - 1) : 0;
    return (struct symbol_range){symtab->symbols.items + first,
                                 vec_count_up_to(&symtab->symbols, symbol->start) - first};
}

u64 symtab_next_start(const struct symtab *symtab, u64 addr)
{
    size_t next = vec_count_up_to(&symtab->symbols, addr);
    return next < symtab->symbols.count ? symtab->symbols.items[next].start : UINT64_MAX;
}

const struct symbol *symtab_named(const struct symtab *symtab, const char *name)
{
    vec_foreach (symbol, &symtab->symbols) {
        if (symbol->name && text_equal(symbol->name, name))
            return symbol;
    }
    return NULL;
}
