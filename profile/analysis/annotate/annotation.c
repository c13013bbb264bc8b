#include "profile/analysis/annotate/annotation.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/analysis/annotate/charges.h"

/* Where the inputs declare one overload of a chosen function. */
struct declaration {
    struct declaration_key {
        u32 function;
        text_id linkage_name; /* NO_ID stands for any overload */
    } key;
    text_id file;
    u32 line;
};

/* Instructions of a symbol that have been added to a chosen function. */
struct listed_part {
    u32 symbol, function;
    u32 inlined; /* the profile's function whose instructions they are, or NO_ID for all */
};

struct annotator {
    struct annotation *annotation;
    const struct chosen_functions *chosen;
    const struct profile *profile;
    struct charges charges;
    TABLE(struct declaration) declarations;
    TABLE(struct listed_part) listed;
};

static struct annotation_item *add_item(struct annotator *self, struct annotation_key key, u32 *id)
{
    struct annotation *annotation = self->annotation;
    size_t known = annotation->items.count;
    *id = table_intern(&annotation->items, &key);
    struct annotation_item *item = &annotation->items.items[*id];
    if (*id == known) {
        item->location = item->callee = NO_ID;
        if (key.kind != ITEM_FUNCTION)
            vec_push(&annotation->functions.items[key.function].items, *id);
    }
    return item;
}

static bool is_other_build(const struct annotator *self, u32 function, const struct frame *frame)
{
    return self->profile->functions.items[frame->function].object !=
           self->chosen->list.items[function].object;
}

static struct declaration_key declaration_of(const struct annotator *self, u32 function,
                                             const struct frame *frame)
{
    return (struct declaration_key){
        .function = function,
        .linkage_name = self->profile->functions.items[frame->function].linkage_name};
}

static void note_declarations(struct annotator *self, const struct location *location)
{
    for (u32 i = 0; i < chosen_functions_frame_count(self->chosen, location); i++) {
        const struct frame *frame = &self->profile->frames.items[location->frames[i]];
        u32 function = chosen_functions_find(self->chosen, location->frames[i]);
        if (function == NO_ID || is_other_build(self, function, frame) || !frame->line)
            continue;
        struct declaration_key keys[] = {declaration_of(self, function, frame),
                                         {.function = function, .linkage_name = NO_ID}};
        for (size_t key = 0; key < ARRAY_SIZE(keys); key++) {
            struct declaration *declaration = table_entry(&self->declarations, &keys[key]);
            if (!declaration->line && frame->first_line <= frame->line) {
                declaration->file = frame->file;
                declaration->line = frame->first_line;
            }
        }
    }
}

/*
 * Edits above a function move all its lines, and a build in another directory changes its path. So
 * a line of another build is taken as a distance from the function's first line.
 */
static void move_to_own_build(const struct annotator *self, const struct frame *frame,
                              struct annotation_key *key)
{
    struct declaration_key wanted = declaration_of(self, key->function, frame);
    u32 id = table_find(&self->declarations, &wanted);
    wanted.linkage_name = NO_ID;
    id = id == NO_ID ? table_find(&self->declarations, &wanted) : id;
    if (id == NO_ID || !frame->line)
        return;
    const struct declaration *own = &self->declarations.items[id];
    if (!text_equal(path_base(profile_text(self->profile, own->file)),
                    path_base(profile_text(self->profile, frame->file))))
        return;
    key->file = own->file;
    if (own->line && frame->first_line && frame->first_line <= frame->line)
        key->line = frame->line - frame->first_line + own->line;
}

static u32 add_line(struct annotator *self, u32 function, const struct frame *frame)
{
    struct annotation_key key = {.function = function,
                                 .kind = ITEM_LINE,
                                 .file = frame->line ? frame->file : EMPTY_TEXT,
                                 .line = frame->line};
    u32 id;
    if (is_other_build(self, function, frame))
        move_to_own_build(self, frame, &key);
    add_item(self, key, &id);
    return id;
}

