#include "symbolize/dwarf/units.h"

#include "base/io/file.h"
#include "symbolize/locate/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

struct unit_range {
    u64 start, end;
    u32 unit;
};

struct open_dwarf {
    struct dwarf_file main, shared;
    enum dwarf_purpose purpose;
    u32 shared_serial; /* of the file that `shared` was opened from */

    bool is_indexed, has_corrupt_unit;
    VEC(struct dwarf_unit) units;
    VEC(struct unit_range) ranges; /* in order of unit */
};

static void destroy_open_dwarf(void *data)
{
    struct open_dwarf *open = data;
    dwarf_file_close(&open->main);
    dwarf_file_close(&open->shared);
    vec_deinit(&open->units);
    vec_deinit(&open->ranges);
    free(open);
}

/* Unlike die_string(), this never makes libdw open a skeleton's .dwo, which may be a FIFO. */
static const char *own_string(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static void note_corrupt(struct dwarf_units *units, const char *path)
{
    object_add_warning(units->object,
                       "the debug information in %s is corrupt, so inlined frames and source lines "
                       "are missing; install or build it again",
                       path);
}

/* Makes sure that the memo has the file open for at least this purpose. NULL if it is corrupt. */
static struct open_dwarf *open_main(struct elf_memo *memo, const struct elf_file *file,
                                    enum dwarf_purpose purpose)
{
    struct open_dwarf *open = memo->data;
    if (open && open->purpose >= purpose)
        return open;
    elf_memo_clear(memo);
    open = NEW(struct open_dwarf);
    open->purpose = purpose;
    *memo = (struct elf_memo){.data = open, .destroy = destroy_open_dwarf};
    return dwarf_file_open(&open->main, file, purpose) ? open : NULL;
}

/*
 * Left to itself, libdw would open whatever the link names, and not check its build id. Each object
 * looks for that file anew, and what was read with the help of another is not used.
 */
static struct open_dwarf *open_with_shared(struct object *object, struct elf_memo *memo,
                                           enum dwarf_purpose purpose)
{
    struct open_dwarf *open = open_main(memo, object->files.dwarf, purpose);
    const char *name;
    const void *id_bytes;
    ssize_t id_size = open ? dwelf_dwarf_gnu_debugaltlink(open->main.dwarf, &name, &id_bytes) : -1;
    if (id_size <= 0)
        return id_size == 0 ? open : NULL;

    struct build_id id = build_id_from((struct span){id_bytes, id_size});
    const struct elf_file *shared = locate_shared_dwarf(object, name, &id);
    if (shared && open->shared.dwarf) {
        if (open->shared_serial == shared->serial)
            return open;
        elf_memo_clear(memo);
        return open_with_shared(object, memo, purpose);
    }
    if (!shared || !dwarf_file_open(&open->shared, shared, open->purpose)) {
        if (shared && open->shared.cannot_map)
            object_warn_cannot_map(object, shared->path);
        object_add_warning(object,
                           "part of its debug information is in %s, which is missing or corrupt, "
                           "so inlined frames and source lines are missing; give the directory of "
                           "that file with --search DIR",
                           name);
        return NULL;
    }
    open->shared_serial = shared->serial;
    dwarf_setalt(open->main.dwarf, open->shared.dwarf);
    return open;
}

static void index_units(struct open_dwarf *open)
{
    struct dwarf_unit unit = {0};
    int end;
    while (!(end = dwarf_get_units(open->main.dwarf, unit.handle, &unit.handle, NULL, NULL,
                                   &unit.skeleton, NULL))) {
        Dwarf_Addr base, start, stop;
        unit.discarded.end = 0;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit.skeleton, at, &base, &start, &stop)) > 0;) {
            vec_push(&open->ranges, {start, stop, open->units.count});
            if (start < LOWEST_CODE_ADDRESS)
                unit.discarded.end = MAX(unit.discarded.end, stop);
        }
        vec_push(&open->units, unit);
    }
    open->is_indexed = true;
    open->has_corrupt_unit = end < 0;
}

static void preload_file(struct elf_file *file, enum dwarf_purpose purpose)
{
    struct elf_memo *memo = elf_file_memo(file, MEMO_DWARF, NULL);
    struct open_dwarf *open = open_main(memo, file, purpose);
    if (!open) {
        elf_memo_clear(memo); /* its first user will find out, and warn */
        return;
    }
    const char *name;
    const void *id;
    if (!open->is_indexed && dwelf_dwarf_gnu_debugaltlink(open->main.dwarf, &name, &id) == 0)
        index_units(open);
    memo->bytes = MAX(memo->bytes, file->bytes.size + open->main.inflated_size);
}

