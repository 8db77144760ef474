/* Reading a program's files: the main one, and those that `use` names. Each is text or JSON. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "stencils/language/json.h"
#include "stencils/language/parser.h"

/* The length of the UTF-8 character that starts here, or 0 if none does. */
static int character_length(const unsigned char *c)
{
    if (c[0] < 0x80)
        return c[0] != 0;
    int length = c[0] < 0xC2 ? 0 : c[0] < 0xE0 ? 2 : c[0] < 0xF0 ? 3 : c[0] < 0xF5 ? 4 : 0;
    /* The second byte's range rules out overlong forms, surrogates and all past U+10FFFF. */
    int low = c[0] == 0xE0 ? 0xA0 : c[0] == 0xF0 ? 0x90 : 0x80;
    int high = c[0] == 0xED ? 0x9F : c[0] == 0xF4 ? 0x8F : 0xBF;
    for (int n = 1; n < length; n++, low = 0x80, high = 0xBF)
        if (c[n] < low || c[n] > high)
            return 0;
    return length;
}

static bool is_utf16(const char *text, size_t size)
{
    return size >= 2 && (!memcmp(text, "\xFF\xFE", 2) || !memcmp(text, "\xFE\xFF", 2) ||
                         (size >= 4 && !text[0] != !text[1] && !text[2] != !text[3]));
}

/* A refused text is cut at the fault, so that the message itself is UTF-8. */
static void check_encoding(checker_t *checker, const source_t *source, char *text, size_t size)
{
    location_t at = {source, 1, 0};
    if (is_utf16(text, size)) {
        text[0] = '\0';
        refuse(checker, at, "this file is UTF-16 text; save it as UTF-8");
    }
    while ((size_t)at.offset < size) {
        unsigned char *c = (unsigned char *)text + at.offset;
        int length = character_length(c), byte = *c;
        if (!length) {
            *c = '\0';
            refuse(checker, at, "this file is not UTF-8 text: it has the byte 0x%02X here. %s",
                   byte, byte ? "Save it as UTF-8" : "Is it a stencil program?");
        }
        at.line += byte == '\n' || (byte == '\r' && c[1] != '\n');
        at.offset += length;
    }
}

static size_t byte_order_mark(const char *bytes, size_t size)
{
    return size >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3) ? 3 : 0;
}

/* `bytes` has a NUL after it. */
static bool is_json(const char *bytes, size_t size)
{
    bytes += byte_order_mark(bytes, size);
    return bytes[strspn(bytes, " \t\r\n")] == '{';
}

static source_t *make_source(checker_t *checker, arena_t *arena, const char *path,
                             const char *bytes, size_t size)
{
    size_t mark = byte_order_mark(bytes, size);
    char *text = memcpy(arena_allocate(arena, size - mark + 1), bytes + mark, size - mark);
    source_t *source = ARENA_NEW(arena, source_t, 1);
    *source = (source_t){arena_format(arena, "%s", path), .text = text};
    check_encoding(checker, source, text, size - mark);
    return source;
}

static _Noreturn void refuse_size(checker_t *checker, const char *path, const char *what, int limit)
{
    refuse(checker, ((location_t){&(source_t){path, .text = ""}, 1, 0}),
           "this file is too large: the limit for %s is %d MB", what, limit >> 20);
}

static const source_t *add_source(checker_t *checker, const char *path, const char *bytes,
                                  size_t size)
{
    program_t *program = checker->program;
    size_t length = size - byte_order_mark(bytes, size);
    checker->text_bytes += length;
    if (checker->text_bytes > LIMIT_TEXT_BYTES)
        refuse_size(checker, path, "a program and the files it uses", LIMIT_TEXT_BYTES);
    const source_t *source = make_source(checker, &program->arena, path, bytes, size);
    if (!checker->start.source)
        checker->start = (location_t){source, 1, 0};
    program->fingerprint = XXH3_64bits_withSeed(source->text, length, program->fingerprint);
    return source;
}

/* The text that JSON stands for, and the places of its statements. */
static const source_t *add_json(checker_t *checker, const char *path, const char *bytes,
                                size_t size, place_list_t *places)
{
    if (size > LIMIT_JSON_BYTES)
        refuse_size(checker, path, "JSON", LIMIT_JSON_BYTES);
    const source_t *json = make_source(checker, &checker->scratch, path, bytes, size);
    text_t text = {.arena = &checker->scratch};
    if (!json_read(json, &text, &checker->program->arena, places))
        checker_stop(checker);
    const source_t *source = add_source(checker, checker_format(checker, "%s (as text)", path),
                                        text_string(&text), text.length);
    FOR_EACH (place, *places) {
        if (place->source) {
            ((source_t *)place->source)->printed = source;
            ((source_t *)place->source)->text = source->text;
        }
    }
    return source;
}

