#include "symbolize/kernel/kernel.h"

#include "base/cursor.h"
#include "base/io/file.h"
#include "base/io/file_stamp.h"
#include "base/text.h"
#include "symbolize/elf/elf_symbols.h"
#include "symbolize/elf/file_symbols.h"
#include "symbolize/locate/locate.h"
#include "symbolize/locate/search.h"

#include <errno.h>
#include <time.h>
#include <unistd.h>

#define LIVE_KALLSYMS "/proc/kallsyms"
#define LIVE_NOTES "/sys/kernel/notes"
#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"
#define MODULE_ALIGNMENT (4 * KIB)

/*
 * Two boots of one machine are further apart than this, and its clock is seldom adjusted by as
 * much.
 */
#define BOOT_DATE_SLACK (10 * NS_PER_SECOND)

/* In order of preference. Reading perf's cached copy is much faster than reading /proc/kallsyms. */
enum list_source { LIST_GIVEN, LIST_KCORE, LIST_CACHED, LIST_LIVE, LIST_SOURCES };

struct symbol_list {
    bool tried;
    char *path; /* NULL if this source does not apply */
    int failure;
    struct kallsyms *kallsyms;
};

struct kernel_symbols {
    struct symbol_cache *cache;
    pthread_mutex_t lock;
    struct symbol_list lists[LIST_SOURCES];
    bool tried_kcore;
    struct elf_file *kcore;
};

struct kernel_symbols *kernel_symbols_create(struct symbol_cache *cache)
{
    struct kernel_symbols *symbols = NEW(struct kernel_symbols);
    symbols->cache = cache;
    pthread_mutex_init(&symbols->lock, NULL);
    return symbols;
}

void kernel_symbols_destroy(struct kernel_symbols *symbols)
{
    for (struct symbol_list *list = symbols->lists; list < symbols->lists + LIST_SOURCES; list++) {
        if (list->path)
            cache_return_kallsyms(list->failure ? NULL : symbols->cache, list->path,
                                  list->kallsyms);
        free(list->path);
    }
    if (symbols->kcore)
        elf_file_close(symbols->kcore);
    pthread_mutex_destroy(&symbols->lock);
    free(symbols);
}

/* Takes ownership of the path, which may be NULL. --kallsyms may name a pipe or /dev/null. */
static void read_list(struct kernel_symbols *symbols, enum list_source source, char *path)
{
    struct symbol_list *list = &symbols->lists[source];
    list->tried = true;
    list->path = path;
    list->kallsyms = path ? cache_borrow_kallsyms(symbols->cache, path) : NULL;
    if (path && !list->kallsyms)
        list->kallsyms = kallsyms_read(path, source == LIST_GIVEN, &list->failure);
}

struct error *kernel_symbols_read_given(struct kernel_symbols *symbols, const char *path)
{
    read_list(symbols, LIST_GIVEN, mem_strdup(path));
    int failure = symbols->lists[LIST_GIVEN].failure;
    return failure ? error_from_errno(path, "read it for --kallsyms", failure) : NULL;
}

static struct build_id live_build_id(void)
{
    struct out notes = {0};
    struct build_id id = {0};
    file_read_whole(LIVE_NOTES, &notes, MIB);
    struct cursor cursor = cursor_over(out_span(&notes), false);
    while (cursor.left) {
        u32 name_size = cursor_u32(&cursor), size = cursor_u32(&cursor), type = cursor_u32(&cursor);
        struct span name = cursor_bytes(&cursor, round_up(name_size, 4));
        struct span value = cursor_bytes(&cursor, round_up(size, 4));
        if (!cursor.overrun && type == NT_GNU_BUILD_ID && name.size == 4 &&
            memcmp(name.bytes, "GNU", 4) == 0)
            id = build_id_from((struct span){value.bytes, size});
    }
    out_deinit(&notes);
    return id;
}

/*
 * Whether the recorded kernel may be the running one. Without a build ID this is not proof, and
 * is_recorded_kernel() makes the remaining checks.
 */
