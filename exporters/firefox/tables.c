#include "exporters/firefox/tables.h"

#include "base/io/file.h"

#define RESOURCE_LIBRARY "1"

struct firefox_frame {
    u32 id; /* the profile's */
    u32 func, line, inline_depth;
    u32 category, subcategory;
};

/* A stack can be needed beneath several roots. Only the latest is remembered. */
struct known_stack {
    u32 node; /* TREE_ROOT if it is not known */
    u32 root;
};

static struct index_map index_map_for(size_t id_count)
{
    return (struct index_map){.index_plus_one = NEW_ARRAY(u32, id_count)};
}

static void index_map_deinit(struct index_map *map)
{
    free(map->index_plus_one);
    vec_deinit(&map->ids);
}

static u32 index_of(struct index_map *map, u32 id)
{
    if (!map->index_plus_one[id]) {
        vec_push(&map->ids, id);
        map->index_plus_one[id] = map->ids.count;
    }
    return map->index_plus_one[id] - 1;
}

/*
 * The format gives a function one file, though macros and includes can spread its lines over
 * several. This finds the file of most of its frames, by Boyer and Moore's majority vote.
 */
static text_id *choose_files(const struct profile *profile)
{
    text_id *files = NEW_ARRAY(text_id, profile->functions.count);
    u32 *leads = NEW_ARRAY(u32, profile->functions.count);
    vec_foreach (frame, &profile->frames) {
        if (frame->file == NO_ID || frame->file == EMPTY_TEXT)
            continue;
        if (!leads[frame->function])
            files[frame->function] = frame->file;
        if (files[frame->function] == frame->file)
            leads[frame->function]++;
        else
            leads[frame->function]--;
    }
    free(leads);
    return files;
}

void firefox_tables_init(struct firefox_tables *self, const struct profile *profile)
{
    *self = (struct firefox_tables){
        .profile = profile,
        .strings = index_map_for(profile->strings.entries.count),
        .sources = index_map_for(profile->strings.entries.count),
        .resources = index_map_for(profile->objects.count),
        .funcs = index_map_for(profile->functions.count),
        .function_files = choose_files(profile),
        .frame_index_plus_one = NEW_ARRAY(u32, profile->frames.count * STATE_COUNT),
        .known_stacks = NEW_ARRAY(struct known_stack, profile->stacks.nodes.count),
    };
    prefix_tree_init(&self->stacks);
}

void firefox_tables_deinit(struct firefox_tables *self)
{
    index_map_deinit(&self->strings);
    index_map_deinit(&self->sources);
    index_map_deinit(&self->resources);
    index_map_deinit(&self->funcs);
    free(self->function_files);
    vec_deinit(&self->frames);
    free(self->frame_index_plus_one);
    prefix_tree_deinit(&self->stacks);
    free(self->known_stacks);
    vec_deinit(&self->path);
}

u32 firefox_string(struct firefox_tables *self, text_id text)
{
    return index_of(&self->strings, text);
}

static enum firefox_category category_of(const struct profile *profile, const struct frame *frame)
{
    static const enum firefox_category by_kind[] = {[CODE_USER] = CATEGORY_USER,
                                                    [CODE_KERNEL] = CATEGORY_KERNEL,
                                                    [CODE_JIT] = CATEGORY_JIT,
                                                    [CODE_WAKER] = CATEGORY_OTHER};
    return frame->flags & FRAME_ROOT ? CATEGORY_OTHER
                                     : by_kind[profile->functions.items[frame->function].kind];
}

/* The viewer only asks whether the depth is 0, so a frame keeps the first that it was met at. */
static u32 frame_index(struct firefox_tables *self, u32 id, u32 inline_depth,
                       enum thread_state state)
{
    u32 *known = &self->frame_index_plus_one[(size_t)id * STATE_COUNT + state];
    if (*known)
        return *known - 1;
    const struct frame *frame = &self->profile->frames.items[id];
    bool has_line = frame->line && frame->file == self->function_files[frame->function];
    vec_push(
        &self->frames,
        {.id = id,
         .func = index_of(&self->funcs, frame->function),
         .line = has_line ? frame->line : NO_ID,
         .inline_depth = frame->flags & FRAME_INLINED ? MAX(inline_depth, 1) : 0,
         .category = state == STATE_RUNNING ? category_of(self->profile, frame) : CATEGORY_OFF_CPU,
         .subcategory = state});
    *known = self->frames.count;
    return *known - 1;
}

