/*
 *     symbol ──▶ instruction ──▶ its innermost frame ──▶ the frame that this is inlined in ──▶ …
 *
 * Rows, nodes and edges refer to an instruction by a number that is twice its index, plus 1 if
 * their address is within it and not at its start. A caller's address is within its call, so a
 * caller that is at the start of an instruction was interrupted there.
 */
#include "exporters/report/listing.h"

struct listed_frame {
    u32 parent; /* or NO_ID */
    text_id name, file;
    u32 line;
};

struct listed_fault {
    u32 function, fault; /* indexes into the job's texts */
};

struct listing_packer {
    const struct packer *packer;
    const struct profile *profile;
    const struct code_listing *listing;
    VEC(struct listed_symbol) symbols; /* those that have instructions */
};

static const struct location *location_at(const struct listing_packer *self, size_t index)
{
    return profile_location(self->profile, self->listing->instructions.items[index].location);
}

static void pack_symbols(const struct listing_packer *self)
{
    struct pack *pack = self->packer->pack;
    json_begin_object(&pack->json, "symbols");
    pack_column(pack, "first", symbol, &self->symbols, symbol->first);
    pack_column(pack, "count", symbol, &self->symbols, symbol->count);
    pack_column(pack, "object", symbol, &self->symbols,
                path_of(self->packer, location_at(self, symbol->first)->object));
    json_end_object(&pack->json);
}

static void pack_faults(const struct listing_packer *self)
{
    struct pack *pack = self->packer->pack;
    TABLE(struct listed_fault) faults = {0};
    vec_foreach (listed, &self->listing->locations) {
        const char *fault = self->listing->symbols.items[listed->symbol].fault;
        if (!fault)
            continue;
        u32 function = text_of(self->packer, profile_real_name(self->profile, listed->location));
        table_intern(&faults, &(struct listed_fault){.function = function,
                                                     .fault = intern(self->packer->texts, fault)});
    }
    json_begin_object(&pack->json, "faults");
    pack_column(pack, "function", at, &faults, at->function);
    pack_column(pack, "fault", at, &faults, at->fault);
    json_end_object(&pack->json);
    table_deinit(&faults);
}

/* Returns each instruction's innermost frame. The caller frees the array. */
static u32 *pack_frames(const struct listing_packer *self)
{
    const struct profile *profile = self->profile;
    TABLE(struct listed_frame) frames = {0};
    u32 *innermost = NEW_ARRAY(u32, self->listing->instructions.count);
    for (size_t i = 0; i < self->listing->instructions.count; i++) {
        const struct location *location = location_at(self, i);
        innermost[i] = NO_ID;
        for (u32 depth = 0; depth < location->frame_count; depth++) {
            const struct frame *frame = &profile->frames.items[location->frames[depth]];
            struct listed_frame key = {.parent = innermost[i],
                                       .name = profile->functions.items[frame->function].name,
                                       .file = frame->file,
                                       .line = frame->line};
            innermost[i] = table_intern(&frames, &key);
        }
    }
    struct pack *pack = self->packer->pack;
    json_begin_object(&pack->json, "frames");
    pack_column(pack, "parent", frame, &frames, plus_one(frame->parent));
    pack_column(pack, "name", frame, &frames, text_of(self->packer, frame->name));
    pack_column(pack, "file", frame, &frames, text_of(self->packer, frame->file));
    pack_column(pack, "line", frame, &frames, frame->line);
    json_end_object(&pack->json);
    table_deinit(&frames);
    return innermost;
}

static u64 address_of(const struct listing_packer *self, const struct listed_instruction *listed)
{
    return profile_location(self->profile, listed->location)->address;
}