static bool may_be_running(const struct object *kernel)
{
    const struct symbol_env *env = kernel->env;
    struct build_id live = live_build_id();
    if (kernel->verdict.build_id.size && live.size)
        return build_id_equal(&kernel->verdict.build_id, &live);
    const char *release = env->origin->os_release;
    return !release || text_equal(release, env->host.release);
}

static char *list_path(const struct object *kernel, enum list_source source)
{
    const struct recording_host *origin = kernel->env->origin;
    if (source == LIST_KCORE && origin->is_directory)
        return mem_printf("%s/kcore_dir/kallsyms", origin->directory);
    if (source == LIST_LIVE && may_be_running(kernel))
        return mem_strdup(LIVE_KALLSYMS);
    if (source != LIST_CACHED || !kernel->verdict.build_id.size)
        return NULL;

    struct build_id_text id = build_id_text(&kernel->verdict.build_id);
    const struct symbol_options *options = kernel->env->options;
    char *cache = locate_cache_directory(kernel->env, false);
    char *host_cache = locate_cache_directory(kernel->env, true), *path = NULL;
    const char *others[] = {origin->directory, cache, host_cache};
    size_t given = options->search.count;
    for (size_t i = 0; i < given + ARRAY_SIZE(others) && (!path || access(path, F_OK) != 0); i++) {
        const char *root = i < given ? options->search.items[i] : others[i - given];
        if (root) {
            free(path);
            path = mem_printf("%s/" KERNEL_PATH "/%s/kallsyms", root, id.hex);
        }
    }
    free(cache);
    free(host_cache);
    return path;
}

/* Returns NULL if the source does not apply. With --kallsyms, no other source applies. */
static const struct symbol_list *get_list(const struct object *kernel, enum list_source source)
{
    struct kernel_symbols *symbols = kernel->env->kernel_symbols;
    struct symbol_list *list = &symbols->lists[source];
    pthread_mutex_lock(&symbols->lock);
    if (!list->tried && !kernel->env->options->kallsyms)
        read_list(symbols, source, list_path(kernel, source));
    pthread_mutex_unlock(&symbols->lock);
    return list->path ? list : NULL;
}

/*
 * Finds the address of the kernel's reference symbol in this table. KASLR can make it differ from
 * the recorded address.
 */
static bool find_base(const struct object *kernel, const struct symtab *symtab, u64 *base)
{
    const struct symbol *anchor =
        kernel->reference_symbol ? symtab_named(symtab, kernel->reference_symbol) : NULL;
    *base = anchor ? anchor->start : kernel->bias;
    return anchor;
}

static bool is_recorded_kernel(const struct object *kernel, const struct kallsyms *live, u64 base)
{
    if (kernel->verdict.build_id.size && live_build_id().size)
        return true;
    /* An unfinished recording has no OS release, so the size of the kernel is compared instead. */
    bool same_size = false;
    vec_foreach (end, &live->section_ends)
        same_size |= *end - base == kernel->end_offset;
    return base == kernel->bias && (kernel->env->origin->os_release || same_size);
}

/* A recording's times count from boot, so its wall_offset is the date of that boot. */
static bool is_from_this_boot(const struct symbol_env *env)
{
    const struct recording_host *origin = env->origin;
    struct timespec uptime;
    if (!origin->hostname || !env_may_be_recorded_host(env) ||
        clock_gettime(CLOCK_MONOTONIC, &uptime) != 0)
        return false;
    u64 booted = file_clock_now() - file_time(uptime);
    return MAX(booted, origin->wall_offset) - MIN(booted, origin->wall_offset) < BOOT_DATE_SLACK;
}

/*
 * With kptr_restrict at 2 nobody sees the addresses in /proc/kallsyms, and at 1 only those who have
 * CAP_SYSLOG. At 0 everybody else does too, but only if perf_event_paranoid is at most 1. The
 * current settings say nothing about a copy that was made earlier.
 */
