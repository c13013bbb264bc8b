#include "parser/hpctoolkit/hpctoolkit.h"

#include "base/containers/interner.h"
#include "base/io/utf16.h"
#include "base/text.h"
#include "parser/hpctoolkit/names.h"

#include <expat.h>
#include <float.h>
#include <math.h>

/* expat 2.9 added these two functions, and deprecated those that they replace. */
#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentByteIndex64 XML_GetCurrentByteIndex
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#endif

#define CHUNK_SIZE MIB
#define DECIMAL_LIMIT 9

/* expat goes over an unfinished tag anew with each chunk, so a huge one would take hours. */
#define LONGEST_TAG (16 * MIB)

/* Each open element takes some two hundred bytes, for as few as three in the file. */
#define NESTING_LIMIT 2000000

/* What an id stands for in one of the file's tables. */
struct definition {
    const char *name; /* NULL if nothing */
    u32 metric;       /* NO_ID if it does not add up */
    double period;
};

struct id_table {
    struct interner ids;
    VEC(struct definition) definitions; /* by id */
};

enum table_kind { METRICS, MODULES, FILES, PROCEDURES, TABLE_COUNT };

struct open_scope {
    u32 scope;
    size_t first_held;
    size_t values_before;
};

/* A <Metric>, which is not known to add up until its end. */
struct open_metric {
    const char *spelling;
    const char *id; /* NULL outside one */
    struct hpc_metric metric;
    bool adds_up, counts_events;
    double period;
};

struct reader {
    struct hpc_experiment *experiment;
    XML_Parser xml;
    struct id_table tables[TABLE_COUNT];
    struct open_metric open;
    VEC(struct open_scope) path; /* empty outside the tree */
    VEC(struct hpc_value) held;  /* the values of the scopes on the path */
    size_t bytes_without_a_tag;
    size_t nesting;

    const char **attributes; /* of the current element: names and values in turn */
    int attribute_count;
};

bool hpctoolkit_recognises(struct span start)
{
    struct out copy = {0};
    out_bytes(&copy, start.bytes, start.size);
    utf16_decode_whole(&copy);
    const char *text = out_string(&copy);
    text += strspn(text, UTF8_BYTE_ORDER_MARK " \t\r\n");
    bool is_xml = text_starts(text, "<?xml") || text_starts(text, "<!") ||
                  text_starts(text, "<HPCToolkitExperiment");
    bool recognised = is_xml && strstr(text, "HPCToolkitExperiment");
    out_deinit(&copy);
    return recognised;
}

