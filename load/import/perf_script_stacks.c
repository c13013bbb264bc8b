#include "load/import/perf_script_stacks.h"

#include "base/io/file.h"
#include "base/text.h"
#include "parser/hpctoolkit/names.h"
#include "symbolize/kernel/module_name.h"

void script_stacks_init(struct script_stacks *self, struct profile *profile,
                        const struct perf_script *script, const struct load_options *options)
{
    *self = (struct script_stacks){.profile = profile,
                                   .script = script,
                                   .options = options,
                                   .stacks = NEW_ARRAY(u32, script->stacks.entries.count),
                                   .lone_locations = NEW_ARRAY(u32, script->frames.count)};
}

void script_stacks_deinit(struct script_stacks *self)
{
    free(self->stacks);
    free(self->lone_locations);
    interner_deinit(&self->groups);
    vec_deinit(&self->group_locations);
    vec_deinit(&self->frames);
}

/* perf shows the file that named generated code in place of the memory that held it. */
static bool names_generated_code(const char *path)
{
    const char *base = path_base(path);
    return (text_starts(base, "perf-") && text_ends(base, ".map")) ||
           (text_starts(base, "jitted-") && text_ends(base, ".so")) || text_starts(path, "[JIT]");
}

static bool is_module_file(const char *path)
{
    const char *extension = strstr(path_base(path), ".ko");
    return extension && (!extension[strlen(".ko")] || extension[strlen(".ko")] == '.');
}

static enum code_kind kind_of_object(const char *path)
{
    static const char *const user_areas[] = {"[vdso",     "[vsyscall]", "[vectors]", "[sigpage]",
                                             "[uprobes]", "[stack",     "[heap]",    "[anon"};
    if (names_generated_code(path) || text_starts(path, "//anon"))
        return CODE_JIT;
    for (size_t i = 0; i < ARRAY_SIZE(user_areas); i++) {
        if (text_starts(path, user_areas[i]))
            return CODE_USER;
    }
    bool is_kernel = path[0] == '[' || text_starts(path, "bpf_") || is_module_file(path) ||
                     text_starts(path_base(path), "vmlinux");
    return is_kernel ? CODE_KERNEL : CODE_USER;
}

/* The text does not say which object is the program, so we take any file that is no library. */
static bool is_program(const char *path)
{
    return path[0] != '[' && kind_of_object(path) == CODE_USER && !strstr(path_base(path), ".so");
}

static u32 add_object(struct profile *profile, const char *path)
{
    if (!*path)
        return NO_ID;
    char *module = is_module_file(path) ? module_short_name(path) : NULL;
    const char *shown = module ? module : names_generated_code(path) ? "//anon" : path;
    u32 id = profile_add_object(
        profile, (struct code_object){.key = {profile_intern(profile, path), EMPTY_TEXT},
                                      .placeholder = profile_object_placeholder(profile, shown),
                                      .kind = kind_of_object(path),
                                      .is_program = is_program(path)});
    free(module);
    return id;
}

/* perf prints a mangled name with --no-demangle, and its older versions print parameter lists. */
static const char *shown_name(const char *symbol, enum code_kind kind, enum demangle_style style,
                              struct arena *arena)
{
    const char *name = demangle(symbol, style, arena);
    if (name != symbol || style != NAMES_SHORT || kind == CODE_JIT)
        return name;
    return arena_copy(arena, symbol, hpc_length_without_parameters(symbol));
}

static u32 add_frame(struct script_stacks *self, const struct script_frame *from,
                     struct function function, bool is_inlined)
{
    struct profile *profile = self->profile;
    const struct interner *names = &self->script->names;
    const char *symbol = interned(names, from->symbol);
    struct arena arena = {0};
    if (*symbol) {
        function.linkage_name = profile_intern(profile, symbol);
        function.name = profile_intern(
            profile, shown_name(symbol, function.kind, self->options->symbols.names, &arena));
    } else {
        function.name = function.linkage_name =
            function.object == NO_ID ? profile_intern(profile, UNKNOWN_NAME)
                                     : profile->objects.items[function.object].placeholder;
    }
    arena_deinit(&arena);

    struct frame frame = {.flags = is_inlined ? FRAME_INLINED : 0};
    if (self->options->plan.frames.lines) {
        frame.file = profile_intern(profile, interned(names, from->file));
        frame.line = from->line;
    }
    return profile_add_frame(profile, function, frame);
}

/* The entries are the inlined frames from the innermost out, and then the real function. */
static u32 add_location(struct script_stacks *self, const u32 *entries, size_t count)
{
    struct profile *profile = self->profile;
    const struct script_frame *frames = self->script->frames.items;
    const struct script_frame *real = &frames[entries[count - 1] / 2];
    struct location location = {
        .object = add_object(profile, interned(&self->script->names, real->object)),
        .cause_object = NO_ID};
    if (load_plan_has_addresses(&self->options->plan))
        location.offset = location.address = real->address;
    if (real->symbol == SCRIPT_NO_NAME) {
        location.cause = CAUSE_AS_GIVEN;
        location.cause_object = location.object;
    }

    struct function function = {.object = location.object,
                                .kind = real->has_kernel_address ? CODE_KERNEL : CODE_USER};
    if (location.object != NO_ID)
        function.kind = profile->objects.items[location.object].kind;
    location.frame_count = self->options->symbols.inlines ? count : 1;
    self->frames.count = 0;
    for (size_t i = 0; i < location.frame_count; i++)
        vec_push(&self->frames,
                 add_frame(self, &frames[entries[count - 1 - i] / 2], function, i > 0));
    return profile_add_location(profile, &location, self->frames.items);
}

static u32 find_location(struct script_stacks *self, const u32 *entries, size_t count)
{
    if (count == 1) {
        u32 *known = &self->lone_locations[*entries / 2];
        if (!*known)
            *known = add_location(self, entries, 1) + 1;
        return *known - 1;
    }
    u32 group = intern_bytes(&self->groups, entries, count * sizeof *entries);
    if (group == self->group_locations.count)
        vec_push(&self->group_locations, add_location(self, entries, count));
    return self->group_locations.items[group];
}

/* For a sample that has no frame, and so no address for --addrs to show. */
static u32 add_missing_location(struct profile *profile)
{
    text_id name = profile_intern(profile, UNKNOWN_NAME);
    u32 frame = profile_add_frame(profile, (struct function){name, name, NO_ID, CODE_USER},
                                  (struct frame){.flags = FRAME_FROM_TEXT});
    struct location location = {
        .object = NO_ID, .cause_object = NO_ID, .cause = CAUSE_AS_GIVEN, .frame_count = 1};
    return profile_add_location(profile, &location, &frame);
}

u32 script_stacks_load(struct script_stacks *self, u32 id)
{
    if (self->stacks[id] != TREE_ROOT)
        return self->stacks[id];
    struct profile *profile = self->profile;
    struct span bytes = self->script->stacks.entries.items[id];
    const u32 *entries = (const void *)bytes.bytes;
    u32 stack = TREE_ROOT;
    for (size_t end = bytes.size / sizeof *entries, first; end; end = first) {
        for (first = end - 1; first && (entries[first - 1] & SCRIPT_INLINED_INTO_NEXT);)
            first--;
        stack = prefix_tree_child(&profile->stacks, stack,
                                  find_location(self, &entries[first], end - first));
    }
    if (stack == TREE_ROOT)
        stack = prefix_tree_child(&profile->stacks, stack, add_missing_location(profile));
    return self->stacks[id] = stack;
}
