#include "cli/terminal/status_line.h"

#include "base/io/file.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_REST "\033[K"
#define USUAL_WIDTH 80

/*
 * These are global so that a signal handler can reach them. The lock of stderr keeps writers apart.
 */
static atomic_bool is_drawn, is_abandoned;

bool status_line_is_possible(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && text_equal(kind, "dumb"));
}

size_t status_line_width(void)
{
    struct winsize size;
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return 0;
    bool is_known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col;
    return (is_known ? size.ws_col : USUAL_WIDTH) - 1; /* the last column would wrap */
}

static void erase(void)
{
    if (atomic_exchange(&is_drawn, false))
        write_all(STDERR_FILENO, "\r" ERASE_REST, strlen("\r" ERASE_REST));
}

void status_line_draw(const char *text)
{
    char *line = mem_printf("\r%s" ERASE_REST "\r", text);
    flockfile(stderr);
    is_drawn = true;
    if (!is_abandoned)
        write_all(STDERR_FILENO, line, strlen(line));
    funlockfile(stderr);
    free(line);
}

void status_line_replace(int fd, const char *bytes, size_t size)
{
    flockfile(stderr);
    erase();
    write_all(fd, bytes, size);
    funlockfile(stderr);
}

void status_line_abandon(void)
{
    is_abandoned = true;
    erase();
}