const char *hpctoolkit_other_file(struct span start)
{
    static const struct {
        const char *magic, *what;
    } files[] = {
        {"HPCTOOLKIT", "part of an HPCToolkit database of the meta.db kind"},
        {"HPCPROF-metricdb", "an HPCToolkit *.metric-db file"},
        {"HPCRUN-", "a raw measurement by HPCToolkit's hpcrun"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        if (span_starts(start, files[i].magic, strlen(files[i].magic)) &&
            memchr(start.bytes, 0, start.size)) /* or it could be folded text */
            return files[i].what;
    }
    return NULL;
}

void hpc_experiment_add_fault(struct hpc_experiment *experiment, struct hpc_fault fault)
{
    if (experiment->fault_count++ < HPC_FAULTS_LISTED)
        vec_push(&experiment->faults, fault);
}

static struct hpc_fault fault_here(const struct reader *self, const char *cause)
{
    i64 offset = XML_GetCurrentByteIndex64(self->xml);
    return (struct hpc_fault){cause, XML_GetCurrentLineNumber64(self->xml), MAX(offset, 0)};
}

static void add_fault(struct reader *self, const char *cause)
{
    hpc_experiment_add_fault(self->experiment, fault_here(self, cause));
}

static const char *attribute_or(const struct reader *self, const char *name, const char *otherwise)
{
    for (int i = 0; i < self->attribute_count; i += 2) {
        if (text_equal(self->attributes[i], name))
            return self->attributes[i + 1];
    }
    return otherwise;
}

static const char *attribute(const struct reader *self, const char *name)
{
    return attribute_or(self, name, "");
}

static char *keep(struct reader *self, const char *text)
{
    return arena_strdup(&self->experiment->arena, text);
}

static struct definition *definition_of(struct id_table *table, const char *id)
{
    u32 index = intern(&table->ids, id);
    if (index == table->definitions.count)
        vec_push(&table->definitions, {.metric = NO_ID});
    return &table->definitions.items[index];
}

static void clear_tables(struct reader *self)
{
    for (struct id_table *table = self->tables; table < self->tables + TABLE_COUNT; table++) {
        interner_deinit(&table->ids);
        vec_deinit(&table->definitions);
        *table = (struct id_table){0};
    }
}

/* An attribute that is either an id in a table or the name itself. */
static const char *name_in(struct reader *self, enum table_kind table, const char *attribute_name)
{
    const char *text = attribute_or(self, attribute_name, NULL);
    if (!text)
        return NULL;
    struct definition *definition = definition_of(&self->tables[table], text);
    if (!definition->name && text_is_digits(text))
        add_fault(self, "it refers to a name that is not in the tables");
    else if (!definition->name)
        definition->name = keep(self, text);
    return definition->name;
}

static bool parse_amount(const char *text, double *amount)
{
    char *end;
    *amount = strtod(text, &end);
    return end != text && !end[strspn(end, " ")] && isfinite(*amount) && *amount >= 0;
}

static u32 decimals_of(double amount)
{
    u32 decimals = 0;
    for (double scale = 1; decimals < DECIMAL_LIMIT; decimals++) {
        double scaled = amount * scale;
        if (fabs(scaled - rint(scaled)) <= scaled * 2 * DBL_EPSILON)
            break;
        scale *= 10;
    }
    return decimals;
}

static void begin_metric(struct reader *self)
{
    struct open_metric *open = &self->open;
    *open = (struct open_metric){.id = keep(self, attribute(self, "i")), .period = 1};
    open->spelling = keep(self, attribute(self, "n"));
    open->adds_up = hpc_parse_metric_name(keep(self, attribute(self, "n")), &open->metric) &&
                    !text_equal(attribute(self, "v"), "derived");
    open->metric.is_inclusive |= text_equal(attribute(self, "t"), "inclusive");
}

static void read_formula(struct reader *self)
{
    self->open.adds_up &=
        hpc_formula_adds_up(attribute(self, "t"), attribute(self, "frm"), self->open.id);
}

static void read_metric_setting(struct reader *self)
{
    const char *name = attribute(self, "n"), *value = attribute(self, "v");
    if (text_equal(name, "units")) {
        self->open.counts_events = text_equal(value, "events");
    } else if (text_equal(name, "period") && !parse_amount(value, &self->open.period)) {
        add_fault(self, "a metric's period is not a number");
        self->open.adds_up = false;
    }
}

static void end_metric(struct reader *self)
{
    struct hpc_experiment *experiment = self->experiment;
    struct open_metric *open = &self->open;
    *definition_of(&self->tables[METRICS], open->id) = (struct definition){
        .name = open->metric.name,
        .metric = open->adds_up ? experiment->metrics.count : NO_ID,
        .period = open->counts_events || !open->period ? 1 : open->period,
    };
    if (open->adds_up)
        vec_push(&experiment->metrics, open->metric);
    else if (!experiment->statistic)
        experiment->statistic = open->spelling;
    open->id = NULL;
}

static void read_definition(struct reader *self, enum table_kind table)
{
    definition_of(&self->tables[table], attribute(self, "i"))->name =
        keep(self, attribute(self, "n"));
}

static void read_value(struct reader *self)
{
    const struct definition *from = definition_of(&self->tables[METRICS], attribute(self, "n"));
    double amount;
    if (!from->name) {
        add_fault(self, "a value belongs to a metric that is not in the table");
    } else if (from->metric == NO_ID) {
        return;
    } else if (!parse_amount(attribute(self, "v"), &amount) || !isfinite(amount * from->period)) {
        add_fault(self, "a value is negative, or not a number");
    } else {
        struct hpc_value value = {vec_last(&self->path)->scope, from->metric,
                                  amount * from->period};
        struct hpc_metric *metric = &self->experiment->metrics.items[value.metric];
        u32 decimals = decimals_of(value.amount);
        metric->decimals = MAX(metric->decimals, decimals);
        vec_push(&self->held, value);
    }
}

static void enter(struct reader *self, u32 scope)
{
    vec_push(&self->path, {scope, self->held.count, self->experiment->values.count});
}

static void begin_scope(struct reader *self, enum hpc_scope_kind kind)
{
    struct hpc_experiment *experiment = self->experiment;
    u64 line = strtoull(attribute(self, "l"), NULL, 10); /* the first of "12-20" */
    struct hpc_scope scope = {
        .kind = kind,
        .parent = vec_last(&self->path)->scope,
        .name = name_in(self, PROCEDURES, "n"),
        .module = name_in(self, MODULES, "lm"),
        .file = name_in(self, FILES, "f"),
        .line = line <= INT32_MAX ? line : 0,
        .xml_line = XML_GetCurrentLineNumber64(self->xml),
    };
    if (kind == HPC_INLINED && (!scope.name || !*scope.name || text_equal(scope.name, "<inline>")))
        scope.kind = HPC_ELSEWHERE;
    enter(self, experiment->scopes.count);
    vec_push(&experiment->scopes, scope);
}

static void end_scope(struct reader *self)
{
    struct hpc_experiment *experiment = self->experiment;
    struct open_scope open = self->path.items[--self->path.count];
    for (size_t i = open.first_held; i < self->held.count; i++)
        vec_push(&experiment->values, self->held.items[i]);
    self->held.count = open.first_held;
    if (experiment->values.count == open.values_before && open.scope != HPC_ROOT)
        experiment->scopes.count = open.scope;
}

static bool is_scope(const char *element, enum hpc_scope_kind *kind)
{
    static const struct {
        const char *element;
        enum hpc_scope_kind kind;
    } scopes[] = {
        {"PF", HPC_PROCEDURE}, {"C", HPC_CALL},     {"S", HPC_STATEMENT},
        {"L", HPC_LOOP},       {"Pr", HPC_INLINED},
    };
    for (size_t i = 0; i < ARRAY_SIZE(scopes); i++) {
        if (text_equal(element, scopes[i].element)) {
            *kind = scopes[i].kind;
            return true;
        }
    }
    return false;
}

static void begin_in_tree(struct reader *self, const char *element)
{
    enum hpc_scope_kind kind;
    if (text_equal(element, "M"))
        read_value(self);
    else if (is_scope(element, &kind))
        begin_scope(self, kind);
}

static void begin_in_metric(struct reader *self, const char *element)
{
    if (text_equal(element, "MetricFormula"))
        read_formula(self);
    else if (text_equal(element, "NV"))
        read_metric_setting(self);
}

static void begin_in_head(struct reader *self, const char *element)
{
    if (text_equal(element, "Procedure"))
        read_definition(self, PROCEDURES);
    else if (text_equal(element, "File"))
        read_definition(self, FILES);
    else if (text_equal(element, "LoadModule"))
        read_definition(self, MODULES);
    else if (text_equal(element, "Metric"))
        begin_metric(self);
    else if (text_equal(element, "MetricDB"))
        self->experiment->has_values_elsewhere = true;
    else if (text_equal(element, "Header"))
        self->experiment->program = keep(self, attribute(self, "n"));
    else if (text_equal(element, "SecHeader"))
        clear_tables(self);
    else if (text_equal(element, "SecCallPathProfileData"))
        enter(self, HPC_ROOT);
    else if (text_equal(element, "SecFlatProfileData"))
        self->experiment->has_flat_profile = true;
}

static void refuse(struct reader *self, const char *cause)
{
    self->experiment->stop = fault_here(self, cause);
    XML_SetElementHandler(self->xml, NULL, NULL); /* an empty element would still end */
    XML_StopParser(self->xml, XML_FALSE);
}

static void on_start(void *context, const char *element, const char **attributes)
{
    struct reader *self = context;
    self->bytes_without_a_tag = 0;
    if (++self->nesting > NESTING_LIMIT) {
        refuse(self, "its elements are nested more than two million deep");
        return;
    }
    self->attributes = attributes;
    /* The DTD's default attributes are ignored, since a long one would be read for every tag. */
    self->attribute_count = XML_GetSpecifiedAttributeCount(self->xml);
    if (self->path.count)
        begin_in_tree(self, element);
    else if (self->open.id)
        begin_in_metric(self, element);
    else
        begin_in_head(self, element);
}

static void on_end(void *context, const char *element)
{
    struct reader *self = context;
    enum hpc_scope_kind kind;
    self->bytes_without_a_tag = 0;
    self->nesting--;
    if (self->path.count > 1 ? is_scope(element, &kind)
                             : self->path.count && text_equal(element, "SecCallPathProfileData"))
        end_scope(self);
    else if (self->open.id && text_equal(element, "Metric"))
        end_metric(self);
}

/* With no handler for declarations of entities, they come here, a word at a time. */
static void on_other_markup(void *context, const char *text, int size)
{
    struct reader *self = context;
    if (span_starts((struct span){(const u8 *)text, size}, "<!ENTITY", strlen("<!ENTITY")))
        refuse(self, "it declares an XML entity, which hpcprof never does");
}

/* Only the prolog can declare anything. */
static void on_end_of_doctype(void *context)
{
    const struct reader *self = context;
    XML_SetDefaultHandler(self->xml, NULL);
}

/* False when the reading is to stop. The end of the file is given as no bytes. */
static bool parse(struct reader *self, struct span bytes)
{
    struct hpc_experiment *experiment = self->experiment;
    self->bytes_without_a_tag += bytes.size;
    if (self->bytes_without_a_tag > LONGEST_TAG) {
        experiment->stop = fault_here(self, "there is no complete XML tag in 16 MiB of data");
        return false;
    }
    if (XML_Parse(self->xml, (const char *)bytes.bytes, (int)bytes.size, !bytes.size))
        return bytes.size != 0;

    enum XML_Error code = XML_GetErrorCode(self->xml);
    if (code == XML_ERROR_NO_MEMORY)
        out_of_memory();
    bool is_cut = code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                  code == XML_ERROR_PARTIAL_CHAR;
    if (is_cut)
        experiment->stop = fault_here(self, "the file is truncated");
    else if (code != XML_ERROR_ABORTED)
        experiment->stop =
            fault_here(self, arena_printf(&experiment->arena, "the XML is malformed: %s",
                                          XML_ErrorString(code)));
    return false;
}

struct error *hpc_experiment_read(struct hpc_experiment *experiment, struct span start,
                                  struct source *source)
{
    *experiment = (struct hpc_experiment){.program = ""};
    vec_push(&experiment->scopes, {.kind = HPC_RUN, .xml_line = 1});
    struct reader self = {.experiment = experiment, .xml = XML_ParserCreate(NULL)};
    if (!self.xml)
        out_of_memory();
    XML_SetUserData(self.xml, &self);
    XML_SetElementHandler(self.xml, on_start, on_end);
    XML_SetDefaultHandler(self.xml, on_other_markup);
    XML_SetEndDoctypeDeclHandler(self.xml, on_end_of_doctype);

    u8 *chunk = mem_alloc(CHUNK_SIZE, 1);
    struct error *error = NULL;
    for (struct span bytes = start; !error && parse(&self, bytes);) {
        bytes = (struct span){chunk, source_read(source, chunk, CHUNK_SIZE)};
        error = source_check_can_hold(source, source->offset); /* any of it may be kept */
    }
    if (source->fault)
        experiment->stop = fault_here(&self, keep(&self, source->fault));
    while (self.path.count) {
        experiment->scopes.items[vec_last(&self.path)->scope].is_cut = true;
        end_scope(&self);
    }

    free(chunk);
    XML_ParserFree(self.xml);
    clear_tables(&self);
    vec_deinit(&self.path);
    vec_deinit(&self.held);
    return error;
}

void hpc_experiment_deinit(struct hpc_experiment *experiment)
{
    vec_deinit(&experiment->metrics);
    vec_deinit(&experiment->scopes);
    vec_deinit(&experiment->values);
    vec_deinit(&experiment->faults);
    arena_deinit(&experiment->arena);
}