static void add_first_lines(struct annotator *self)
{
    vec_foreach (declaration, &self->declarations) {
        struct annotation_key key = {.function = declaration->key.function,
                                     .kind = ITEM_LINE,
                                     .file = declaration->file,
                                     .line = declaration->line};
        u32 id;
        if (declaration->line)
            add_item(self, key, &id)->begins_function = true;
    }
}

static const struct location *listed_location(const struct annotator *self, size_t index)
{
    return profile_location(self->profile,
                            self->annotation->listing->instructions.items[index].location);
}

static u32 add_instruction(struct annotator *self, u32 function, const struct listed_symbol *symbol,
                           size_t index)
{
    u32 id;
    struct annotation_item *item = add_item(
        self,
        (struct annotation_key){.function = function, .kind = ITEM_INSTRUCTION, .index = index},
        &id);
    item->location = self->annotation->listing->instructions.items[index].location;
    item->group = listed_location(self, symbol->first)->address;
    return id;
}

static bool has_inlined(const struct profile *profile, const struct location *location,
                        const struct function *wanted)
{
    for (u32 i = 1; i < location->frame_count; i++) {
        const struct function *function =
            &profile->functions.items[profile->frames.items[location->frames[i]].function];
        if (function->name == wanted->name || function->linkage_name == wanted->linkage_name)
            return true;
    }
    return false;
}

/* A real function has all the instructions of its symbol, and an inlined one only its own. */
static void add_symbol(struct annotator *self, u32 function, u32 symbol_id,
                       const struct frame *frame)
{
    bool is_inlined = frame->flags & FRAME_INLINED;
    size_t known = self->listed.count;
    struct listed_part part = {
        .symbol = symbol_id, .function = function, .inlined = is_inlined ? frame->function : NO_ID};
    if (table_intern(&self->listed, &part) < known)
        return;
    const struct listed_symbol *symbol = &self->annotation->listing->symbols.items[symbol_id];
    for (size_t i = symbol->first; i < symbol->first + symbol->count; i++) {
        if (!is_inlined || has_inlined(self->profile, listed_location(self, i),
                                       &self->profile->functions.items[frame->function]))
            add_instruction(self, function, symbol, i);
    }
}

static u32 add_code(struct annotator *self, u32 function, u32 location, const struct frame *frame)
{
    struct annotated_function *annotated = &self->annotation->functions.items[function];
    const struct code_listing *listing = self->annotation->listing;
    u32 symbol_id = code_listing_symbol_of(listing, location);
    const struct listed_symbol *symbol =
        symbol_id == NO_ID ? NULL : &listing->symbols.items[symbol_id];
    u64 offset = profile_location(self->profile, location)->offset;
    if (!annotated->fault)
        annotated->fault = symbol ? symbol->fault
                                  : "only a perf.data says where the machine code is; use the one "
                                    "that this input was made from";
    if (symbol && symbol->count) {
        add_symbol(self, function, symbol_id, frame);
        return add_instruction(self, function, symbol,
                               code_listing_find(listing, self->profile, symbol, offset));
    }
    u32 id;
    struct annotation_item *item = add_item(
        self, (struct annotation_key){.function = function, .kind = ITEM_ADDRESS, .index = offset},
        &id);
    item->location = MIN(item->location, location);
    item->group = profile_location(self->profile, item->location)->address;
    return id;
}

