#include "symbolize/object.h"

#include "base/text.h"
#include "symbolize/cache.h"

#define DELETED_MARK " (deleted)"

void object_forget_inline_runs(struct object *object)
{
    if (object->inline_runs)
        object->destroy_inline_runs(object->inline_runs);
    object->inline_runs = NULL;
}

void object_await_preload(struct object *object)
{
    pthread_mutex_lock(&object->preload_lock);
    pthread_mutex_unlock(&object->preload_lock);
}

void object_drop_files(struct object *object)
{
    struct symbol_cache *cache = object->env->options->cache;
    object_await_preload(object);
    object_forget_inline_runs(object);
    if (object->unwind.destroy_cfi)
        object->unwind.destroy_cfi(object->unwind.cfi);
    vec_foreach (file, &object->files.all)
        cache_return_elf(cache, *file);
    cache_return_elf(cache, object->files.shared_dwarf);
    vec_deinit(&object->files.all);
    vec_deinit(&object->unwind.fdes);
    if (object->kind == OBJECT_MODULE)
        symtab_deinit(&object->symbols.functions);

    object->files = (struct object_files){0};
    object->symbols.functions = object->symbols.stubs = (struct symtab){0};
    object->unwind.cfi = NULL;
    object->unwind.destroy_cfi = NULL;
    object->has_read_symbols = false;
    object->has_fdes = false;
    object->has_cfi = false;
}

void object_destroy(struct object *object)
{
    object_drop_files(object);
    vec_deinit(&object->verdict.attempts);
    vec_deinit(&object->samples);
    vec_deinit(&object->unwind.frame_states);
    arena_deinit(&object->arena);
    pthread_mutex_destroy(&object->lock);
    pthread_mutex_destroy(&object->preload_lock);
    free(object);
}

bool object_was_deleted(const struct object *object)
{
    return text_ends(object->path, DELETED_MARK);
}

char *object_undeleted_path(const struct object *object)
{
    size_t size = strlen(object->path) - (object_was_deleted(object) ? strlen(DELETED_MARK) : 0);
    return mem_printf("%.*s", (int)size, object->path);
}

void object_note_attempt(struct object *object, const char *path, const char *outcome)
{
    vec_push(&object->verdict.attempts,
             {.path = arena_strdup(&object->arena, path), .outcome = outcome});
}

void object_add_warning(struct object *object, const char *format, ...)
{
    if (object->warning)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *text = mem_vprintf(format, arguments);
    va_end(arguments);
    object->warning = arena_strdup(&object->arena, text);
    free(text);
}

void object_warn_cannot_map(struct object *object, const char *path)
{
    object_add_warning(object,
                       "%s could not be mapped into memory, so its debug information is not used; "
                       "raise the limit with `ulimit -v`",
                       path);
}

/*
 * Two segments can share a page of the file, so the segment is chosen by the offset itself and not
 * by the start of its mapping.
 */
static bool vaddr_from_segments(const struct elf_file *code, u64 file_offset, u64 *elf_vaddr)
{
    vec_foreach (segment, &code->segments) {
        if (file_offset - segment->file_offset < segment->file_size) {
            *elf_vaddr = file_offset - segment->file_offset + segment->elf_vaddr;
            return true;
        }
    }
    return false;
}

/*
 * A separate debug file has no valid file offsets. If it has only one executable segment, the
 * recorded mapping must be that segment's pages, which gives the correspondence.
 */
static bool vaddr_from_mapping(const struct object *object, const struct elf_file *debug,
                               u64 file_offset, u64 *elf_vaddr)
{
    const struct elf_segment *code = NULL;
    vec_foreach (segment, &debug->segments) {
        if (segment->executable && code)
            return false;
        if (segment->executable)
            code = segment;
    }
    for (u64 page = SMALLEST_PAGE; code && page <= LARGEST_PAGE; page *= 4) {
        u64 start = round_down(code->elf_vaddr, page);
        u64 size = round_up(code->elf_vaddr + code->memory_size, page) - start;
        bool is_first_segment = code == debug->segments.items && !object->first_offset;
        if (is_first_segment || size == object->end_offset - object->first_offset) {
            *elf_vaddr = file_offset - object->first_offset + start;
            return true;
        }
    }
    return false;
}

bool object_elf_vaddr(const struct object *object, u64 file_offset, u64 *elf_vaddr)
{
    const struct object_files *files = &object->files;
    if (files->code)
        return vaddr_from_segments(files->code, file_offset, elf_vaddr);
    return files->all.count &&
           vaddr_from_mapping(object, files->all.items[0], file_offset, elf_vaddr);
}

bool object_dwarf_address(const struct object *object, u64 offset, u64 *elf_vaddr)
{
    *elf_vaddr = object->symbols.vmlinux_base + offset;
    return object->kind == OBJECT_KERNEL || object_elf_vaddr(object, offset, elf_vaddr);
}