static ast_list_t parse_bytes(checker_t *checker, const char *path, const char *bytes, size_t size)
{
    place_list_t places = {0};
    const source_t *source = is_json(bytes, size) ? add_json(checker, path, bytes, size, &places)
                                                  : add_source(checker, path, bytes, size);
    lexer_t lexer = lexer_start(checker, source, places);
    return parse_file(&lexer);
}

/* Whether the file has been read before, under any name. From now on it counts as read. */
static bool already_read(checker_t *checker, const char *path)
{
    char real[PATH_MAX];
    if (!realpath(path, real))
        return false;
    FOR_EACH (file, checker->files)
        if (!strcmp(*file, real))
            return true;
    LIST_PUSH(&checker->arena, checker->files, checker_format(checker, "%s", real));
    return false;
}

/* Stops once the file has passed every limit. */
static void read_all(FILE *file, text_t *bytes)
{
    for (size_t room = 1 << 16; bytes->length == bytes->capacity; room *= 2) {
        if (bytes->length >
            (is_json(text_string(bytes), bytes->length) ? LIMIT_JSON_BYTES : LIMIT_TEXT_BYTES))
            return;
        bytes->capacity = room + 4; /* a byte-order mark, and one byte too many */
        bytes->data = memcpy(arena_allocate(bytes->arena, bytes->capacity + 1), text_string(bytes),
                             bytes->length);
        bytes->length +=
            fread(bytes->data + bytes->length, 1, bytes->capacity - bytes->length, file);
    }
}

/* `at` is where the file is named. It has no source if this is the main file. */
static text_t read_file(checker_t *checker, location_t at, const char *path)
{
    arena_free(&checker->scratch);
    text_t bytes = {.arena = &checker->scratch};
    FILE *file = fopen(path, "rb");
    if (file)
        read_all(file, &bytes);
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (!error) {
        program_note_file(checker->program, path);
        return bytes;
    }
    const char *reason =
        error == EISDIR ? "it is a folder (a directory), not a file" : strerror(error);
    if (at.source)
        refuse(checker, at, "cannot read '%s': %s", path, reason);
    fail("cannot read '%s': %s", path, reason);
    checker_stop(checker);
}

static ast_list_t parse_path(checker_t *checker, location_t at, const char *path)
{
    if (already_read(checker, path))
        return (ast_list_t){0};
    text_t bytes = read_file(checker, at, path);
    return parse_bytes(checker, path, text_string(&bytes), bytes.length);
}

static const char *path_of_user(location_t at)
{
    return (at.source->printed ? at.source->printed : at.source)->path;
}

static const char *path_beside(checker_t *checker, location_t at, const char *name)
{
    const char *user = path_of_user(at), *slash = strrchr(user, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - user) : 0;
    return checker_format(checker, "%.*s%s", folder_length, user, name);
}

const source_t *source_read(checker_t *checker, location_t at, const char *name)
{
    const char *path = path_beside(checker, at, name);
    text_t bytes = read_file(checker, at, path);
    return add_source(checker, path, text_string(&bytes), bytes.length);
}

ast_list_t source_parse(checker_t *checker, const char *path, const char *text)
{
    return text ? parse_bytes(checker, path, text, strlen(text))
                : parse_path(checker, (location_t){0}, path);
}

/* ---- Following `use` ---- */

static void add_declarations(checker_t *checker, ast_list_t declarations, bool from_library);

static void add_used(checker_t *checker, const ast_t *use, bool in_library)
{
    const char *library = getenv("SUNDOG_LIBRARY"), *name = use->name;
    library = library && *library ? library : SUNDOG_LIBRARY_DIR;
    const char *path = path_beside(checker, use->at, name);

    /* A user's advection.stencil may well use the library's. */
    bool from_library =
        name[0] != '/' && (access(path, F_OK) != 0 || strcmp(path, path_of_user(use->at)) == 0);
    if (from_library) {
        path = checker_format(checker, "%s/%s", library, name);
        if (access(path, F_OK) != 0)
            refuse(checker, use->at, "cannot find '%s' beside this file or in the library, %s",
                   name, library);
    }
    checker_descend(checker, use->at, LIMIT_NESTING);
    add_declarations(checker, parse_path(checker, use->at, path), in_library || from_library);
    checker->depth--;
}

static void add_declarations(checker_t *checker, ast_list_t declarations, bool from_library)
{
    FOR_EACH (node, declarations) {
        (*node)->from_library = from_library;
        if ((*node)->kind == AST_USE)
            add_used(checker, *node, from_library);
        else
            LIST_PUSH(&checker->arena, checker->declarations, *node);
    }
}

void source_load(checker_t *checker, const char *path, const char *text)
{
    add_declarations(checker, source_parse(checker, path, text), false);
}
