/*
 * A set of items that any number of threads can search without a lock, while one thread at a time
 * adds to it. Items never move and are never removed. A zeroed trie is empty.
 *
 * Each item begins with a `struct trie_node`, and belongs to the caller. The next bits of the key's
 * hash choose among a node's children, so the trie stays balanced and never has to be rebuilt.
 */
#pragma once

#include "base/containers/hash.h"

#include <stdatomic.h>

#define TRIE_BITS 2

struct trie_key {
    u64 first, second;
};

struct hash_trie {
    _Atomic(struct trie_node *) children[1 << TRIE_BITS];
};

struct trie_node {
    struct trie_key key;
    struct hash_trie below;
};

/* Returns the node that has the key. If there is none, `*link` is where it belongs. */
static inline struct trie_node *hash_trie_search(struct hash_trie *trie, struct trie_key key,
                                                 _Atomic(struct trie_node *) **link)
{
    for (u64 hash = XXH3_64bits(&key, sizeof key);; hash >>= TRIE_BITS) {
        *link = &trie->children[hash % ARRAY_SIZE(trie->children)];
        struct trie_node *node = atomic_load_explicit(*link, memory_order_acquire);
        if (!node || (node->key.first == key.first && node->key.second == key.second))
            return node;
        trie = &node->below;
    }
}

/* Returns the item that has the key, or NULL. */
static inline void *hash_trie_find(struct hash_trie *trie, struct trie_key key)
{
    _Atomic(struct trie_node *) *link;
    return hash_trie_search(trie, key, &link);
}

/*
 * Adds an item whose node has only its key set, unless there is one with that key. Returns the item
 * that is now in the trie. Other threads may read it at once, so it must be complete.
 */
static inline void *hash_trie_add(struct hash_trie *trie, struct trie_node *node)
{
    _Atomic(struct trie_node *) *link;
    struct trie_node *known = hash_trie_search(trie, node->key, &link);
    if (!known)
        atomic_store_explicit(link, node, memory_order_release);
    return known ? known : node;
}
