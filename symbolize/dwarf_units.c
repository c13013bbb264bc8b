#include "symbolize/dwarf_units.h"

#include "base/file.h"
#include "symbolize/locate.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

static void note_corrupt(struct dwarf_units *units, const char *path)
{
    object_add_caveat(units->object,
                      "the debug information in %s is corrupt, so inline frames and lines are "
                      "missing; install or build it again",
                      path);
}

/* Left to itself, libdw would open whatever the link names, and not check its build id. */
static bool open_shared(struct dwarf_units *units, enum dwarf_purpose purpose)
{
    const char *name;
    const void *id_bytes;
    ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(units->main.dwarf, &name, &id_bytes);
    if (id_size <= 0)
        return id_size == 0;

    struct build_id id = build_id_from((struct span){id_bytes, id_size});
    units->shared_source = locate_shared_dwarf(units->object, name, &id);
    if (!units->shared_source || !dwarf_file_open(&units->shared, units->shared_source, purpose)) {
        object_add_caveat(units->object,
                          "part of its debug information is in %s, which is missing or corrupt, so "
                          "inline frames and lines are missing; put that file under --search DIR",
                          name);
        return false;
    }
    dwarf_setalt(units->main.dwarf, units->shared.dwarf);
    return true;
}

void dwarf_units_init(struct dwarf_units *units, struct object *object, enum dwarf_purpose purpose)
{
    *units = (struct dwarf_units){.object = object};
    units->usable =
        dwarf_file_open(&units->main, object->files.dwarf, purpose) && open_shared(units, purpose);
    if (!units->usable)
        note_corrupt(units, object->files.dwarf->path);
}

void dwarf_units_deinit(struct dwarf_units *units)
{
    dwarf_file_close(&units->main);
    dwarf_file_close(&units->shared);
    elf_file_close(units->shared_source);
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

bool dwarf_units_next(struct dwarf_units *units, struct dwarf_unit *unit)
{
    if (!units->usable)
        return false;
    int end = dwarf_get_units(units->main.dwarf, units->last, &units->last, NULL, NULL,
                              &unit->skeleton, NULL);
    if (end < 0)
        note_corrupt(units, units->object->files.dwarf->path);
    if (end)
        return false;
    unit->handle = units->last;
    unit->directory = string_of(&unit->skeleton, DW_AT_comp_dir);
    return true;
}

/* Takes over the path. Opening a FIFO would hang, and libdw does not look first. */
static bool is_harmless(char *path)
{
    struct stat status;
    bool harmless = stat(path, &status) != 0 || S_ISREG(status.st_mode);
    free(path);
    return harmless;
}

static bool dwo_is_harmless(const struct dwarf_units *units, const struct dwarf_unit *unit,
                            const char *name)
{
    char *real_path = realpath(units->object->files.dwarf->path, NULL);
    char *beside = path_directory(real_path ? real_path : ".");
    const char *directory = unit->directory ? unit->directory : ".";
    bool harmless = is_harmless(mem_strdup(name)) &&
                    is_harmless(mem_printf("%s/%s", beside, name)) &&
                    is_harmless(mem_printf("%s/%s", directory, name)) &&
                    is_harmless(mem_printf("%s/%s/%s", beside, directory, name));
    free(beside);
    free(real_path);
    return harmless;
}

static void note_missing_dwo(struct object *object, const char *name)
{
    char *package = mem_printf("%s.dwp", object->path);
    if (access(package, F_OK) == 0)
        object_add_caveat(object,
                          "libdw %s cannot read %s, so inline frames are missing; keep the .dwo "
                          "files, or build perfconv with elfutils 0.191 or later",
                          dwfl_version(NULL), package);
    else
        object_add_caveat(
            object,
            "its split debug information (%s, or a .dwp) is missing, so inline frames "
            "are too; put the .dwo files back, or beside the binary",
            name);
    free(package);
}

bool dwarf_units_open_tree(struct dwarf_units *units, struct dwarf_unit *unit, Dwarf_Die *root)
{
    const char *name = string_of(&unit->skeleton, DW_AT_dwo_name);
    if (!name)
        name = string_of(&unit->skeleton, DW_AT_GNU_dwo_name);
    if (!name) {
        *root = unit->skeleton;
        return true;
    }
    bool found = dwo_is_harmless(units, unit, name) &&
                 dwarf_cu_info(unit->handle, NULL, NULL, NULL, root, NULL, NULL, NULL) == 0 &&
                 root->addr;
    if (!found)
        note_missing_dwo(units->object, name);
    return found;
}
