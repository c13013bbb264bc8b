#include "symbolize/locate/listed_ids.h"

#include "base/io/file.h"
#include "base/text.h"
#include "symbolize/kernel/module_name.h"

/* Only a few builds ever run from one path, and each further ID costs a search for every object. */
#define LISTED_ID_LIMIT 256

void path_facts_add_id(struct path_facts *path, const struct build_id *id)
{
    vec_foreach (listed, &path->listed_ids) {
        if (build_id_equal(listed, id))
            return;
    }
    if (id->size && path->listed_ids.count < LISTED_ID_LIMIT)
        vec_push(&path->listed_ids, *id);
}

void path_facts_add_file(struct path_facts *path, const struct file_identity *identity,
                         bool is_known)
{
    const struct file_identity *newest = &path->newest;
    bool is_same_device = identity->device_major == newest->device_major &&
                          identity->device_minor == newest->device_minor;
    bool is_reused_number = is_same_device && identity->inode == newest->inode &&
                            identity->generation && newest->generation &&
                            identity->generation != newest->generation;
    /* Containers of one image have the same inodes, on devices of their own. */
    if (!identity->inode || (is_known && !is_reused_number))
        return;
    path->spans_devices |= path->inode_count && !is_same_device;
    path->inode_count++;
    path->newest = *identity;
}

bool is_injected_jit_path(const char *path)
{
    return text_starts(path_base(path), "jitted-") && text_ends(path, ".so");
}

void adopt_listed_id(struct object *object, const struct path_facts *path)
{
    if (!path->listed_ids.count ||
        (object->kind == OBJECT_FILE && !is_injected_jit_path(object->path)))
        return;
    pthread_mutex_lock(&object->lock);
    if (!object->verdict.located && !object->verdict.build_id.size) {
        object->verdict.build_id = *vec_last(&path->listed_ids);
        object->verdict.id_is_listed = true;
    }
    pthread_mutex_unlock(&object->lock);
}

struct id_owner {
    u8 id[BUILD_ID_MAX];
    bool is_shared;
    char *name;
};

void distrust_shared_module_ids(struct object **objects, size_t count)
{
    TABLE(struct id_owner) owners = {0};
    for (size_t i = 0; i < count; i++) {
        struct object *object = objects[i];
        if (!object_is_in_kernel(object))
            continue;
        pthread_mutex_lock(&object->lock);
        struct id_owner *owner = table_entry(&owners, &object->verdict.build_id.bytes);
        pthread_mutex_unlock(&object->lock);
        char *name = module_short_name(object->path);
        owner->is_shared |= owner->name && !text_equal(owner->name, name);
        free(owner->name);
        owner->name = name;
    }
    for (size_t i = 0; i < count; i++) {
        struct object *module = objects[i];
        if (module->kind == OBJECT_MODULE && !module->verdict.located &&
            table_entry(&owners, &module->verdict.build_id.bytes)->is_shared)
            module->verdict.build_id = (struct build_id){0};
    }
    vec_foreach (owner, &owners)
        free(owner->name);
    table_deinit(&owners);
}