/* By instruction: 1 for a jump up within its symbol, 2 for one down, and otherwise 0. */
static u8 *find_directions(const struct listing_packer *self)
{
    u8 *directions = NEW_ARRAY(u8, self->listing->instructions.count);
    vec_foreach (symbol, &self->symbols) {
        u64 start = location_at(self, symbol->first)->address;
        for (size_t i = symbol->first; i < symbol->first + symbol->count; i++) {
            const struct listed_instruction *at = &self->listing->instructions.items[i];
            if (at->has_target && at->target_offset &&
                at->target_address - at->target_offset == start)
                directions[i] = at->target_address > address_of(self, at) ? 2 : 1;
        }
    }
    return directions;
}

static void pack_listed_instructions(const struct listing_packer *self)
{
    const struct packer *packer = self->packer;
    struct pack *pack = packer->pack;
    __auto_type list = &self->listing->instructions;
    u32 *frames = pack_frames(self);
    u8 *directions = find_directions(self);
    json_begin_object(&pack->json, "instructions");
    pack_column(pack, "high", at, list, address_of(self, at) >> 32);
    pack_column(pack, "lowStep", at, list,
                (u32)(address_of(self, at) - (at == list->items ? 0 : address_of(self, at - 1))));
    pack_column(pack, "text", at, list,
                text_of(packer, profile_location(self->profile, at->location)->disassembly));
    pack_column(pack, "frame", at, list, frames[at - list->items]);
    pack_column(pack, "direction", at, list, directions[at - list->items]);
    pack_column(pack, "hasTarget", at, list, at->has_target);
    pack_column(pack, "target", at, list,
                text_of(packer, directions[at - list->items] ? NO_ID : at->target_name));
    pack_column(pack, "targetOffset", at, list,
                directions[at - list->items] ? 0 : at->target_offset);
    json_end_object(&pack->json);
    free(directions);
    free(frames);
}

/*
 * A transform can give a location another function than its symbol's, and then it was not among
 * those that were asked for. Generated code cannot be found by its offset, which is reused.
 */
static const struct listed_symbol *find_symbol(const struct listing_packer *self, u32 id)
{
    u32 known = code_listing_symbol_of(self->listing, id);
    if (known != NO_ID)
        return &self->listing->symbols.items[known];
    const struct location *location = profile_location(self->profile, id);
    if (location->object == NO_ID ||
        self->profile->objects.items[location->object].kind == CODE_JIT)
        return NULL;
    vec_foreach (symbol, &self->symbols) {
        const struct location *first = location_at(self, symbol->first),
                              *last = location_at(self, symbol->first + symbol->count - 1);
        if (first->object == location->object && first->offset <= location->offset &&
            location->offset < last->offset + last->length)
            return symbol;
    }
    return NULL;
}

static u32 find_listed(const struct listing_packer *self, u32 id)
{
    const struct profile *profile = self->profile;
    const struct location *location = profile_location(profile, id);
    const struct listed_symbol *symbol = find_symbol(self, id);
    bool is_unplaced = profile->frames.items[location->frames[0]].flags & FRAME_UNPLACED;
    if (!symbol || !symbol->count || is_unplaced)
        return NO_ID;
    size_t index = code_listing_find(self->listing, profile, symbol, location->offset);
    return 2 * index + (location->offset != location_at(self, index)->offset);
}

u32 *pack_listing(const struct packer *packer, const struct code_listing *listing)
{
    if (!listing)
        return NULL;
    struct listing_packer self = {.packer = packer, .profile = packer->profile, .listing = listing};
    vec_foreach (symbol, &listing->symbols) {
        if (symbol->count)
            vec_push(&self.symbols, *symbol);
    }
    json_begin_object(packer->json, "listing");
    pack_symbols(&self);
    pack_faults(&self);
    pack_listed_instructions(&self);
    json_end_object(packer->json);

    u32 *listed_of = NEW_ARRAY(u32, profile_location_count(self.profile));
    for (u32 id = 0; id < profile_location_count(self.profile); id++)
        listed_of[id] = find_listed(&self, id);
    vec_deinit(&self.symbols);
    return listed_of;
}
