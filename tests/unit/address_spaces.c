#include "symbolize/maps/address_space.h"
#include "tests/unit/unit.h"

#define ADDRESSES 64
#define VERSIONS 2000

/* A simple model to compare with, which stores the owner and the offset of every address. */
struct flat_space {
    void *owners[ADDRESSES];
    u64 offsets[ADDRESSES];
};

TEST(later_mappings_leave_earlier_address_spaces_unchanged)
{
    struct address_spaces spaces = {0};
    struct flat_space *models = NEW_ARRAY(struct flat_space, VERSIONS);
    u32 versions[VERSIONS] = {EMPTY_ADDRESS_SPACE};
    u64 seed = 7;
    for (u32 i = 1; i < VERSIONS; i++) {
        u32 parent = next_random(&seed) % 8 ? i - 1 : next_random(&seed) % i;
        u64 start = next_random(&seed) % ADDRESSES, end = start + next_random(&seed) % 12;
        struct mapping mapping = {
            .start = start,
            .end = MIN(end, ADDRESSES),
            .file_offset = next_random(&seed),
            .owner = i % 5 ? &models[i] : NULL,
        };
        versions[i] = address_space_map(&spaces, versions[parent], mapping);
        models[i] = models[parent];
        for (u64 addr = mapping.start; addr < mapping.end; addr++) {
            models[i].owners[addr] = mapping.owner;
            models[i].offsets[addr] = mapping.file_offset + addr - start;
        }
    }
    for (u32 i = 0; i < VERSIONS; i++) {
        for (u64 addr = 0; addr < ADDRESSES; addr++) {
            const struct mapping *found = address_space_find(&spaces, versions[i], addr);
            assert_ptr_equal(found ? found->owner : NULL, models[i].owners[addr]);
            if (found)
                assert_int_equal(found->file_offset + addr - found->start, models[i].offsets[addr]);
        }
    }
    free(models);
    address_spaces_deinit(&spaces);
}

TEST(unmapping_a_free_range_returns_the_same_address_space)
{
    struct address_spaces spaces = {0};
    struct mapping code = {.start = 10, .end = 20, .owner = &spaces};
    u32 space_id = address_space_map(&spaces, EMPTY_ADDRESS_SPACE, code);
    assert_int_equal(address_space_map(&spaces, space_id, (struct mapping){.start = 20, .end = 30}),
                     space_id);
    assert_int_not_equal(address_space_map(&spaces, space_id, (struct mapping){.end = 11}),
                         space_id);
    address_spaces_deinit(&spaces);
}

GROUP(address_spaces, cmocka_unit_test(later_mappings_leave_earlier_address_spaces_unchanged),
      cmocka_unit_test(unmapping_a_free_range_returns_the_same_address_space))
