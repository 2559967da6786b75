#include "proto/filter.h"

#include <locale.h>
#include <string.h>
#include <sys/param.h>
#include <wctype.h>

#include "proto/spelling.h"
#include "proto/text.h"

#define SPECIALS "\\()&|=!~"
#define BLANKS " \t\r\n"

enum { MOST_DEPTH = 64, SHOWN_BYTES_EACH_SIDE = 70 };

enum node_kind { NODE_ANY, NODE_ALL, NODE_EQUALS, NODE_CONTAINS };

struct node {
    enum node_kind kind;
    bool negated;
    const char *property;
    const char **wanted; /* folded and sorted; several only for NODE_EQUALS, where any one will do */
    size_t wanted_count;
    struct node *first, *next;
};

struct filter {
    const char *text;
    const struct node *root;
};

/* As .NET's OrdinalIgnoreCase: the simple upper case, which never leads from another script into ASCII. */
static uint32_t upper(uint32_t point)
{
    static locale_t unicode;
    if (point < 0x80)
        return point >= 'a' && point <= 'z' ? point - ('a' - 'A') : point;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    uint32_t mapped = unicode && point != TEXT_INVALID ? towupper_l(point, unicode) : point;
    return mapped < 0x80 ? point : mapped;
}

/* Appends a form, with its NUL, in which equal bytes mean equal text: ASCII as it is, and any other character
 * as a leading byte and three following ones, so that no match can start inside a character. */
static void fold(struct buffer *out, const char *text)
{
    size_t length = strlen(text);
    out->bytes = vec_reserve(out->bytes, out->length + 4 * length + 1, &out->capacity, 1);
    char *put = out->bytes + out->length;
    for (const char *end = text + length; text < end;) {
        uint32_t point = (unsigned char)*text;
        text += point < 0x80 ? 1 : text_decode(text, (size_t)(end - text), &point);
        point = upper(point);
        *put++ = (char)(point < 0x80 ? point : 0xf0 | (point >> 18 & 7));
        for (int shift = 12; point >= 0x80 && shift >= 0; shift -= 6)
            *put++ = (char)(0x80 | (point >> shift & 0x3f));
    }
    *put++ = '\0';
    out->length = (size_t)(put - out->bytes);
}

bool filter_same(const char *a, const char *b)
{
    while (*a && *b) {
        uint32_t left, right;
        a += text_decode(a, strnlen(a, 4), &left);
        b += text_decode(b, strnlen(b, 4), &right);
        if (upper(left) != upper(right))
            return false;
    }
    return *a == *b;
}

struct parser {
    struct arena *arena;
    const char *text, *at;
    unsigned depth;
    struct error *err;
};

static struct node *refuse(const struct parser *parser, const char *at, const char *why)
{
    const char *text = parser->text;
    size_t length = strlen(text), place = (size_t)(at - text);
    size_t start = text_cut(text, length, place - MIN(place, SHOWN_BYTES_EACH_SIDE));
    size_t end = text_cut(text, length, place + SHOWN_BYTES_EACH_SIDE);
    AUTO_FREE char *shown = xstrndup(text + start, end - start);
    int column = start > 0 ? 3 : 0;
    for (size_t i = 0; shown[i]; i++) {
        column += start + i < place && ((unsigned char)shown[i] & 0xc0) != 0x80;
        if (strchr(BLANKS, shown[i]))
            shown[i] = ' ';
    }
    error_write(parser->err, 0, "%s\n    %s%s%s\n    %*s^", why, start > 0 ? "..." : "", shown,
                end < length ? "..." : "", column, "");
    return NULL;
}

/* A filter copied from a web page has no-break spaces, and dotnet test trims those too. */
static const char *skip_blanks(const char *at)
{
    while (text_starts(at += strspn(at, BLANKS), NO_BREAK_SPACE))
        at += strlen(NO_BREAK_SPACE);
    return at;
}

static size_t trimmed_length(const char *text)
{
    const char *end = text;
    for (const char *at = text; *(at = skip_blanks(at));)
        end = ++at;
    return (size_t)(end - text);
}

/* A name or a value, without its escapes and the space around it. */
static const char *parse_word(struct parser *parser)
{
    SCOPED(buffer_drop) struct buffer word = { 0 };
    const char *at = skip_blanks(parser->at);
    for (;; at += 2) {
        size_t plain = strcspn(at, SPECIALS);
        buffer_add(&word, at, plain);
        at += plain;
        if (*at != '\\')
            break;
        if (!at[1] || !strchr(SPECIALS, at[1])) {
            refuse(parser, at, "a backslash escapes only \\ ( ) & | = ! ~");
            return NULL;
        }
        buffer_add(&word, at + 1, 1);
    }
    parser->at = at;
    return arena_strndup(parser->arena, buffer_text(&word), trimmed_length(buffer_text(&word)));
}

static bool at_operator(const struct parser *parser)
{
    return *parser->at && strchr("=!~", *parser->at);
}

static struct node *parse_condition(struct parser *parser)
{
    struct node *node = arena_alloc(parser->arena, 1, sizeof *node);
    *node = (struct node){ .kind = NODE_CONTAINS, .property = "FullyQualifiedName", .wanted_count = 1 };
    const char *value = parse_word(parser);
    if (value && at_operator(parser)) {
        node->negated = *parser->at == '!';
        char sign = parser->at[node->negated];
        if (sign != '=' && sign != '~')
            return refuse(parser, parser->at, "'!' is only part of != and !~; in a name, write \\!");
        if (!*value)
            return refuse(parser, parser->at, "a property, such as Category, must come before this");
        node->kind = sign == '=' ? NODE_EQUALS : NODE_CONTAINS;
        node->property = value;
        parser->at += 1 + node->negated;
        value = parse_word(parser);
        if (value && at_operator(parser))
            return refuse(parser, parser->at,
                          "a condition has one operator; in a value, put \\ before = ! ~");
    }
    if (!value)
        return NULL;