static u32 push_location(struct firefox_tables *self, u32 node, u32 id)
{
    const struct location *location = profile_location(self->profile, id);
    for (u32 i = 0; i < location->frame_count; i++)
        node = prefix_tree_child(&self->stacks, node,
                                 frame_index(self, location->frames[i], i, STATE_RUNNING));
    return node;
}

static u32 node_of_stack(struct firefox_tables *self, u32 stack, u32 root)
{
    const struct tree_node *nodes = self->profile->stacks.nodes.items;
    struct known_stack *known = self->known_stacks;
    for (; stack != TREE_ROOT && !(known[stack].node && known[stack].root == root);
         stack = nodes[stack].parent)
        vec_push(&self->path, stack);

    u32 node = stack == TREE_ROOT && root != NO_ID ? push_location(self, TREE_ROOT, root)
                                                   : known[stack].node;
    for (; self->path.count; self->path.count--) {
        stack = *vec_last(&self->path);
        node = push_location(self, node, nodes[stack].value);
        known[stack] = (struct known_stack){node, root};
    }
    return node;
}

/* The format has no node for the empty stack, so each index is one less than its node. */
u32 firefox_stack(struct firefox_tables *self, const struct row_key *key, enum thread_state state)
{
    u32 node = node_of_stack(self, key->stack, profile_root(self->profile, key->context));
    if (state == STATE_RUNNING)
        return node - 1;
    struct tree_node leaf = self->stacks.nodes.items[node];
    struct firefox_frame frame = self->frames.items[leaf.value];
    return prefix_tree_child(&self->stacks, leaf.parent,
                             frame_index(self, frame.id, frame.inline_depth, state)) -
           1;
}

static void begin_table(struct document *document, const char *key, size_t length)
{
    json_begin_object(&document->json, key);
    json_number(&document->json, "length", length);
}

static void write_stacks(const struct firefox_tables *self, struct document *document)
{
    const struct tree_node *nodes = self->stacks.nodes.items;
    size_t end = self->stacks.nodes.count;
    begin_table(document, "stackTable", end - 1);
    column_begin(document, "frame");
    for (size_t i = 1; i < end; i++)
        column_add_index(document, nodes[i].value);
    column_end(document);
    column_begin(document, "prefixOffset");
    for (size_t i = 1; i < end; i++)
        column_add_index(document, nodes[i].parent == TREE_ROOT ? 0 : i - nodes[i].parent);
    column_end(document);
    json_end_object(&document->json);
}

static void write_frames(const struct firefox_tables *self, struct document *document)
{
    size_t count = self->frames.count;
    begin_table(document, "frameTable", count);
    column_of_indexes(document, "func", &self->frames, func);
    column_of_indexes(document, "line", &self->frames, line);
    column_of_indexes(document, "inlineDepth", &self->frames, inline_depth);
    column_of_indexes(document, "category", &self->frames, category);
    column_of_indexes(document, "subcategory", &self->frames, subcategory);
    column_repeat(document, "address", "-1", count);
    column_repeat(document, "innerWindowID", "0", count);
    column_repeat(document, "nativeSymbol", "null", count);
    column_repeat(document, "column", "null", count);
    column_repeat(document, "originalLocation", "null", count);
    json_end_object(&document->json);
}

