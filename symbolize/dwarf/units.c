#include "symbolize/dwarf/units.h"

#include "base/io/file.h"
#include "base/io/file_stamp.h"
#include "symbolize/dwarf/aranges.h"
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

    bool is_indexed, has_corrupt_unit, has_split_unit;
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

static void add_ranges(struct open_dwarf *open, Dwarf_Die *unit, const arange_lists *lists)
{
    size_t known = open->ranges.count;
    u32 listed = table_find(lists, &(u64){dwarf_dieoffset(unit) - dwarf_cuoffset(unit)});
    struct arange_list list = listed == NO_ID ? (struct arange_list){0} : lists->items[listed];
    for (u64 start, end; aranges_next(&list, &start, &end);)
        vec_push(&open->ranges, {start, end, open->units.count});
    if (open->ranges.count > known)
        return;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
        vec_push(&open->ranges, {start, end, open->units.count});
}

static void index_units(struct open_dwarf *open)
{
    arange_lists lists = aranges_read(dwarf_section_cursor(open->main.dwarf, "aranges"));
    struct dwarf_unit unit = {0};
    u8 type;
    int end;
    while (!(end = dwarf_get_units(open->main.dwarf, unit.handle, &unit.handle, NULL, &type,
                                   &unit.skeleton, NULL))) {
        unit.number = open->units.count;
        unit.offset = dwarf_dieoffset(&unit.skeleton);
        open->has_split_unit |= type == DW_UT_skeleton;
        add_ranges(open, &unit.skeleton, &lists);
        vec_push(&open->units, unit);
    }
    table_deinit(&lists);
    open->is_indexed = true;
    open->has_corrupt_unit = end < 0;
}

static void preload_file(struct elf_file *file, const struct symbol_options *options)
{
    if (file->image.bytes) /* an image has no ELF handle but the one that others use */
        return;
    enum dwarf_purpose purpose = options->lines ? DWARF_FOR_LINES : DWARF_FOR_INLINES;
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

void dwarf_guess_init(struct dwarf_guess *guess)
{
    *guess = (struct dwarf_guess){0};
    pthread_mutex_init(&guess->lock, NULL);
}

void dwarf_guess_deinit(struct dwarf_guess *guess)
{
    elf_file_close(guess->file);
    pthread_mutex_destroy(&guess->lock);
}

void dwarf_guess_open(struct dwarf_guess *guess, struct elf_file *file,
                      const struct symbol_options *options)
{
    pthread_mutex_lock(&guess->lock);
    guess->file = file;
    if (!guess->is_too_late)
        preload_file(file, options);
    pthread_mutex_unlock(&guess->lock);
}

/* perf's cache has a hard link to a debug file if it can, and otherwise a copy. */
static bool have_same_bytes(const struct elf_file *a, const struct elf_file *b)
{
    struct file_stamp one = file_stamp_of(&a->status), other = file_stamp_of(&b->status);
    return file_stamp_equal(&one, &other) ||
           (a->bytes.size == b->bytes.size &&
            memcmp(a->bytes.bytes, b->bytes.bytes, a->bytes.size) == 0);
}

static void take_guess(struct elf_file *file, struct dwarf_guess *guess)
{
    if (!guess)
        return;
    struct elf_memo *memo = &file->memos[MEMO_DWARF];
    pthread_mutex_lock(&guess->lock);
    guess->is_too_late = true;
    if (guess->file && guess->file->memos[MEMO_DWARF].data && !memo->data &&
        have_same_bytes(guess->file, file)) {
        *memo = guess->file->memos[MEMO_DWARF];
        guess->file->memos[MEMO_DWARF] = (struct elf_memo){0};
    }
    pthread_mutex_unlock(&guess->lock);
}

void dwarf_units_preload(struct object *object)
{
    pthread_mutex_lock(&object->lock);
    struct elf_file *file = object->is_past_preload ? NULL : object->files.dwarf;
    pthread_mutex_lock(&object->preload_lock);
    pthread_mutex_unlock(&object->lock);
    if (file) {
        take_guess(file, object->dwarf_guess);
        preload_file(file, object->env->options);
    }
    pthread_mutex_unlock(&object->preload_lock);
}

void dwarf_units_init(struct dwarf_units *units, struct object *object, enum dwarf_purpose purpose)
{
    object->is_past_preload = true;
    object_await_preload(object);
    take_guess(object->files.dwarf, object->dwarf_guess);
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

static Dwarf *open_again(const struct dwarf_file *file)
{
    return file->dwarf ? dwarf_begin_elf(dwarf_getelf(file->dwarf), DWARF_C_READ, NULL) : NULL;
}

bool dwarf_units_init_copy(struct dwarf_units *copy, const struct dwarf_units *units)
{
    struct open_dwarf *open = units->open;
    if (!open || open->has_split_unit || open->has_corrupt_unit)
        return false;
    *copy = (struct dwarf_units){.object = units->object,
                                 .open = open,
                                 .own_main = open_again(&open->main),
                                 .own_shared = open_again(&open->shared)};
    if (!copy->own_main || (open->shared.dwarf && !copy->own_shared)) {
        dwarf_end(copy->own_main);
        dwarf_end(copy->own_shared);
        return false;
    }
    if (copy->own_shared)
        dwarf_setalt(copy->own_main, copy->own_shared);
    return true;
}

void dwarf_units_deinit(struct dwarf_units *units)
{
    dwarf_end(units->own_main);
    dwarf_end(units->own_shared);
    if (!units->own_main && !units->object->env->options->cache)
        elf_memo_clear(&units->object->files.dwarf->memos[MEMO_DWARF]);
}

static u64 end_of_discarded_code(Dwarf_Die *unit)
{
    Dwarf_Addr base, start, end, furthest = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
        if (start < LOWEST_CODE_ADDRESS)
            furthest = MAX(furthest, end);
    }
    return furthest;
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
        if (units->own_main && !dwarf_offdie(units->own_main, unit->offset, &unit->skeleton))
            continue;
        unit->handle = unit->skeleton.cu;
        unit->directory = own_string(&unit->skeleton, DW_AT_comp_dir);
        unit->discarded.end = end_of_discarded_code(&unit->skeleton);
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
