#include "load/perf/stacks/check_binaries.h"

#include "load/perf/stacks/rewrite_stacks.h"
#include "symbolize/jit/jit.h"
#include "symbolize/locate/locate.h"

/* Which sites are surely the address of an instruction, or a return address. The caller frees it.
 */
static bool *find_sure_sites(const struct tally *tally)
{
    const struct sites *sites = &tally->builder.sites;
    const struct prefix_tree *tree = &tally->builder.tree;
    bool *is_sure = NEW_ARRAY(bool, sites->table.count);
    vec_foreach (row, &tally->rows)
        is_sure[row->key.stack.leaf] = true;
    /* A frame pointer that is junk can lead to an address in code, but hardly on to another. */
    for (size_t i = 1; i < tree->nodes.count; i++) {
        struct tree_node node = tree->nodes.items[i];
        is_sure[node.value] =
            is_sure[node.value] ||
            (node.parent != TREE_ROOT && site_key(sites, node.value)->role == SITE_RETURN &&
             site_key(sites, tree->nodes.items[node.parent].value)->role == SITE_RETURN);
    }
    return is_sure;
}

static void collect_addresses(const struct tally *tally)
{
    const struct sites *sites = &tally->builder.sites;
    bool *is_sure = find_sure_sites(tally);
    for (size_t i = 0; i < sites->table.count; i++) {
        const struct site_key *site = site_key(sites, i);
        if (site->role <= SITE_RETURN && object_is_user_elf(site->object))
            vec_push(&site->object->samples,
                     {site->offset, site->role == SITE_RETURN, !is_sure[i]});
    }
    free(is_sure);
}

/* Memory where a library was is the library's code only if nothing at all says otherwise. */
static bool is_generated_code(struct object *object)
{
    struct object *generated = object->generated;
    enum gap why_not;
    pthread_mutex_lock(&generated->lock);
    bool has_name =
        jit_name(generated, object->bias + object->samples.items->file_offset, 0, &why_not);
    pthread_mutex_unlock(&generated->lock);
    return has_name || !object->files.code ||
           sample_check(object->files.code, &object->samples).misfits;
}

static void check_object(void *argument)
{
    struct object *object = argument;
    sampled_addresses_finish(&object->samples);
    pthread_mutex_lock(&object->lock);
    bool was_used = object->located;
    object->was_misjudged = object_reconsider(object);
    if (object->generated && is_generated_code(object)) {
        object->is_generated = true;
        object->was_misjudged = was_used;
    }
    pthread_mutex_unlock(&object->lock);
}

static void move_generated_sites(struct sites *sites)
{
    vec_foreach (site, &sites->table) {
        struct object *object = site->key.object;
        if (site->key.role <= SITE_RETURN && object->is_generated) {
            site->key.offset += object->bias;
            site->key.object = object->generated;
        }
    }
}

bool check_binaries(struct counting *counting)
{
    struct symbolizer *symbolizer = counting->symbolizer;
    vec_foreach (object, &symbolizer->objects)
        (*object)->samples.count = (*object)->was_misjudged = 0;
    vec_foreach (tally, &counting->idle)
        collect_addresses(*tally);

    struct job_group group = {0};
    vec_foreach (object, &symbolizer->objects) {
        if ((*object)->samples.count)
            pool_submit(counting->options->pool, &group, check_object, *object);
    }
    pool_wait(counting->options->pool, &group);

    bool was_misjudged = false, has_generated = false;
    vec_foreach (object, &symbolizer->objects) {
        was_misjudged |= (*object)->was_misjudged;
        has_generated |= (*object)->is_generated;
    }
    for (size_t i = 0; has_generated && i < counting->idle.count; i++)
        move_generated_sites(&counting->idle.items[i]->builder.sites);
    return was_misjudged;
}

static u32 cut_if_misjudged(void *context, node_list *nodes, u32 callers, u32 id)
{
    struct sites *sites = context;
    const struct site *site = &sites->table.items[id];
    struct object *object = site->key.object;
    if (!site->rule || !object || !object->was_misjudged)
        return callers;
    enum gap gap = object->trouble ? object->trouble : GAP_UNWOUND_TOO_EARLY;
    return add_node(
        nodes, TREE_ROOT,
        sites_intern(sites, (struct site_key){.object = object, .role = SITE_CUT, .gap = gap}));
}

void cut_wrongly_unwound(struct counting *counting)
{
    vec_foreach (tally, &counting->idle)
        rewrite_stacks(*tally, cut_if_misjudged, &(*tally)->builder.sites);
}
