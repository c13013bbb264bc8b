#include "symbolize/dwarf/file_table.h"

#include "symbolize/dwarf/dwarf_file.h"

#include <dwarf.h>

#define MD5_SIZE 16

struct listed_file {
    const char *name; /* NULL if libdw is to be asked */
    u64 directory;
    const char *path; /* the two joined, once that is needed */
};

void file_table_start(struct file_table *self, Dwarf_Die *unit)
{
    self->unit = unit;
    self->is_read = false;
    self->directories.count = self->files.count = 0;
}

void file_table_deinit(struct file_table *self)
{
    vec_deinit(&self->directories);
    vec_deinit(&self->files);
    arena_deinit(&self->paths);
}

/* Before DWARF 5, each list ends with an empty name, and leaves out its entry 0. */
static void read_old_lists(struct file_table *self, struct cursor *lists)
{
    Dwarf_Attribute attribute;
    vec_push(&self->directories,
             dwarf_formstring(dwarf_attr(self->unit, DW_AT_comp_dir, &attribute)));
    for (const char *name; *(name = cursor_string(lists));)
        vec_push(&self->directories, name);
    vec_push(&self->files, {0});
    for (const char *name; *(name = cursor_string(lists));) {
        vec_push(&self->files, {.name = name, .directory = read_leb128(lists, false)});
        read_leb128(lists, false); /* its date */
        read_leb128(lists, false); /* its size */
    }
}

static const char *read_path(const struct file_table *self, struct line_header *header, u64 form)
{
    struct cursor *lists = &header->lists;
    if (form == DW_FORM_string)
        return cursor_string(lists);
    struct cursor strings = form == DW_FORM_line_strp ? self->line_strings : self->strings;
    cursor_skip(&strings, header->is_64_bit ? cursor_u64(lists) : cursor_u32(lists));
    const char *path = cursor_string(&strings);
    if (strings.overrun || (form != DW_FORM_line_strp && form != DW_FORM_strp))
        cursor_fail(lists);
    return path;
}

/* `format` has a content type and a form for each field. An unusual one fails the lists' cursor. */
static struct listed_file read_entry(const struct file_table *self, struct line_header *header,
                                     struct cursor format)
{
    struct listed_file entry = {0};
    while (format.left) {
        u64 content = read_leb128(&format, false), form = read_leb128(&format, false);
        if (content == DW_LNCT_path)
            entry.name = read_path(self, header, form);
        else if (content == DW_LNCT_directory_index && form == DW_FORM_udata)
            entry.directory = read_leb128(&header->lists, false);
        else if (content == DW_LNCT_MD5 && form == DW_FORM_data16)
            cursor_skip(&header->lists, MD5_SIZE);
        else
            cursor_fail(&header->lists);
    }
    if (!entry.name)
        cursor_fail(&header->lists);
    return entry;
}

static struct cursor read_format(struct cursor *lists)
{
    u8 fields = cursor_u8(lists);
    struct cursor format = *lists;
    for (int i = 0; i < 2 * fields; i++)
        read_leb128(lists, false);
    format.left -= lists->left;
    return format;
}

static void read_lists(struct file_table *self, struct line_header *header)
{
    struct cursor *lists = &header->lists, format = read_format(lists);
    for (u64 left = read_leb128(lists, false); left && !lists->overrun; left--)
        vec_push(&self->directories, read_entry(self, header, format).name);
    format = read_format(lists);
    for (u64 left = read_leb128(lists, false); left && !lists->overrun; left--)
        vec_push(&self->files, read_entry(self, header, format));
}

/* Leaves the table empty unless the whole header is understood. */
static void read_table(struct file_table *self)
{
    self->is_read = true;
    Dwarf *dwarf = dwarf_cu_getdwarf(self->unit->cu);
    if (self->dwarf != dwarf) {
        self->dwarf = dwarf;
        self->line_section = dwarf_section_cursor(dwarf, "line");
        self->strings = dwarf_section_cursor(dwarf, "str");
        self->line_strings = dwarf_section_cursor(dwarf, "line_str");
    }
    struct line_header header;
    if (!line_header_read(&header, self->line_section, self->unit))
        return;
    if (header.version < 5)
        read_old_lists(self, &header.lists);
    else
        read_lists(self, &header);
    if (header.lists.overrun)
        self->files.count = 0;
}

static const char *ask_libdw(Dwarf_Die *unit, u64 index)
{
    Dwarf_Files *files;
    return dwarf_getsrcfiles(unit, &files, NULL) ? NULL : dwarf_filesrc(files, index, NULL, NULL);
}

const char *file_table_path(struct file_table *self, u64 index)
{
    if (!self->is_read)
        read_table(self);
    struct listed_file *file = index < self->files.count ? &self->files.items[index] : NULL;
    if (!file || !file->name || file->directory >= self->directories.count)
        return ask_libdw(self->unit, index);
    if (!file->path) {
        const char *directory = self->directories.items[file->directory];
        file->path = file->name[0] == '/' || !directory
                         ? file->name
                         : arena_printf(&self->paths, "%s/%s", directory, file->name);
    }
    return file->path;
}