static enum cause why_hidden(const struct symbol_list *list)
{
    if (!text_equal(list->path, LIVE_KALLSYMS))
        return CAUSE_HIDDEN_EARLIER;
    struct out setting = {0};
    file_read_whole(KPTR_RESTRICT, &setting, KIB);
    bool is_off = out_string(&setting)[0] == '0';
    out_deinit(&setting);
    return is_off ? CAUSE_PARANOID : CAUSE_RESTRICTED;
}

/* Returns why a list cannot be used for the recorded kernel, or CAUSE_NONE. */
static enum cause check_list(const struct object *kernel, enum list_source source,
                             const struct symbol_list *list, u64 *base)
{
    if (list->kallsyms->restricted)
        return why_hidden(list);
    if (!list->kallsyms->core.symbols.count && !list->kallsyms->modules.count)
        return list->failure == EACCES ? CAUSE_UNREADABLE : CAUSE_NOT_FOUND;
    bool anchored = find_base(kernel, &list->kallsyms->core, base);
    if (source == LIST_GIVEN || source == LIST_KCORE)
        return CAUSE_NONE;
    /* If perf could not see where the kernel was, only a list from the same boot will do. */
    if (!kernel->reference_symbol)
        return source == LIST_LIVE && is_from_this_boot(kernel->env) ? CAUSE_NONE
                                                                     : CAUSE_OTHER_KERNEL;
    if (!anchored)
        return CAUSE_OTHER_KERNEL;
    return source == LIST_LIVE && !is_recorded_kernel(kernel, list->kallsyms, *base)
               ? CAUSE_OTHER_KERNEL
               : CAUSE_NONE;
}

/* Returns that source's list if it describes the recorded kernel. Logs the attempt on `object`. */
static const struct kallsyms *usable_list(struct object *object, const struct object *kernel,
                                          enum list_source source, u64 *base)
{
    const struct symbol_list *list = get_list(kernel, source);
    if (!list)
        return NULL;
    enum cause cause = check_list(kernel, source, list, base);
    bool is_hidden = kernel_addresses_are_hidden(cause);
    object_note_attempt(object, list->path,
                        is_hidden                     ? search_outcome(CAUSE_RESTRICTED)
                        : cause == CAUSE_UNREADABLE   ? search_outcome(cause)
                        : cause == CAUSE_OTHER_KERNEL ? "from another kernel or boot"
                        : cause                       ? "no symbols"
                                                      : "used");
    if (is_hidden || cause == CAUSE_UNREADABLE)
        object->verdict.cause = cause;
    if (list->kallsyms->first_bad_line)
        object_add_warning(
            object, "line %zu of %s is not \"ADDRESS TYPE NAME\", and such lines are skipped",
            list->kallsyms->first_bad_line, list->path);
    return cause ? NULL : list->kallsyms;
}

static bool use_lists(struct object *kernel, enum list_source first, enum list_source last)
{
    for (enum list_source source = first; source <= last; source++) {
        const struct kallsyms *list =
            usable_list(kernel, kernel, source, &kernel->symbols.kernel_base);
        if (list) {
            kernel->symbols.kernel = &list->core;
            return true;
        }
    }
    return false;
}

static bool read_vmlinux(struct object *kernel)
{
    if (!kernel->files.symbols)
        return false;
    kernel->symbols.functions = file_symbols_of(NULL, kernel->files.symbols)->functions;
    if (find_base(kernel, &kernel->symbols.functions, &kernel->symbols.vmlinux_base) ||
        kernel->env->options->vmlinux)
        return true;
    kernel->files.dwarf = NULL; /* nothing says where this kernel was loaded */
    return false;
}

