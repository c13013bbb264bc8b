#include "base/error.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>

struct error *error_create(enum error_kind kind, const char *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *cause = mem_vprintf(format, arguments);
    va_end(arguments);

    struct error *error = NEW(struct error);
    error->kind = kind;
    error->message = file ? mem_printf("%s: %s", file, cause) : mem_strdup(cause);
    free(cause);
    return error;
}

static const char *remedy_for(int number)
{
    switch (number) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
        return "; check the path";
    case ENOSPC:
    case EDQUOT:
        return "; free some space, or use another disk";
    case EFBIG:
        return "; raise the limit with `ulimit -f`";
    case EMFILE:
        return "; raise the limit with `ulimit -n`";
    case EACCES:
    case EROFS:
        return "; check its permissions and those of its directory";
    default:
        return "";
    }
}

struct error *error_from_errno(const char *file, const char *action, int number)
{
    return error_create(number == EPIPE ? ERROR_CLOSED_PIPE : ERROR_SYSTEM, file, "cannot %s: %s%s",
                        action, strerror(number), remedy_for(number));
}

void error_destroy(struct error *error)
{
    if (error)
        free(error->message);
    free(error);
}

struct error *error_first(struct error *first, struct error *second)
{
    if (!first)
        return second;
    error_destroy(second);
    return first;
}
