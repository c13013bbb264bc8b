#include "load/import/hpctoolkit_stacks.h"

#include "base/io/file.h"
#include "base/text.h"
#include "parser/hpctoolkit/names.h"

#include <unistd.h>

/* Deeper inlining goes on in a new location, or memory would grow with the square of the depth. */
#define FRAMES_PER_LOCATION 32

/* Where a scope is: in `frame`, inlined into `outer`, which `callers` called. */
struct scope_position {
    u32 callers;        /* a stack */
    u32 outer;          /* a node of `inline_stacks` */
    struct frame frame; /* its function is NO_ID outside any procedure */
    u64 address;        /* of a procedure without a name */
    u8 outer_count;
    bool is_unnamed, is_cut;
    bool keeps_line; /* it is in an inlined function that is left out, so the call's line stays */
};

struct source_file {
    const char *given;
    text_id path;
};

struct hpc_stacks {
    struct profile *profile;
    const struct load_options *options;
    const char *program;
    char *directory; /* absolute, or NULL */

    VEC(struct scope_position) positions; /* by scope */
    struct prefix_tree inline_stacks;     /* of frames */
    TABLE(struct source_file) files;
};

/* hpcprof copies the sources that it finds, and names the copies from the database's directory. */
static text_id find_file(struct hpc_stacks *self, const char *given)
{
    if (!self->directory || !(text_starts(given, "./src/") || text_starts(given, "src/")))
        return profile_intern(self->profile, given);
    char *copy = mem_printf("%s/%s", self->directory, strstr(given, "src/"));
    text_id path = profile_intern(self->profile, access(copy, F_OK) == 0 ? copy : given);
    free(copy);
    return path;
}

static text_id file_of(struct hpc_stacks *self, const char *given)
{
    if (!given || !hpc_is_source_file(given))
        return EMPTY_TEXT;
    struct source_file *file = table_entry(&self->files, &given);
    if (file->path == EMPTY_TEXT)
        file->path = find_file(self, given);
    return file->path;
}

static u32 object_of(struct hpc_stacks *self, const char *module)
{
    if (!module || !*module)
        return NO_ID;
    bool is_kernel = text_starts(module, "[vmlinux") || text_starts(module, "<vmlinux");
    return profile_add_object(self->profile,
                              (struct code_object){
                                  .key.path = profile_intern(self->profile, module),
                                  .placeholder = profile_object_placeholder(self->profile, module),
                                  .kind = is_kernel ? CODE_KERNEL : CODE_USER,
                                  .is_program = text_equal(path_base(module), self->program),
                              });
}

static const struct function *function_at(const struct hpc_stacks *self,
                                          const struct scope_position *position)
{
    return &self->profile->functions.items[position->frame.function];
}

static u32 add_function(struct hpc_stacks *self, const char *name, const char *linkage_name,
                        u32 object)
{
    struct profile *profile = self->profile;
    struct function function = {profile_intern(profile, name),
                                profile_intern(profile, linkage_name), object,
                                object == NO_ID ? CODE_USER : profile->objects.items[object].kind};
    return table_intern(&profile->functions, &function);
}

static u32 add_named_function(struct hpc_stacks *self, const char *given, u32 object)
{
    enum demangle_style style = self->options->symbols.names;
    size_t length = hpc_length_without_module(given, profile_object_path(self->profile, object));
    struct arena arena = {0};
    const char *whole = arena_copy(&arena, given, length), *name = demangle(whole, style, &arena);
    if (name == whole && style == NAMES_SHORT)
        name = arena_copy(&arena, whole, hpc_length_without_parameters(whole));
    u32 function = add_function(self, name, whole, object);
    arena_deinit(&arena);
    return function;
}

static u32 add_frame(struct hpc_stacks *self, struct frame frame)
{
    if (!self->options->plan.frames.lines || frame.file == EMPTY_TEXT)
        frame = (struct frame){.function = frame.function, .flags = frame.flags};
    return table_intern(&self->profile->frames, &frame);
}

static u32 stack_at(struct hpc_stacks *self, const struct scope_position *position)
{
    if (position->frame.function == NO_ID)
        return TREE_ROOT;
    u32 frames[FRAMES_PER_LOCATION];
    frames[position->outer_count] = add_frame(self, position->frame);
    for (u32 i = position->outer_count, node = position->outer; i > 0; i--) {
        frames[i - 1] = self->inline_stacks.nodes.items[node].value;
        node = self->inline_stacks.nodes.items[node].parent;
    }
    u32 object = function_at(self, position)->object;
    u64 address = load_plan_has_addresses(&self->options->plan) ? position->address : 0;
    struct location location = {
        .offset = address,
        .address = address,
        .object = object,
        .cause_object = position->is_unnamed ? object : NO_ID,
        .cause = position->is_unnamed ? CAUSE_AS_GIVEN : CAUSE_NONE,
        .is_cut = position->is_cut,
        .frame_count = position->outer_count + 1,
    };
    return prefix_tree_child(&self->profile->stacks, position->callers,
                             profile_add_location(self->profile, &location, frames));
}

