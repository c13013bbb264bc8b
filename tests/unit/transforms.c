#include "base/text.h"
#include "profile/contexts.h"
#include "profile/transform/transform.h"
#include "tests/unit/unit.h"

static const struct input_format format = {.name = "test", .has_objects = true};

static void begin(struct profile *profile)
{
    profile_init(profile);
    profile_add_input(profile, "a", &format);
    profile_add_event(profile, "samples", UNIT_COUNT);
}

/* Each letter of `stack` is a function, root first. Capitals are in a library. */
static void add(struct profile *profile, const char *stack, u64 samples, const char *comm)
{
    u32 node = TREE_ROOT;
    for (const char *letter = stack; *letter; letter++) {
        const char *path = *letter < 'a' ? "/lib.so" : "/app";
        u32 object = profile_add_object(
            profile,
            (struct code_object){.key.path = profile_intern(profile, path),
                                 .placeholder = profile_object_placeholder(profile, path)});
        text_id name = profile_intern(profile, (char[]){*letter, '\0'});
        u32 frame = profile_add_frame(profile, (struct function){name, name, object, CODE_USER},
                                      (struct frame){0});
        struct location head = {.object = object, .cause_object = NO_ID, .frame_count = 1};
        node =
            prefix_tree_child(&profile->stacks, node, profile_add_location(profile, &head, &frame));
    }
    struct raw_label label = {.key = COMM_KEY, .text = comm};
    u32 context = profile_add_context(profile, &(raw_label_list){.items = &label, .count = 1},
                                      &(struct load_plan){0});
    profile_add_weight(profile, (struct row_key){node, context, 0},
                       (struct weight){samples, samples});
}

static void spell(const struct profile *profile, u32 node, struct out *out)
{
    if (node == TREE_ROOT)
        return;
    struct tree_node last = profile->stacks.nodes.items[node];
    spell(profile, last.parent, out);
    out_text(out, profile_text(profile, profile_real_name(profile, last.value)));
}

/* The samples of the stacks that read so, with any root and a colon before them. */
static u64 samples_of(const struct profile *profile, const char *stack)
{
    u64 samples = 0;
    struct out text = {0};
    vec_foreach (row, &profile->rows) {
        u32 root = profile_root(profile, row->key.context);
        out_reset(&text);
        if (root != NO_ID)
            out_printf(&text, "%s:", profile_text(profile, profile_real_name(profile, root)));
        spell(profile, row->key.stack, &text);
        samples += text_equal(out_string(&text), stack) ? row->weight.samples : 0;
    }
    out_deinit(&text);
    return samples;
}

static u64 all_samples(const struct profile *profile)
{
    u64 samples = 0;
    vec_foreach (row, &profile->rows)
        samples += row->weight.samples;
    return samples;
}

/* Takes over the transforms. Returns which filters matched. */
static unsigned apply(struct profile *profile, struct transforms *transforms)
{
    unsigned matched;
    assert_null(transform_profile(profile, transforms, &matched));
    transforms_deinit(transforms);
    return matched;
}

static unsigned apply_filter(struct profile *profile, enum frame_filter filter, const char *regex)
{
    struct transforms transforms = {0};
    assert_true(pattern_add(&transforms.filters[filter], regex));
    return apply(profile, &transforms);
}

static void add_three_stacks(struct profile *profile)
{
    begin(profile);
    add(profile, "mxy", 1, "worker-1");
    add(profile, "mxZ", 2, "worker-2");
    add(profile, "my", 4, "main");
}

TEST(focus_and_ignore_divide_the_stacks_between_them)
{
    struct profile focused, ignored;
    add_three_stacks(&focused);
    add_three_stacks(&ignored);
    assert_int_equal(apply_filter(&focused, FILTER_FOCUS, "^x$"), BIT(FILTER_FOCUS));
    assert_int_equal(apply_filter(&ignored, FILTER_IGNORE, "^x$"), BIT(FILTER_IGNORE));
    assert_int_equal(all_samples(&focused), 3);
    assert_int_equal(samples_of(&focused, "mxZ"), 2);
    assert_int_equal(all_samples(&ignored), 4);
    assert_int_equal(samples_of(&ignored, "my"), 4);
    profile_deinit(&focused);
    profile_deinit(&ignored);
}

