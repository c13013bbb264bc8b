/*
 * pt-libipt TRACE [ADDRESS SIZE OFFSET PATH]...
 *
 * Prints the address of each instruction that libipt finds in a file of raw packets, given the
 * mapped code. An error is a line that starts with "error", after which it goes on at the next PSB.
 */
#include "base/io/file.h"
#include "tests/tracer/fail.h"

#include <intel-pt.h>
#include <stdio.h>
#include <stdlib.h>

/* Returns the error that ended it. */
static int print_stretch(struct pt_insn_decoder *decoder, int status)
{
    while (status >= 0) {
        if (status & pts_event_pending) {
            struct pt_event event;
            status = pt_insn_event(decoder, &event, sizeof event);
            continue;
        }
        struct pt_insn instruction = {0};
        status = pt_insn_next(decoder, &instruction, sizeof instruction);
        if (instruction.iclass != ptic_error)
            printf("%" PRIx64 "\n", instruction.ip);
    }
    return status;
}

static u64 number(const char *text)
{
    return strtoull(text, NULL, 0);
}

int main(int count, char **arguments)
{
    struct out trace = {0};
    if (count % 4 != 2 || file_read_whole(arguments[1], &trace, SIZE_MAX))
        fail("usage: TRACE [ADDRESS SIZE OFFSET PATH]...");
    struct pt_config config;
    pt_config_init(&config);
    config.begin = (u8 *)trace.bytes;
    config.end = config.begin + trace.size;
    struct pt_insn_decoder *decoder = pt_insn_alloc_decoder(&config);
    if (!decoder)
        fail("libipt has no decoder for %s", arguments[1]);

    for (char **map = &arguments[2]; *map; map += 4) {
        if (pt_image_add_file(pt_insn_get_image(decoder), map[3], number(map[2]), number(map[1]),
                              NULL, number(map[0])) < 0)
            fail("libipt cannot read %s", map[3]);
    }
    for (int status; (status = pt_insn_sync_forward(decoder)) != -pte_eos;) {
        status = print_stretch(decoder, status);
        if (status == -pte_eos)
            break;
        printf("error %s\n", pt_errstr(pt_errcode(status)));
    }
    pt_insn_free_decoder(decoder);
    out_deinit(&trace);
    return 0;
}