void kernel_read_symbols(struct object *kernel)
{
    object_locate(kernel);
    bool has_vmlinux = read_vmlinux(kernel);
    kernel->verdict.cause = kernel->reference_symbol ? CAUSE_OTHER_KERNEL : CAUSE_HIDDEN_EARLIER;

    bool found = use_lists(kernel, LIST_GIVEN, LIST_KCORE);
    if (!found && has_vmlinux) {
        kernel->symbols.kernel = &kernel->symbols.functions;
        kernel->symbols.kernel_base = kernel->symbols.vmlinux_base;
    } else if (!found && kernel->reference_symbol) {
        use_lists(kernel, LIST_CACHED, LIST_LIVE);
    } else if (!found && is_from_this_boot(kernel->env)) {
        use_lists(kernel, LIST_LIVE, LIST_LIVE);
    }
    if (kernel->symbols.kernel)
        kernel->verdict.cause = CAUSE_NONE;
}

const struct elf_file *kernel_kcore(const struct symbol_env *env)
{
    struct kernel_symbols *symbols = env->kernel_symbols;
    pthread_mutex_lock(&symbols->lock);
    if (!symbols->tried_kcore && env->origin->is_directory) {
        char *path = mem_printf("%s/kcore_dir/kcore", env->origin->directory);
        enum cause unused;
        symbols->kcore = elf_file_open(path, &unused);
        free(path);
    }
    symbols->tried_kcore = true;
    pthread_mutex_unlock(&symbols->lock);
    return symbols->kcore;
}

/*
 * Modules load at new addresses in each boot, so a list is used only if it has the module at the
 * recorded address.
 */
static bool take_from_list(struct object *module, const char *name, const struct kallsyms *list)
{
    u64 lowest = UINT64_MAX;
    vec_foreach (entry, &list->modules) {
        if (entry->symbol.name && text_equal(entry->module, name))
            lowest = MIN(lowest, entry->symbol.start);
    }
    if (lowest - module->bias >= MODULE_ALIGNMENT)
        return false;
    vec_foreach (entry, &list->modules) {
        if (text_equal(entry->module, name))
            symtab_add(&module->symbols.functions, entry->symbol);
    }
    module->symbols.kernel_base = module->bias;
    return true;
}

static bool take_from_lists(struct object *module)
{
    struct object *kernel = module->env->kernel;
    char *name = module_short_name(module->path);
    bool found = false;
    pthread_mutex_lock(&kernel->lock);
    for (enum list_source source = 0; !found && source < LIST_SOURCES; source++) {
        u64 base;
        const struct kallsyms *list = usable_list(module, kernel, source, &base);
        found = list && base == kernel->bias && take_from_list(module, name, list);
        if (list && !found)
            vec_last(&module->verdict.attempts)->outcome =
                "the module is not listed, or is at another address";
    }
    pthread_mutex_unlock(&kernel->lock);
    free(name);
    return found;
}

/*
 * kallsyms covers all of a module's code and a .ko file only its .text, but a file that matches by
 * build ID is more certain to be right.
 */
void module_read_symbols(struct object *module)
{
    bool verifiable = module->verdict.build_id.size;
    const struct symbol_env *env = module->env;
    bool list_first = !verifiable || env->options->kallsyms || env->origin->is_directory;
    bool found = list_first && take_from_lists(module);
    if (!found) {
        enum cause list_cause = module->verdict.cause;
        object_locate(module);
        if (list_cause && module->verdict.cause == CAUSE_NOT_FOUND)
            module->verdict.cause =
                list_cause; /* a usable list would have made the file unnecessary */
        if (module->files.symbols)
            elf_add_symbols(module->files.symbols, SHT_SYMTAB, &module->symbols.functions);
        found = module->symbols.functions.symbols.count || (!list_first && take_from_lists(module));
    }
    symtab_finish(&module->symbols.functions);
    if (found) {
        module->symbols.kernel = &module->symbols.functions;
        module->verdict.cause = CAUSE_NONE;
    } else if (!module->verdict.cause) {
        module->verdict.cause = CAUSE_STRIPPED;
    }
    module->files.dwarf = NULL; /* a module's DWARF would have to be relocated first */
}