TEST(hiding_keeps_the_weight_and_matches_objects_too)
{
    struct profile profile;
    add_three_stacks(&profile);
    assert_int_equal(apply_filter(&profile, FILTER_HIDE, "^q$"), 0);
    apply_filter(&profile, FILTER_HIDE, "^x$|lib\\.so");
    assert_int_equal(samples_of(&profile, "my"), 5);
    assert_int_equal(samples_of(&profile, "m"), 2);
    profile_deinit(&profile);
}

TEST(recursion_keeps_one_turn_of_each_cycle)
{
    static const char *const cases[][2] = {{"mfffg", "mfg"},
                                           {"ababc", "abc"},
                                           {"ababbc", "abc"},
                                           {"abcabcabc", "abc"},
                                           {"abca", "abca"}};
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct profile profile;
        begin(&profile);
        add(&profile, cases[i][0], 3, "main");
        apply(&profile, &(struct transforms){.collapses_recursion = true});
        assert_int_equal(samples_of(&profile, cases[i][1]), 3);
        profile_deinit(&profile);
    }
}

TEST(a_run_of_frames_in_one_object_becomes_one_frame)
{
    struct profile profile;
    begin(&profile);
    add(&profile, "mxYZc", 1, "main");
    add(&profile, "mYc", 2, "main");
    apply(&profile, &(struct transforms){.granularity = GRANULARITY_OBJECT});
    assert_int_equal(samples_of(&profile, "[app][lib.so][app]"), 3);
    profile_deinit(&profile);
}

TEST(a_pool_is_a_thread_name_without_its_digits)
{
    struct profile profile;
    add_three_stacks(&profile);
    apply(&profile, &(struct transforms){.has_root = true, .root.kind = PARTS_POOLS});
    assert_int_equal(samples_of(&profile, "worker-:mxy") + samples_of(&profile, "worker-:mxZ"), 3);
    assert_int_equal(samples_of(&profile, "main:my"), 4);
    profile_deinit(&profile);
}

TEST(a_root_that_the_input_cannot_give_is_refused)
{
    struct profile profile;
    add_three_stacks(&profile);
    unsigned matched;
    struct error *error = transform_profile(
        &profile, &(struct transforms){.has_root = true, .root.kind = PARTS_CPUS}, &matched);
    assert_non_null(error);
    assert_non_null(strstr(error->message, "--sample-cpu"));
    error_destroy(error);
    profile_deinit(&profile);
}

TEST(the_union_of_two_plans_covers_both)
{
    struct load_plan lines = {.frames.lines = true}, threads = {.allows_missing_detail = true},
                     both = lines;
    load_plan_add_label(&threads, TID_KEY);
    assert_false(load_plan_covers(&both, &threads));
    load_plan_add(&both, &threads);
    assert_true(load_plan_covers(&both, &lines) && load_plan_covers(&both, &threads));
    assert_false(load_plan_equal(&both, &threads));
    assert_true(load_plan_keeps_label(&both, &(struct raw_label){.key = TID_KEY}));
    assert_false(load_plan_keeps_label(&both, &(struct raw_label){.key = PID_KEY}));
}

GROUP(transforms, cmocka_unit_test(focus_and_ignore_divide_the_stacks_between_them),
      cmocka_unit_test(hiding_keeps_the_weight_and_matches_objects_too),
      cmocka_unit_test(recursion_keeps_one_turn_of_each_cycle),
      cmocka_unit_test(a_run_of_frames_in_one_object_becomes_one_frame),
      cmocka_unit_test(a_pool_is_a_thread_name_without_its_digits),
      cmocka_unit_test(a_root_that_the_input_cannot_give_is_refused),
      cmocka_unit_test(the_union_of_two_plans_covers_both))
