#include "daemon/host/metadata.h"

#include <string.h>

#include "proto/text.h"

/* The tables of ECMA-335 II.22 that are read, or whose sizes decide the width of a column. */
enum table {
    MODULE,
    TYPE_REF,
    TYPE_DEF,
    FIELD_PTR,
    FIELD,
    METHOD_PTR,
    METHOD_DEF,
    PARAM_PTR,
    PARAM,
    INTERFACE_IMPL,
    MEMBER_REF,
    CONSTANT,
    CUSTOM_ATTRIBUTE,
    FIELD_MARSHAL,
    DECL_SECURITY,
    CLASS_LAYOUT,
    FIELD_LAYOUT,
    STANDALONE_SIG,
    EVENT_MAP,
    EVENT_PTR,
    EVENT,
    PROPERTY_MAP,
    PROPERTY_PTR,
    PROPERTY,
    METHOD_SEMANTICS,
    METHOD_IMPL,
    MODULE_REF,
    TYPE_SPEC,
    N_READ_TABLES,
    ASSEMBLY = 0x20,
    ASSEMBLY_REF = 0x23,
    FILE_TABLE = 0x26,
    EXPORTED_TYPE,
    MANIFEST_RESOURCE,
    GENERIC_PARAM = 0x2A,
    METHOD_SPEC,
    GENERIC_PARAM_CONSTRAINT,
    N_TABLES = 64,
};

enum column {
    END,
    SHORT,
    LONG,
    STRING,
    GUID,
    BLOB,
    A_TYPE_DEF,
    A_FIELD,
    A_METHOD,
    A_PARAM,
    AN_EVENT,
    A_PROPERTY,
    ANY_TYPE,
    CONSTANT_OWNER,
    ATTRIBUTE_OWNER,
    MARSHAL_OWNER,
    SECURITY_OWNER,
    MEMBER_OWNER,
    SEMANTICS_OWNER,
    ANY_METHOD,
    ATTRIBUTE_CONSTRUCTOR,
    SCOPE,
    N_COLUMNS,
};

#define BIT(table) (UINT64_C(1) << (table))

/* A column that points at a row: the tables it can point into, and the low bits that tell which. */
static const struct {
    unsigned tag_bits;
    uint64_t tables;
} references[N_COLUMNS] = {
    [A_TYPE_DEF] = { 0, BIT(TYPE_DEF) },
    [A_FIELD] = { 0, BIT(FIELD) },
    [A_METHOD] = { 0, BIT(METHOD_DEF) },
    [A_PARAM] = { 0, BIT(PARAM) },
    [AN_EVENT] = { 0, BIT(EVENT) },
    [A_PROPERTY] = { 0, BIT(PROPERTY) },
    [ANY_TYPE] = { 2, BIT(TYPE_DEF) | BIT(TYPE_REF) | BIT(TYPE_SPEC) },
    [CONSTANT_OWNER] = { 2, BIT(FIELD) | BIT(PARAM) | BIT(PROPERTY) },
    [ATTRIBUTE_OWNER] = { 5, BIT(METHOD_DEF) | BIT(FIELD) | BIT(TYPE_REF) | BIT(TYPE_DEF) | BIT(PARAM) |
                                 BIT(INTERFACE_IMPL) | BIT(MEMBER_REF) | BIT(MODULE) | BIT(DECL_SECURITY) |
                                 BIT(PROPERTY) | BIT(EVENT) | BIT(STANDALONE_SIG) | BIT(MODULE_REF) |
                                 BIT(TYPE_SPEC) | BIT(ASSEMBLY) | BIT(ASSEMBLY_REF) | BIT(FILE_TABLE) |
                                 BIT(EXPORTED_TYPE) | BIT(MANIFEST_RESOURCE) | BIT(GENERIC_PARAM) |
                                 BIT(GENERIC_PARAM_CONSTRAINT) | BIT(METHOD_SPEC) },
    [MARSHAL_OWNER] = { 1, BIT(FIELD) | BIT(PARAM) },
    [SECURITY_OWNER] = { 2, BIT(TYPE_DEF) | BIT(METHOD_DEF) | BIT(ASSEMBLY) },
    [MEMBER_OWNER] = { 3,
                       BIT(TYPE_DEF) | BIT(TYPE_REF) | BIT(MODULE_REF) | BIT(METHOD_DEF) | BIT(TYPE_SPEC) },
    [SEMANTICS_OWNER] = { 1, BIT(EVENT) | BIT(PROPERTY) },
    [ANY_METHOD] = { 1, BIT(METHOD_DEF) | BIT(MEMBER_REF) },
    [ATTRIBUTE_CONSTRUCTOR] = { 3, BIT(METHOD_DEF) | BIT(MEMBER_REF) },
    [SCOPE] = { 2, BIT(MODULE) | BIT(MODULE_REF) | BIT(ASSEMBLY_REF) | BIT(TYPE_REF) },
};

