/*
 * The experiment.xml of an HPCToolkit database: a list of metrics, and a tree of scopes that have
 * values of them.
 *
 *     <PF n="main">                  a procedure
 *       <L l="7">                    a loop in it
 *         <S l="8"> <M/> </S>        a statement, and its value of a metric
 *         <C l="9"> <PF n="f"> ...   a call, and what it called
 *
 * Names that the file gives by way of its tables are looked up here. Nothing that it refers to is
 * ever opened, and no entity is expanded.
 */
#pragma once

#include "base/containers/arena.h"
#include "base/containers/vec.h"
#include "parser/hpctoolkit/names.h"
#include "parser/source.h"

#define HPC_FAULTS_LISTED 8

/* The root is scope 0, and stands for the whole run. */
#define HPC_ROOT 0

enum hpc_scope_kind {
    HPC_RUN,
    HPC_PROCEDURE,
    HPC_INLINED,
    HPC_ELSEWHERE, /* lines from another place, which belong to no function of their own */
    HPC_LOOP,
    HPC_CALL,
    HPC_STATEMENT,
};

struct hpc_scope {
    enum hpc_scope_kind kind;
    u32 parent;
    const char *name, *module, *file; /* NULL where the element has none */
    u32 line;                         /* in the source; 0 if not known */
    u32 xml_line;
    bool is_cut; /* the reading stopped inside it */
};

struct hpc_value {
    u32 scope, metric;
    double amount; /* finite, and not negative */
};

struct hpc_fault {
    const char *cause;
    u64 line, offset;
};

struct hpc_experiment {
    const char *program;
    VEC(struct hpc_metric) metrics;
    VEC(struct hpc_scope) scopes; /* each before those within it; only those that lead to values */
    VEC(struct hpc_value) values; /* a scope's come after those of the scopes within it */

    const char *statistic;     /* the first metric that does not add up, as it is spelled */
    bool has_values_elsewhere; /* it names files of values */
    bool has_flat_profile;     /* which is not read */

    VEC(struct hpc_fault) faults; /* the first few, each of which cost one value or name */
    size_t fault_count;
    struct hpc_fault stop; /* has a cause if the reading ended early */

    struct arena arena;
};

/* Whether these are the first bytes of an experiment.xml. */
bool hpctoolkit_recognises(struct span start);

/* If they are those of another of HPCToolkit's files, says what that is; otherwise NULL. */
const char *hpctoolkit_other_file(struct span start);

/*
 * Reads `start`, which has been taken from `source` already, and then the rest. Bad XML is noted in
 * the experiment, and only a file that is over the budget is an error. Needs deinit either way.
 */
struct error *hpc_experiment_read(struct hpc_experiment *experiment, struct span start,
                                  struct source *source);
void hpc_experiment_deinit(struct hpc_experiment *experiment);

/* Counts a fault, and lists it if it is among the first. */
void hpc_experiment_add_fault(struct hpc_experiment *experiment, struct hpc_fault fault);