static struct scope_position enter_procedure(struct hpc_stacks *self,
                                             const struct scope_position *caller,
                                             const struct hpc_scope *scope)
{
    struct profile *profile = self->profile;
    const char *name = scope->name ? scope->name : "";
    struct scope_position position = {.callers = stack_at(self, caller),
                                      .is_cut = hpc_is_partial_root(name)};
    position.is_unnamed = hpc_is_unnamed(name, &position.address) || position.is_cut;
    u32 object = position.is_cut ? NO_ID : object_of(self, scope->module);
    if (position.is_unnamed) {
        const char *placeholder =
            position.is_cut   ? TRUNCATED_NAME
            : object == NO_ID ? UNKNOWN_NAME
                              : profile_text(profile, profile->objects.items[object].placeholder);
        position.frame.function = add_function(self, placeholder, placeholder, object);
    } else {
        position.frame = (struct frame){add_named_function(self, name, object),
                                        file_of(self, scope->file), .first_line = scope->line};
    }
    return position;
}

static void move_to_line(struct hpc_stacks *self, struct scope_position *position,
                         const struct hpc_scope *scope)
{
    if (position->keeps_line || position->is_cut)
        return;
    position->frame.file = scope->file ? file_of(self, scope->file) : position->frame.file;
    position->frame.line = scope->line;
}

static void push_frame(struct hpc_stacks *self, struct scope_position *position, struct frame frame)
{
    if (position->is_cut || position->outer_count + 1 == FRAMES_PER_LOCATION) {
        *position = (struct scope_position){.callers = stack_at(self, position)};
    } else {
        position->outer = prefix_tree_child(&self->inline_stacks, position->outer,
                                            add_frame(self, position->frame));
        position->outer_count++;
    }
    position->frame = frame;
    position->frame.flags = FRAME_INLINED;
}

static void enter_inlined(struct hpc_stacks *self, struct scope_position *position,
                          const struct hpc_scope *scope)
{
    position->keeps_line = !self->options->symbols.inlines;
    if (position->keeps_line)
        return;
    u32 function = add_named_function(self, scope->name, function_at(self, position)->object);
    push_frame(self, position,
               (struct frame){function, file_of(self, scope->file), .first_line = scope->line});
}

/* A loop is known by its line. One without any cannot be told from others, and is no frame. */
static void enter_loop(struct hpc_stacks *self, struct scope_position *position,
                       const struct hpc_scope *scope)
{
    move_to_line(self, position, scope);
    text_id file = position->frame.file;
    if (!self->options->symbols.inlines || !scope->line || file == EMPTY_TEXT)
        return;
    char *name = mem_printf("loop at %s:%" PRIu32, path_base(profile_text(self->profile, file)),
                            scope->line);
    u32 function = add_function(self, name, name, function_at(self, position)->object);
    push_frame(
        self, position,
        (struct frame){
            .function = function, .file = file, .line = scope->line, .first_line = scope->line});
    free(name);
}

static struct scope_position enter_unknown(struct hpc_stacks *self,
                                           const struct scope_position *caller)
{
    return enter_procedure(self, caller, &(struct hpc_scope){.kind = HPC_PROCEDURE});
}

static struct scope_position position_of(struct hpc_stacks *self, const struct hpc_scope *scope)
{
    struct scope_position position = self->positions.items[scope->parent];
    if (scope->kind == HPC_PROCEDURE)
        return enter_procedure(self, &position, scope);
    if (position.frame.function == NO_ID)
        position = enter_unknown(self, &position);
    if (scope->kind == HPC_INLINED)
        enter_inlined(self, &position, scope);
    else if (scope->kind == HPC_LOOP)
        enter_loop(self, &position, scope);
    else
        move_to_line(self, &position, scope);
    return position;
}

struct hpc_stacks *hpc_stacks_create(struct profile *profile,
                                     const struct hpc_experiment *experiment, const char *directory,
                                     const struct load_options *options)
{
    struct hpc_stacks *self = NEW(struct hpc_stacks);
    *self = (struct hpc_stacks){.profile = profile,
                                .options = options,
                                .program = experiment->program,
                                .directory = directory ? realpath(directory, NULL) : NULL};
    prefix_tree_init(&self->inline_stacks);
    vec_push(&self->positions, {.frame.function = NO_ID});
    for (size_t i = HPC_ROOT + 1; i < experiment->scopes.count; i++)
        vec_push(&self->positions, position_of(self, &experiment->scopes.items[i]));
    return self;
}

void hpc_stacks_destroy(struct hpc_stacks *self)
{
    free(self->directory);
    vec_deinit(&self->positions);
    prefix_tree_deinit(&self->inline_stacks);
    table_deinit(&self->files);
    free(self);
}

u32 hpc_stack_of(struct hpc_stacks *self, u32 scope)
{
    return scope == HPC_ROOT ? hpc_stack_of_unread(self, scope)
                             : stack_at(self, &self->positions.items[scope]);
}

u32 hpc_stack_of_unread(struct hpc_stacks *self, u32 scope)
{
    struct scope_position unknown = enter_unknown(self, &self->positions.items[scope]);
    return stack_at(self, &unknown);
}
