/*
 * Writes the Perfetto tracks of each thread, with their slices. A trace's calls are on the thread's
 * own track. The slices of one track must nest, so the thread's states, its instants and each pair
 * of events get a track beneath it. The arguments are borrowed, and nothing here fails.
 */
#pragma once

#include "exporters/common/tracks.h"
#include "exporters/perfetto/callstacks.h"

struct thread_ids {
    u32 pid, tid;
};

/* Perfetto needs ids, so a thread that has none gets some that no real thread has. */
struct thread_ids perfetto_thread_ids(const struct tracks *tracks, const struct track *track);

void perfetto_write_slices(struct callstacks *callstacks, const struct tracks *tracks);

/* Writes a track that belongs to no thread, with one slice as long as the whole trace. */
void perfetto_write_note(struct packet_writer *packets, const struct tracks *tracks,
                         const char *note);