static void charge_location(struct annotator *self, u32 id)
{
    const struct location *location = profile_location(self->profile, id);
    bool by_instruction = self->chosen->choice.by_instruction;
    u32 count = chosen_functions_frame_count(self->chosen, location);
    for (u32 i = 0; i < count; i++) {
        u32 function = chosen_functions_find(self->chosen, location->frames[i]);
        if (function == NO_ID)
            continue;
        const struct frame *frame = &self->profile->frames.items[location->frames[i]];
        struct annotated_function *annotated = &self->annotation->functions.items[function];
        bool is_self = by_instruction || i + 1 == count;
        annotated->has_other_build |= is_other_build(self, function, frame);
        charges_add(&self->charges, annotated->whole, is_self);
        u32 item = NO_ID;
        if (by_instruction && !is_other_build(self, function, frame))
            item = add_code(self, function, id, frame);
        if (frame->flags & FRAME_UNPLACED)
            add_item(self, (struct annotation_key){.function = function, .kind = ITEM_UNPLACED},
                     &item);
        else if (!by_instruction)
            item = add_line(self, function, frame);
        if (item != NO_ID)
            charges_add(&self->charges, item, is_self);
    }
}

static void add_branches(struct annotator *self)
{
    struct annotation *annotation = self->annotation;
    vec_foreach (edge, &self->profile->branches.edges) {
        if (!self->chosen->selections.items[0]->events[edge->key.event])
            continue;
        annotation->has_branches = true;
        annotation->has_predictions |= edge->counts.with_prediction != 0;
        size_t count;
        const struct charge *charges = charges_of(&self->charges, edge->key.from, &count);
        for (size_t i = 0; i < count; i++) {
            if (charges[i].is_self)
                branch_counts_add(&annotation->items.items[charges[i].item].branches, edge->counts);
        }
    }
}

struct seen_call {
    struct seen_call_key {
        u32 item;
        text_id callee;
    } key;
    u64 value;
};

/* A stack whose caller is at the very start of an instruction was interrupted there. */
static bool is_indirect_call(const struct annotator *self, u32 item_id, u32 caller)
{
    const struct annotation_item *item = &self->annotation->items.items[item_id];
    const struct listed_instruction *instruction = annotation_instruction(self->annotation, item);
    return instruction && !instruction->has_target && instruction->target_name == NO_ID &&
           profile_location(self->profile, caller)->offset !=
               profile_location(self->profile, item->location)->offset;
}

static int compare_calls(const void *a, const void *b, void *profile)
{
    const struct seen_call *x = a, *y = b;
    int order = COMPARE(y->value, x->value);
    return order ? order : profile_compare_texts(profile, x->key.callee, y->key.callee);
}

/* The code does not say what a call through a pointer calls, but the stacks do. */
static void add_callees(struct annotator *self)
{
    const struct profile *profile = self->profile;
    const struct selection *selection = self->chosen->selections.items[0];
    const struct tree_node *nodes = profile->stacks.nodes.items;
    struct weight *weights = weigh_stacks(selection);
    weights_sum_subtrees(weights, &profile->stacks);
    TABLE(struct seen_call) calls = {0};
    for (u32 node = 1; node < profile->stacks.nodes.count; node++) {
        if (nodes[node].parent == TREE_ROOT || weight_is_zero(weights[node]))
            continue;
        u32 caller = nodes[nodes[node].parent].value;
        size_t count;
        const struct charge *charges = charges_of(&self->charges, caller, &count);
        for (size_t i = 0; i < count; i++) {
            struct seen_call_key key = {.item = charges[i].item,
                                        .callee = profile_real_name(profile, nodes[node].value)};
            if (is_indirect_call(self, key.item, caller) &&
                !profile_location_is_skipped(profile, profile_leaf(profile, node))) {
                struct seen_call *call = table_entry(&calls, &key);
                call->value =
                    add_saturating(call->value, selection_value(selection, weights[node]));
            }
        }
    }
    vec_sort(&calls, compare_calls, profile);
    vec_foreach (call, &calls) {
        struct annotation_item *item = &self->annotation->items.items[call->key.item];
        if (!item->callee_count++)
            item->callee = call->key.callee;
    }
    table_deinit(&calls);
    free(weights);
}