    if (*parser->at == '(')
        return refuse(parser, parser->at, "expected & or |; in a value, write \\( and \\)");
    if (!*value)
        return refuse(parser, parser->at, "a condition or a value is missing here");
    SCOPED(buffer_drop) struct buffer folded = { 0 };
    fold(&folded, value);
    node->wanted = arena_alloc(parser->arena, 1, sizeof *node->wanted);
    node->wanted[0] = arena_strdup(parser->arena, folded.bytes);
    return node;
}

static struct node *parse_list(struct parser *parser, enum node_kind kind);

static struct node *parse_atom(struct parser *parser)
{
    const char *opening = skip_blanks(parser->at);
    if (*opening != '(')
        return parse_condition(parser);
    if (parser->depth == MOST_DEPTH)
        return refuse(parser, opening, "parentheses are nested too deeply");
    parser->at = opening + 1;
    parser->depth++;
    struct node *node = parse_list(parser, NODE_ANY);
    parser->depth--;
    if (!node)
        return NULL;
    if (*parser->at != ')')
        return refuse(parser, opening, "this parenthesis is never closed");
    parser->at = skip_blanks(parser->at + 1);
    if (*parser->at && !strchr("&|)", *parser->at))
        return refuse(parser, parser->at, "expected & or |");
    return node;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool joins(const struct node *list, const struct node *first, const struct node *other)
{
    return other && other->kind == NODE_EQUALS && other->negated == (list->kind == NODE_ALL) &&
           text_equal(first->property, other->property);
}

/* Tools name thousands of tests as A=1|A=2|..., or A!=1&A!=2&...; such a stretch becomes one look-up. */
static void join_equalities(struct arena *arena, struct node *list)
{
    for (struct node *first = list->first; first; first = first->next) {
        size_t count = 0;
        struct node *end = first;
        for (; joins(list, first, end); end = end->next)
            count += end->wanted_count;
        if (end == first || end == first->next)
            continue;
        const char **wanted = arena_alloc(arena, count, sizeof *wanted), **put = wanted;
        for (const struct node *node = first; node != end; node = node->next)
            put = mempcpy(put, node->wanted, node->wanted_count * sizeof *wanted);
        qsort(wanted, count, sizeof *wanted, compare_texts);
        first->wanted = wanted;
        first->wanted_count = count;
        first->next = end;
    }
}

static struct node *parse_list(struct parser *parser, enum node_kind kind)
{
    struct node list = { .kind = kind };
    for (struct node **link = &list.first;; link = &(*link)->next, parser->at++) {
        *link = kind == NODE_ANY ? parse_list(parser, NODE_ALL) : parse_atom(parser);
        if (!*link)
            return NULL;
        if (*parser->at != (kind == NODE_ANY ? '|' : '&'))
            break;
    }
    join_equalities(parser->arena, &list);
    return list.first->next ? memcpy(arena_alloc(parser->arena, 1, sizeof list), &list, sizeof list)
                            : list.first;
}

int filter_parse(struct arena *arena, const char *text, const struct filter **ret, struct error *err)
{
    struct parser parser = { .arena = arena, .text = text, .at = text, .err = err };
    const struct node *root = parse_list(&parser, NODE_ANY);
    if (root && *parser.at)
        root = refuse(&parser, parser.at, "this parenthesis was never opened; in a value, write \\)");
    if (!root)
        return -1;
    struct filter *filter = arena_alloc(arena, 1, sizeof *filter);
    *filter = (struct filter){ arena_strdup(arena, text), root };
    *ret = filter;
    return 0;
}

const char *filter_text(const struct filter *filter)
{
    return filter->text;
}

struct judgement {
    filter_values_fn *values_of;
    const void *subject;
    const char *property; /* the last one asked for */
    string_vec values;
    struct buffer folded; /* its values, one after another */
};

static bool any_value_matches(struct judgement *judgement, const struct node *node)
{
    if (!text_equal(judgement->property, node->property)) {
        judgement->property = node->property;
        judgement->values.count = judgement->folded.length = 0;
        judgement->values_of(judgement->subject, node->property, &judgement->values);
        VEC_EACH (value, &judgement->values)
            fold(&judgement->folded, *value);
    }
    for (size_t at = 0; at < judgement->folded.length;) {
        const char *value = judgement->folded.bytes + at;
        if (node->kind == NODE_CONTAINS && strstr(value, node->wanted[0]))
            return true;
        if (node->kind == NODE_EQUALS &&
            bsearch(&value, node->wanted, node->wanted_count, sizeof value, compare_texts))
            return true;
        at += strlen(value) + 1;
    }
    return false;
}

static bool holds(struct judgement *judgement, const struct node *node)
{
    if (node->kind == NODE_EQUALS || node->kind == NODE_CONTAINS)
        return any_value_matches(judgement, node) != node->negated;
    bool decisive = node->kind == NODE_ANY;
    for (const struct node *child = node->first; child; child = child->next)
        if (holds(judgement, child) == decisive)
            return decisive;
    return !decisive;
}

bool filter_holds(const struct filter *filter, filter_values_fn *values, const void *subject)
{
    struct judgement judgement = { .values_of = values, .subject = subject };
    bool result = holds(&judgement, filter->root);
    free(judgement.values.items);
    buffer_drop(&judgement.folded);
    return result;
}

void filter_escape(struct buffer *buffer, const char *value)
{
    for (; *value; value++) {
        if (strchr(SPECIALS, *value))
            buffer_add(buffer, "\\", 1);
        buffer_add(buffer, value, 1);
    }
}
