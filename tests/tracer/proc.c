#include "tests/tracer/proc.h"

#include "tests/tracer/fail.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static FILE *open_entry(int tid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", tid, name);
    FILE *file = fopen(path, "re");
    if (!file)
        fail("cannot open %s: %m", path);
    return file;
}

/* Takes a number, and the one character that follows it. */
static u64 take_number(char **text, int base)
{
    u64 value = strtoull(*text, text, base);
    ++*text;
    return value;
}

/* A line is "START-END r-xp OFFSET MAJOR:MINOR INODE PATH". */
static bool parse_if_executable(char *line, struct mapping *into)
{
    *into = (struct mapping){0};
    into->range.start = take_number(&line, 16);
    into->range.end = take_number(&line, 16);
    if (line[2] != 'x')
        return false;
    line += strlen("r-xp ");
    into->range.file_offset = take_number(&line, 16);
    into->range.major = take_number(&line, 16);
    into->range.minor = take_number(&line, 16);
    into->range.inode = take_number(&line, 10);
    line += strspn(line, " ");
    line[strcspn(line, "\n")] = '\0';
    snprintf(into->path, sizeof into->path, "%s", *line ? line : "//anon");
    return strcmp(line, "[vsyscall]") != 0;
}

mapping_vec proc_executable_mappings(int tid)
{
    mapping_vec mappings = {0};
    FILE *file = open_entry(tid, "maps");
    struct mapping mapping;
    for (char line[2048]; fgets(line, sizeof line, file);) {
        if (parse_if_executable(line, &mapping))
            vec_push(&mappings, mapping);
    }
    fclose(file);
    return mappings;
}

bool proc_name(int tid, char name[NAME_SIZE])
{
    FILE *file = open_entry(tid, "comm");
    bool has_name = fgets(name, NAME_SIZE, file);
    fclose(file);
    if (has_name)
        name[strcspn(name, "\n")] = '\0';
    return has_name;
}

#define STATUS_LINE_SIZE 256

/* The text after the label, within `line`. Empty if there is no such label. */
static const char *status_text(int tid, const char *label, char line[STATUS_LINE_SIZE])
{
    bool is_found = false;
    FILE *file = open_entry(tid, "status");
    while (!is_found && fgets(line, STATUS_LINE_SIZE, file))
        is_found = strncmp(line, label, strlen(label)) == 0;
    fclose(file);
    return is_found ? line + strlen(label) : "";
}

static u64 status_field(int tid, const char *label, int base)
{
    char line[STATUS_LINE_SIZE];
    return strtoull(status_text(tid, label, line), NULL, base);
}

int proc_pid(int tid)
{
    return (int)status_field(tid, "Tgid:", 10);
}

bool proc_has_handler(int tid, int signal_number)
{
    return status_field(tid, "SigCgt:", 16) & BIT(signal_number - 1);
}

bool proc_is_blocked(int tid)
{
    char line[STATUS_LINE_SIZE];
    char state = *status_text(tid, "State:\t", line);
    return state != 'R' && state != 't';
}

u64 proc_entry_point(int tid, unsigned bits)
{
    u64 key = 0, value = 0;
    FILE *file = open_entry(tid, "auxv");
    while (key != AT_ENTRY) {
        if (!fread(&key, bits / 8, 1, file) || !fread(&value, bits / 8, 1, file))
            fail("thread %d has no entry point", tid);
    }
    fclose(file);
    return value;
}

int proc_open_memory(int tid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", tid);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        fail("cannot open %s: %m", path);
    return fd;
}