static void write_funcs(struct firefox_tables *self, struct document *document)
{
    const struct function *functions = self->profile->functions.items;
    size_t count = self->funcs.ids.count;
    begin_table(document, "funcTable", count);
    column_begin(document, "name");
    vec_foreach (id, &self->funcs.ids)
        column_add_index(document, firefox_string(self, functions[*id].name));
    column_end(document);

    column_begin(document, "resource");
    vec_foreach (id, &self->funcs.ids) {
        if (functions[*id].object == NO_ID)
            out_text(column_value(document), "-1");
        else
            column_add_index(document, index_of(&self->resources, functions[*id].object));
    }
    column_end(document);

    column_begin(document, "source");
    vec_foreach (id, &self->funcs.ids) {
        text_id file = self->function_files[*id];
        column_add_index(document, file == EMPTY_TEXT ? NO_ID : index_of(&self->sources, file));
    }
    column_end(document);
    column_repeat(document, "isJS", "false", count);
    column_repeat(document, "relevantForJS", "false", count);
    column_repeat(document, "lineNumber", "null", count);
    column_repeat(document, "columnNumber", "null", count);
    column_repeat(document, "originalLocation", "null", count);
    json_end_object(&document->json);
}

static void write_sources(struct firefox_tables *self, struct document *document)
{
    size_t count = self->sources.ids.count;
    begin_table(document, "sources", count);
    column_begin(document, "filename");
    vec_foreach (file, &self->sources.ids)
        column_add_index(document, firefox_string(self, *file));
    column_end(document);
    column_repeat(document, "id", "null", count);
    column_repeat(document, "startLine", "1", count);
    column_repeat(document, "startColumn", "1", count);
    column_repeat(document, "sourceMapURL", "null", count);
    column_repeat(document, "content", "null", count);
    json_end_object(&document->json);
}

/* The objects' names are not among the profile's strings, so they follow those that are. */
static void write_resources_and_strings(const struct firefox_tables *self,
                                        struct document *document)
{
    size_t count = self->resources.ids.count;
    begin_table(document, "resourceTable", count);
    column_begin(document, "lib");
    for (size_t i = 0; i < count; i++)
        column_add_index(document, i);
    column_end(document);
    column_begin(document, "name");
    for (size_t i = 0; i < count; i++)
        column_add_index(document, self->strings.ids.count + i);
    column_end(document);
    column_repeat(document, "host", "null", count);
    column_repeat(document, "type", RESOURCE_LIBRARY, count);
    json_end_object(&document->json);

    json_begin_array(&document->json, "stringArray");
    vec_foreach (text, &self->strings.ids) {
        json_text(&document->json, NULL, profile_text(self->profile, *text));
        document_checkpoint(document);
    }
    vec_foreach (object, &self->resources.ids)
        json_text(&document->json, NULL, path_base(profile_object_path(self->profile, *object)));
    json_end_array(&document->json);
}

static void write_empty_table(struct document *document, const char *key,
                              const char *const *columns)
{
    begin_table(document, key, 0);
    for (; *columns; columns++)
        column_repeat(document, *columns, "", 0);
    json_end_object(&document->json);
}

static void write_libs(const struct firefox_tables *self, struct json *json)
{
    json_begin_array(json, "libs");
    vec_foreach (id, &self->resources.ids) {
        const char *path = profile_object_path(self->profile, *id);
        const char *build_id =
            profile_text(self->profile, self->profile->objects.items[*id].key.build_id);
        json_begin_object(json, NULL);
        json_text(json, "name", path_base(path));
        json_text(json, "path", path);
        json_text(json, "debugName", path_base(path));
        json_text(json, "debugPath", path);
        json_text(json, "arch", "");
        json_text(json, "breakpadId", "");
        json_text(json, "codeId", build_id && *build_id ? build_id : NULL);
        json_end_object(json);
    }
    json_end_array(json);
}

/* Each table gives out indexes into those that are written after it. */
void firefox_write_tables(struct firefox_tables *self, struct document *document)
{
    json_begin_object(&document->json, "shared");
    write_stacks(self, document);
    write_frames(self, document);
    write_funcs(self, document);
    write_sources(self, document);
    write_resources_and_strings(self, document);
    write_empty_table(document, "nativeSymbols",
                      (const char *[]){"libIndex", "address", "name", "functionSize", NULL});
    write_empty_table(document, "sourceLocationTable",
                      (const char *[]){"source", "line", "column", NULL});
    json_end_object(&document->json);
    write_libs(self, &document->json);
}
