#include "cli/commands/pgo_binary.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/elf/elf_file.h"

static struct error *cannot_map(const char *path)
{
    return error_create(ERROR_INPUT, path,
                        "the file could not be mapped into memory; raise the limit with `ulimit "
                        "-v`, or if there is none, copy the file to a local disk");
}

/* Sets `*file` to the file that an object's names came from, or NULL. The caller closes it. */
static struct error *open_object(const struct profile *profile, u32 object, struct elf_file **file)
{
    *file = NULL;
    vec_foreach (input, &profile->inputs) {
        vec_foreach (report, &input->reports) {
            if (report->object != object || !report->symbols_from)
                continue;
            enum cause why_not;
            *file = elf_file_open(report->symbols_from, &why_not);
            return why_not == CAUSE_CANNOT_MAP ? cannot_map(report->symbols_from) : NULL;
        }
    }
    return NULL;
}

static void note_file(struct chosen_binary *chosen, const struct elf_file *file)
{
    vec_foreach (segment, &file->segments) {
        if (segment->executable && !chosen->has_file) {
            chosen->binary.code_vaddr = segment->elf_vaddr;
            chosen->has_file = true;
        }
    }
}

/* A binary without a build ID is known by its bytes, or by its name if the input has no files. */
static bool is_same_binary(const struct profile *profile, u32 object, const struct elf_file *named,
                           const struct elf_file *used)
{
    const char *id = profile_text(profile, profile->objects.items[object].key.build_id);
    if (used && (used->build_id.size || named->build_id.size))
        return build_id_equal(&used->build_id, &named->build_id);
    if (used)
        return used->bytes.size == named->bytes.size &&
               memcmp(used->bytes.bytes, named->bytes.bytes, used->bytes.size) == 0;
    if (*id && named->build_id.size)
        return text_starts(id, build_id_text(&named->build_id).hex);
    return !profile->inputs.items[profile->objects.items[object].first_input]
                .format->is_recording &&
           text_equal(path_base(profile_object_path(profile, object)), path_base(named->path));
}

static struct error *explain_absence(const struct profile *profile, const char *path)
{
    for (u32 i = 0; i < profile->objects.count; i++) {
        if (text_equal(path_base(profile_object_path(profile, i)), path_base(path)))
            return error_create(ERROR_INPUT, path,
                                "this is not the build of %s that was recorded in %s; give "
                                "--binary the file that ran, or record this build",
                                profile_object_path(profile, i), profile_inputs_name(profile));
    }
    return error_create(
        ERROR_INPUT, path,
        "this binary has no samples in %s; `perfconv stats --by object` lists the binaries that do",
        profile_inputs_name(profile));
}

static struct error *choose_by_file(struct chosen_binary *chosen, const struct profile *profile,
                                    const char *path)
{
    elf_version(EV_CURRENT); /* no symbolizer has done this if the inputs came with their names */
    enum cause why_not;
    struct elf_file *named = elf_file_open(path, &why_not);
    if (why_not == CAUSE_CANNOT_MAP)
        return cannot_map(path);
    if (!named)
        return error_create(ERROR_INPUT, path,
                            "it is not an ELF file; give --binary the program or library that ran");
    bool is_found = false;
    struct error *error = NULL;
    for (u32 i = 0; !error && i < profile->objects.count; i++) {
        struct elf_file *used = NULL;
        if (profile->objects.items[i].kind == CODE_USER)
            error = open_object(profile, i, &used);
        chosen->binary.objects[i] = is_same_binary(profile, i, named, used);
        is_found |= chosen->binary.objects[i];
        if (used && chosen->binary.objects[i])
            note_file(chosen, named);
        if (used)
            elf_file_close(used);
    }
    elf_file_close(named);
    return error || is_found ? error : explain_absence(profile, path);
}

struct error *chosen_binary_init(struct chosen_binary *chosen, const struct profile *profile,
                                 const char *path, u32 main_object)
{
    *chosen = (struct chosen_binary){
        .binary.objects = NEW_ARRAY(bool, profile->objects.count),
        .name = path ? path : profile_object_path(profile, main_object),
    };
    if (path)
        return choose_by_file(chosen, profile, path);
    if (main_object == NO_ID || !profile->objects.items[main_object].is_program)
        return error_create(
            ERROR_INPUT, profile_inputs_name(profile),
            "no sample is in an executable; to optimize a library, name it with --binary FILE");
    chosen->binary.objects[main_object] = true;
    struct elf_file *file;
    struct error *error = open_object(profile, main_object, &file);
    if (file) {
        note_file(chosen, file);
        elf_file_close(file);
    }
    return error;
}

void chosen_binary_deinit(struct chosen_binary *chosen)
{
    free(chosen->binary.objects);
}