static const enum column columns[N_READ_TABLES][7] = {
    [MODULE] = { SHORT, STRING, GUID, GUID, GUID },
    [TYPE_REF] = { SCOPE, STRING, STRING },
    [TYPE_DEF] = { LONG, STRING, STRING, ANY_TYPE, A_FIELD, A_METHOD },
    [FIELD_PTR] = { A_FIELD },
    [FIELD] = { SHORT, STRING, BLOB },
    [METHOD_PTR] = { A_METHOD },
    [METHOD_DEF] = { LONG, SHORT, SHORT, STRING, BLOB, A_PARAM },
    [PARAM_PTR] = { A_PARAM },
    [PARAM] = { SHORT, SHORT, STRING },
    [INTERFACE_IMPL] = { A_TYPE_DEF, ANY_TYPE },
    [MEMBER_REF] = { MEMBER_OWNER, STRING, BLOB },
    [CONSTANT] = { SHORT, CONSTANT_OWNER, BLOB },
    [CUSTOM_ATTRIBUTE] = { ATTRIBUTE_OWNER, ATTRIBUTE_CONSTRUCTOR, BLOB },
    [FIELD_MARSHAL] = { MARSHAL_OWNER, BLOB },
    [DECL_SECURITY] = { SHORT, SECURITY_OWNER, BLOB },
    [CLASS_LAYOUT] = { SHORT, LONG, A_TYPE_DEF },
    [FIELD_LAYOUT] = { LONG, A_FIELD },
    [STANDALONE_SIG] = { BLOB },
    [EVENT_MAP] = { A_TYPE_DEF, AN_EVENT },
    [EVENT_PTR] = { AN_EVENT },
    [EVENT] = { SHORT, STRING, ANY_TYPE },
    [PROPERTY_MAP] = { A_TYPE_DEF, A_PROPERTY },
    [PROPERTY_PTR] = { A_PROPERTY },
    [PROPERTY] = { SHORT, STRING, BLOB },
    [METHOD_SEMANTICS] = { SHORT, A_METHOD, SEMANTICS_OWNER },
    [METHOD_IMPL] = { A_TYPE_DEF, ANY_METHOD, ANY_METHOD },
    [MODULE_REF] = { STRING },
    [TYPE_SPEC] = { BLOB },
};

/* Tags of those references, and bytes of signatures (II.23). */
enum { TAG_TYPE_DEF = 0, TAG_TYPE_REF = 1, TAG_TYPE_SPEC = 2 };
enum { OWNER_METHOD = 0, OWNER_TYPE = 3, CONSTRUCTOR_REF = 3, MEMBER_OF_REF = 1, MEMBER_OF_SPEC = 4 };
enum { SIGNATURE_CLASS = 0x12, SIGNATURE_GENERIC = 0x15 };

struct assembly {
    const char *image;
    size_t size;
    size_t strings, blobs, starts[N_READ_TABLES];
    uint32_t rows[N_TABLES];
    unsigned widths[N_COLUMNS];
};

/* Every read goes through here or name_at, and finds zeros past the end of the file. */
static uint32_t number_at(const struct assembly *assembly, size_t at, unsigned width)
{
    uint32_t value = 0;
    for (unsigned i = 0; i < width && at + i < assembly->size; i++)
        value |= (uint32_t)(unsigned char)assembly->image[at + i] << (8 * i);
    return value;
}

static const char *name_at(const struct assembly *assembly, size_t at)
{
    return at < assembly->size && memchr(assembly->image + at, 0, assembly->size - at) ? assembly->image + at
                                                                                       : "";
}

/* Reads a compressed integer (II.23.2) and moves past it. A byte under 0x80 is itself. */
static uint32_t take(const struct assembly *assembly, size_t *at)
{
    uint32_t first = number_at(assembly, (*at)++, 1);
    if (first < 0x80)
        return first;
    uint32_t value = first & (first < 0xC0 ? 0x3F : 0x1F);
    for (int more = first < 0xC0 ? 1 : 3; more > 0; more--)
        value = value << 8 | number_at(assembly, (*at)++, 1);
    return value;
}

static size_t row_size(const struct assembly *assembly, enum table table, unsigned first_columns)
{
    size_t size = 0;
    for (unsigned i = 0; i < first_columns; i++)
        size += assembly->widths[columns[table][i]];
    return size;
}