/* Lines without a file come last. */
static int compare_items(const void *a, const void *b, void *context)
{
    const struct annotation *annotation = context;
    const struct annotation_item *x = &annotation->items.items[*(const u32 *)a],
                                 *y = &annotation->items.items[*(const u32 *)b];
    int order = COMPARE(x->key.kind == ITEM_UNPLACED, y->key.kind == ITEM_UNPLACED);
    order = order ? order : COMPARE(!x->key.line, !y->key.line);
    order = order ? order
                  : profile_compare_texts(annotation->chosen->profile, x->key.file, y->key.file);
    order = order ? order : COMPARE(x->key.line, y->key.line);
    order = order ? order : COMPARE(x->group, y->group);
    order = order ? order : COMPARE(x->key.kind, y->key.kind);
    return order ? order : COMPARE(x->key.index, y->key.index);
}

void annotation_init(struct annotation *annotation, const struct chosen_functions *chosen,
                     const struct code_listing *listing)
{
    *annotation = (struct annotation){.chosen = chosen, .listing = listing};
    struct annotator self = {
        .annotation = annotation, .chosen = chosen, .profile = chosen->profile};
    for (u32 function = 0, whole; function < chosen->list.count; function++) {
        add_item(&self, (struct annotation_key){.function = function, .kind = ITEM_FUNCTION},
                 &whole);
        vec_push(&annotation->functions, {.whole = whole});
    }
    for (u32 id = 0; !chosen->choice.by_instruction && id < chosen->is_used.count; id++) {
        if (chosen->is_used.items[id])
            note_declarations(&self, profile_location(self.profile, id));
    }
    add_first_lines(&self);
    for (u32 id = 0; id < chosen->is_used.count; id++) {
        if (chosen->is_used.items[id])
            charge_location(&self, id);
        charges_next_location(&self.charges);
    }

    vec_foreach (selection, &chosen->selections)
        vec_push(&annotation->costs,
                 charges_sum(&self.charges, annotation->items.count, *selection));
    add_branches(&self);
    if (chosen->choice.by_instruction)
        add_callees(&self);
    vec_foreach (function, &annotation->functions)
        vec_sort(&function->items, compare_items, annotation);
    charges_deinit(&self.charges);
    table_deinit(&self.declarations);
    table_deinit(&self.listed);
}

void annotation_deinit(struct annotation *annotation)
{
    vec_foreach (function, &annotation->functions)
        vec_deinit(&function->items);
    vec_foreach (costs, &annotation->costs)
        free(*costs);
    vec_deinit(&annotation->functions);
    vec_deinit(&annotation->costs);
    table_deinit(&annotation->items);
}

static bool has_cost(const struct annotation *annotation, u32 item, bool counts_baseline)
{
    bool has = annotation->items.items[item].branches.entries;
    for (size_t i = 0; i < annotation->costs.count; i++)
        has |= (counts_baseline || !annotation->chosen->selections.items[i]->in_baseline) &&
               !weight_is_zero(annotation->costs.items[i][item].of[COST_TOTAL]);
    return has;
}

bool annotation_item_is_hot(const struct annotation *annotation, u32 item)
{
    return has_cost(annotation, item, true);
}

text_id *annotation_files(const struct annotation *annotation, size_t *count)
{
    const struct profile *profile = annotation->chosen->profile;
    TABLE(text_id) files = {0};
    vec_foreach (function, &annotation->functions) {
        vec_foreach (id, &function->items) {
            const struct annotation_item *item = &annotation->items.items[*id];
            if (item->key.kind != ITEM_INSTRUCTION && !has_cost(annotation, *id, false))
                continue;
            if (item->key.line && item->key.file != EMPTY_TEXT)
                table_intern(&files, &item->key.file);
            if (item->location == NO_ID)
                continue;
            const struct location *location = profile_location(profile, item->location);
            for (u32 i = 0; i < chosen_functions_frame_count(annotation->chosen, location); i++) {
                const struct frame *frame = &profile->frames.items[location->frames[i]];
                if (frame->line && frame->file != EMPTY_TEXT)
                    table_intern(&files, &frame->file);
            }
        }
    }
    free(files.index.slots);
    *count = files.count;
    return files.items;
}