void dwarf_units_preload(struct object *object)
{
    pthread_mutex_lock(&object->lock);
    struct elf_file *file = object->is_past_preload ? NULL : object->files.dwarf;
    pthread_mutex_lock(&object->preload_lock);
    pthread_mutex_unlock(&object->lock);
    if (file && !file->image.bytes) /* an image has no ELF handle but the one that others use */
        preload_file(file, object->env->options->lines ? DWARF_FOR_LINES : DWARF_FOR_INLINES);
    pthread_mutex_unlock(&object->preload_lock);
}

void dwarf_units_init(struct dwarf_units *units, struct object *object, enum dwarf_purpose purpose)
{
    object->is_past_preload = true;
    object_await_preload(object);
    struct elf_memo *memo = elf_file_memo(object->files.dwarf, MEMO_DWARF, NULL);
    struct open_dwarf *open = open_with_shared(object, memo, purpose);
    *units = (struct dwarf_units){.object = object, .open = open};
    if (!open) {
        if (((struct open_dwarf *)memo->data)->main.cannot_map)
            object_warn_cannot_map(object, object->files.dwarf->path);
        elf_memo_clear(memo);
        note_corrupt(units, object->files.dwarf->path);
        return;
    }
    if (!open->is_indexed)
        index_units(open);
    /* libdw's own tables can grow to about the size of what they describe. */
    memo->bytes =
        object->files.dwarf->bytes.size + open->main.inflated_size + open->shared.inflated_size;
}

void dwarf_units_deinit(struct dwarf_units *units)
{
    if (!units->object->env->options->cache)
        elf_memo_clear(&units->object->files.dwarf->memos[MEMO_DWARF]);
}

bool dwarf_units_next(struct dwarf_units *units, range_test *is_wanted, void *context,
                      struct dwarf_unit *unit)
{
    const struct open_dwarf *open = units->open;
    while (open && units->next < open->ranges.count) {
        const struct unit_range *range = &open->ranges.items[units->next++];
        if (!is_wanted(context, range->start, range->end))
            continue;
        while (units->next < open->ranges.count &&
               open->ranges.items[units->next].unit == range->unit)
            units->next++;
        *unit = open->units.items[range->unit];
        unit->directory = own_string(&unit->skeleton, DW_AT_comp_dir);
        unit->discarded.symbols =
            units->object->files.symbols ? &units->object->symbols.functions : NULL;
        return true;
    }
    if (open && open->has_corrupt_unit)
        note_corrupt(units, units->object->files.dwarf->path);
    return false;
}

/* Frees the path. libdw opens files unchecked, and would hang on a FIFO or inflate a bomb. */
static bool is_safe_to_open(char *path)
{
    enum cause unused;
    bool exists = access(path, F_OK) == 0;
    struct elf_file *file = exists ? elf_file_open(path, &unused) : NULL;
    bool is_safe = !exists || file;
    elf_file_close(file);
    free(path);
    return is_safe;
}

static bool dwo_is_safe_to_open(const struct dwarf_units *units, const struct dwarf_unit *unit,
                                const char *name)
{
    char *real_path = realpath(units->object->files.dwarf->path, NULL);
    char *beside = path_directory(real_path ? real_path : ".");
    const char *directory = unit->directory ? unit->directory : ".";
    bool is_safe = is_safe_to_open(mem_printf("%s.dwp", real_path ? real_path : "")) &&
                   is_safe_to_open(mem_strdup(name)) &&
                   is_safe_to_open(mem_printf("%s/%s", beside, name)) &&
                   is_safe_to_open(mem_printf("%s/%s", directory, name)) &&
                   is_safe_to_open(mem_printf("%s/%s/%s", beside, directory, name));
    free(beside);
    free(real_path);
    return is_safe;
}

static void note_missing_dwo(struct object *object, const char *name)
{
    char *package = mem_printf("%s.dwp", object->path);
    if (access(package, F_OK) == 0)
        object_add_warning(object,
                           "libdw %s cannot read %s, so inlined frames are missing; keep the .dwo "
                           "files, or build perfconv with elfutils 0.191 or later",
                           dwfl_version(NULL), package);
    else
        object_add_warning(
            object,
            "its split debug information (%s, or a .dwp) was not found, so inlined frames are "
            "missing; put the .dwo files back where they were built, or beside the binary",
            name);
    free(package);
}

bool dwarf_units_open_tree(struct dwarf_units *units, struct dwarf_unit *unit, Dwarf_Die *root)
{
    const char *name = own_string(&unit->skeleton, DW_AT_dwo_name);
    if (!name)
        name = own_string(&unit->skeleton, DW_AT_GNU_dwo_name);
    if (!name) {
        *root = unit->skeleton;
        return true;
    }
    bool found = dwo_is_safe_to_open(units, unit, name) &&
                 dwarf_cu_info(unit->handle, NULL, NULL, NULL, root, NULL, NULL, NULL) == 0 &&
                 root->addr;
    if (!found)
        note_missing_dwo(units->object, name);
    return found;
}
