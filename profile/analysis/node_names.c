#include "profile/analysis/node_names.h"

#include "base/io/file.h"
#include "base/text.h"
#include "profile/analysis/stats/partition.h"
#include "profile/derived_events.h"

static const struct escapes folded_frame = {.ascii = {[';'] = ":"}};
static const struct escapes folded_thread = {.ascii = {[';'] = ":", [' '] = "_"}};

void name_style_plan(const struct name_style *style, struct load_plan *plan)
{
    if (style->pid || style->tid || style->in_time)
        load_plan_add_label(plan, PID_KEY);
    if (style->tid || style->in_time)
        load_plan_add_label(plan, TID_KEY);
    if (style->addresses)
        load_plan_add_addresses(plan);
    if (style->states)
        load_plan_add_label(plan, STATE_KEY);
    plan->frames.lines |= style->lines;
    plan->timeline.order |= style->in_time;
}

void node_namer_init(struct node_namer *self, node_name_table *names, struct interner *texts,
                     const struct profile *profile, const struct name_style *style)
{
    *self = (struct node_namer){
        .names = names,
        .texts = texts,
        .profile = profile,
        .style = style,
        .of_location = NEW_ARRAY(struct name_run, profile_location_count(profile)),
        .of_context = NEW_ARRAY(u32, profile->contexts.count), /* each name plus one */
    };
}

void node_namer_deinit(struct node_namer *self)
{
    free(self->of_location);
    free(self->of_context);
    vec_deinit(&self->runs);
    out_deinit(&self->text);
}

static u32 intern_name(struct node_namer *self, enum node_kind kind, text_id category)
{
    struct node_name name = {.text = intern(self->texts, out_string(&self->text)),
                             .kind = self->style->folded || self->style->by_spelling ? 0 : kind,
                             .category = category};
    out_reset(&self->text);
    return table_intern(self->names, &name);
}

static const char *root_name(const struct profile *profile, u32 context)
{
    u32 root = profile_root(profile, context);
    if (root != NO_ID)
        return profile_text(profile, profile_real_name(profile, root));
    return profile->roots.count
               ? NULL
               : profile_text(profile, context_comm(&profile->contexts.items[context]));
}

u32 node_namer_thread(struct node_namer *self, u32 id)
{
    const struct context *context = &self->profile->contexts.items[id];
    const struct name_style *style = self->style;
    const char *name = self->of_context[id] ? NULL : root_name(self->profile, id);
    if (name) {
        text_escape(&self->text, *name ? name : UNNAMED_THREAD,
                    style->folded ? &folded_thread : NULL);
        bool with_tid = style->tid || (style->in_time && context_id(context, LABEL_TID) >= 0 &&
                                       !self->profile->roots.count);
        if (style->pid || with_tid)
            partition_write_id(&self->text, "-", context_id(context, LABEL_PID));
        if (with_tid)
            partition_write_id(&self->text, "/", context_id(context, LABEL_TID));
        self->of_context[id] = intern_name(self, NODE_THREAD, NO_ID) + 1;
    }
    return self->of_context[id] - 1;
}

static const char *mark_of(const struct name_style *style, const struct frame *frame,
                           enum code_kind kind)
{
    bool keep = style->folded && (frame->flags & FRAME_MARKED);
    if ((frame->flags & FRAME_INLINED) && (keep || style->mark_inlined))
        return "_[i]";
    if (kind == CODE_KERNEL && (keep || style->mark_kernel))
        return "_[k]";
    if (kind == CODE_JIT && (keep || style->mark_jit))
        return "_[j]";
    return kind == CODE_WAKER && keep ? "_[w]" : "";
}

static u32 format_frame(struct node_namer *self, const struct location *location, size_t index)
{
    const struct profile *profile = self->profile;
    const struct name_style *style = self->style;
    const struct escapes *escapes = style->folded ? &folded_frame : NULL;
    const struct frame *frame = &profile->frames.items[location->frames[index]];
    const struct function *function = &profile->functions.items[frame->function];
    bool unnamed = index == 0 && location->cause;

    text_escape(&self->text, profile_text(profile, function->name), escapes);
    if (unnamed && style->addresses && !location->is_cut && !(frame->flags & FRAME_FROM_TEXT) &&
        text_ends(out_string(&self->text), "]")) {
        self->text.size--;
        out_printf(&self->text, " <%" PRIx64 ">]", location->address);
    } else if (style->all_addresses && !location->is_cut &&
               !profile_location_is_skipped(profile, location)) {
        out_printf(&self->text, " <%" PRIx64 ">", location->address);
    }
    if (style->lines && frame->line) {
        out_char(&self->text, ':');
        text_escape(&self->text, path_base(profile_text(profile, frame->file)), escapes);
        out_printf(&self->text, ":%" PRIu32, frame->line);
    }
    if (function->object != NO_ID || !unnamed ||
        (frame->flags & FRAME_FROM_TEXT)) /* "[unknown]" takes no mark */
        out_text(&self->text, mark_of(style, frame, function->kind));

    enum node_kind kind = function->kind;
    if (kind == NODE_USER)
        kind = unnamed ? NODE_UNNAMED : frame->flags & FRAME_INLINED ? NODE_INLINED : NODE_USER;
    bool has_category = style->categories && !style->folded && !location->is_cut;
    return intern_name(self, kind,
                       has_category ? profile_category(profile, frame->function) : NO_ID);
}

struct name_run node_namer_format_location(struct node_namer *self, u32 id)
{
    const struct location *location = profile_location(self->profile, id);
    self->of_location[id] =
        (struct name_run){.first = self->runs.count, .count = location->frame_count};
    for (size_t i = 0; i < location->frame_count; i++)
        vec_push(&self->runs, format_frame(self, location, i));
    return self->of_location[id];
}