/* Rows count from 1, and columns from 0. */
static uint32_t cell(const struct assembly *assembly, enum table table, uint32_t row, unsigned column)
{
    size_t at = assembly->starts[table] + (row - 1) * row_size(assembly, table, LENGTH(columns[0]));
    return number_at(assembly, at + row_size(assembly, table, column),
                     assembly->widths[columns[table][column]]);
}

static size_t blob_at(const struct assembly *assembly, enum table table, uint32_t row, unsigned column)
{
    size_t at = assembly->blobs + cell(assembly, table, row, column);
    take(assembly, &at);
    return at;
}

/* From an address in the loaded image to a place in the file (II.25.3). */
static size_t place_of(const struct assembly *assembly, size_t pe, uint32_t address)
{
    size_t section = pe + 24 + number_at(assembly, pe + 20, 2);
    for (uint32_t left = number_at(assembly, pe + 6, 2); left > 0; left--, section += 40) {
        uint32_t start = number_at(assembly, section + 12, 4);
        if (address >= start && address - start < number_at(assembly, section + 16, 4))
            return (size_t)number_at(assembly, section + 20, 4) + (address - start);
    }
    return assembly->size;
}

/* The place of the metadata root (II.24.2.1). */
static size_t find_root(const struct assembly *assembly)
{
    size_t pe = number_at(assembly, 0x3C, 4);
    bool wide = number_at(assembly, pe + 24, 2) == 0x20B;
    size_t cli = place_of(assembly, pe, number_at(assembly, pe + (wide ? 248 : 232), 4));
    return place_of(assembly, pe, number_at(assembly, cli + 8, 4));
}

static size_t find_stream(const struct assembly *assembly, size_t root, const char *wanted)
{
    size_t at = root + 20 + number_at(assembly, root + 12, 4);
    for (uint32_t left = number_at(assembly, at - 2, 2); left > 0; left--) {
        const char *name = name_at(assembly, at + 8);
        if (text_equal(name, wanted))
            return root + number_at(assembly, at, 4);
        at += 8 + (strlen(name) + 4) / 4 * 4;
    }
    return assembly->size;
}

static void measure_columns(struct assembly *assembly, uint32_t heap_sizes)
{
    assembly->widths[SHORT] = 2;
    assembly->widths[LONG] = 4;
    for (unsigned heap = STRING; heap <= BLOB; heap++)
        assembly->widths[heap] = heap_sizes & 1U << (heap - STRING) ? 4 : 2;
    for (unsigned column = A_TYPE_DEF; column < N_COLUMNS; column++) {
        assembly->widths[column] = 2;
        for (unsigned table = 0; table < N_TABLES; table++)
            if (references[column].tables & BIT(table) &&
                assembly->rows[table] >> (16 - references[column].tag_bits))
                assembly->widths[column] = 4;
    }
}

/* II.24.2.6. Succeeds only if the tables lie inside the file, which bounds every loop over rows. */
static bool lay_out(struct assembly *assembly)
{
    size_t root = find_root(assembly), header = find_stream(assembly, root, "#~"), at = header + 24;
    assembly->strings = find_stream(assembly, root, "#Strings");
    assembly->blobs = find_stream(assembly, root, "#Blob");
    for (unsigned table = 0; table < N_TABLES; table++) {
        if (number_at(assembly, header + 8 + table / 8, 1) & 1U << table % 8) {
            assembly->rows[table] = number_at(assembly, at, 4);
            at += 4;
        }
    }
    measure_columns(assembly, number_at(assembly, header + 6, 1));
    for (enum table table = 0; table < N_READ_TABLES; table++) {
        assembly->starts[table] = at;
        at += assembly->rows[table] * row_size(assembly, table, LENGTH(columns[0]));
    }
    return at <= assembly->size;
}

/* Reads a class from a signature, as an ANY_TYPE, and stops before its type arguments. Else 0. */
static uint32_t take_class(const struct assembly *assembly, size_t *at)
{
    uint32_t kind = take(assembly, at);
    if (kind == SIGNATURE_GENERIC)
        kind = take(assembly, at);
    return kind == SIGNATURE_CLASS ? take(assembly, at) : 0;
}

/* `type` is an ANY_TYPE. */
static char *class_name(const struct assembly *assembly, uint32_t type, struct arena *arena)
{
    enum table table = (type & 3) == TAG_TYPE_DEF ? TYPE_DEF : TYPE_REF;
    const char *name =
        type >> 2 ? name_at(assembly, assembly->strings + cell(assembly, table, type >> 2, 1)) : "";
    return metadata_bare_name(arena, name, strlen(name));
}

/* The class that row `row` of the attributes names, if it is an `attribute` and names one. */
static const char *named_class(const struct assembly *assembly, uint32_t row, const char *attribute,
                               struct arena *arena)
{
    uint32_t constructor = cell(assembly, CUSTOM_ATTRIBUTE, row, 1);
    if ((constructor & 7) != CONSTRUCTOR_REF)
        return NULL;
    uint32_t owner = cell(assembly, MEMBER_REF, constructor >> 3, 0);
    if ((owner & 7) == MEMBER_OF_SPEC) {
        size_t at = blob_at(assembly, TYPE_SPEC, owner >> 3, 0);
        if (!text_equal(class_name(assembly, take_class(assembly, &at), arena), attribute))
            return NULL;
        take(assembly, &at); /* the number of type arguments */
        return class_name(assembly, take_class(assembly, &at), arena);
    }
    /* A constructor's signature is its convention, its parameter count, void, and then the parameters. */
    size_t parameter = blob_at(assembly, MEMBER_REF, constructor >> 3, 2) + 3;
    if ((owner & 7) != MEMBER_OF_REF || number_at(assembly, parameter, 1) != SIGNATURE_CLASS ||
        !text_equal(class_name(assembly, owner >> 3 << 2 | TAG_TYPE_REF, arena), attribute))
        return NULL;
    size_t at = blob_at(assembly, CUSTOM_ATTRIBUTE, row, 2) + 2;
    size_t length = take(assembly, &at);
    return at + length <= assembly->size ? metadata_bare_name(arena, assembly->image + at, length) : NULL;
}

/* The TYPE_DEF row that bears an attribute, or whose method does; else 0. */
static uint32_t bearer(const struct assembly *assembly, uint32_t row)
{
    uint32_t owner = cell(assembly, CUSTOM_ATTRIBUTE, row, 0), type = 0;
    if ((owner & 31) == OWNER_TYPE)
        return owner >> 5;
    if ((owner & 31) != OWNER_METHOD)
        return 0;
    /* Each class owns the methods from its own first to the next class's first. */
    for (uint32_t step = 1U << 24; step > 0; step /= 2)
        if (type + step <= assembly->rows[TYPE_DEF] && cell(assembly, TYPE_DEF, type + step, 5) <= owner >> 5)
            type += step;
    return type;
}

/* The TYPE_DEF row of the base class, or 0 if that is in another assembly. */
static uint32_t base_class(const struct assembly *assembly, uint32_t type)
{
    uint32_t base = cell(assembly, TYPE_DEF, type, 3);
    if ((base & 3) == TAG_TYPE_SPEC) {
        size_t at = blob_at(assembly, TYPE_SPEC, base >> 2, 0);
        base = take_class(assembly, &at);
    }
    return (base & 3) == TAG_TYPE_DEF && base >> 2 <= assembly->rows[TYPE_DEF] ? base >> 2 : 0;
}

/* An heir is linked to the base class that bears the attribute, and through it to what that names. */
static void link_heirs(const struct assembly *assembly, const bool *bears, struct arena *arena,
                       class_link_vec *into)
{
    enum { MOST_GENERATIONS = 32 };
    for (uint32_t type = 1; type <= assembly->rows[TYPE_DEF]; type++) {
        uint32_t base = base_class(assembly, type);
        for (int i = 0; base && !bears[base] && i < MOST_GENERATIONS; i++)
            base = base_class(assembly, base);
        if (bears[base])
            VEC_PUSH(into, (struct class_link){ class_name(assembly, type << 2, arena),
                                                class_name(assembly, base << 2, arena) });
    }
}

void metadata_links(const char *image, size_t size, const char *attribute, struct arena *arena,
                    class_link_vec *into)
{
    struct assembly assembly = { .image = image, .size = size };
    if (!lay_out(&assembly))
        return;
    AUTO_FREE bool *bears = xcalloc((size_t)assembly.rows[TYPE_DEF] + 1, sizeof *bears);
    for (uint32_t row = 1; row <= assembly.rows[CUSTOM_ATTRIBUTE]; row++) {
        const char *named = named_class(&assembly, row, attribute, arena);
        uint32_t type = named ? bearer(&assembly, row) : 0;
        if (type == 0 || type > assembly.rows[TYPE_DEF])
            continue;
        bears[type] = true;
        VEC_PUSH(into, (struct class_link){ class_name(&assembly, type << 2, arena), named });
    }
    link_heirs(&assembly, bears, arena, into);
}

char *metadata_bare_name(struct arena *arena, const char *name, size_t length)
{
    size_t start = 0, end = 0;
    for (; end < length && !strchr("[(<,", name[end]); end++)
        if (name[end] == '.' || name[end] == '+')
            start = end + 1;
    const char *arity = memchr(name + start, '`', end - start);
    return arena_strndup(arena, name + start, arity ? (size_t)(arity - name) - start : end - start);
}
