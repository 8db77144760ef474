/* Reading a program's files: the main one, and those that `use` names. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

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

static const source_t *add_source(checker_t *checker, const char *path, const char *bytes,
                                  size_t size)
{
    program_t *program = checker->program;
    if (size >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3)) {
        bytes += 3;
        size -= 3;
    }
    bool too_large = size > LIMIT_TEXT_BYTES - checker->text_bytes;
    size = too_large ? 0 : size;
    char *text = memcpy(arena_allocate(&program->arena, size + 1), bytes, size);
    source_t *source = ARENA_NEW(&program->arena, source_t, 1);
    *source = (source_t){arena_format(&program->arena, "%s", path), text};
    location_t start = {source, 1, 0};
    if (too_large)
        refuse(checker, start,
               "this file is too large: the limit for a program and the files it uses is %d MB",
               LIMIT_TEXT_BYTES >> 20);
    checker->text_bytes += size;
    if (!checker->start.source)
        checker->start = start;
    check_encoding(checker, source, text, size);
    program->fingerprint = XXH3_64bits_withSeed(text, size, program->fingerprint);
    return source;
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

/* `at` is where the file is named. It has no source if this is the main file. */
static const source_t *read_file(checker_t *checker, location_t at, const char *path)
{
    enum { ROOM = LIMIT_TEXT_BYTES + 4 }; /* a byte-order mark, and one byte too many */
    arena_free(&checker->scratch);
    char *bytes = arena_allocate(&checker->scratch, ROOM);
    FILE *file = fopen(path, "rb");
    size_t size = file ? fread(bytes, 1, ROOM, file) : 0;
    int error = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (!error) {
        program_note_file(checker->program, path);
        return add_source(checker, path, bytes, size);
    }
    const char *reason =
        error == EISDIR ? "it is a folder (a directory), not a file" : strerror(error);
    if (at.source)
        refuse(checker, at, "cannot read '%s': %s", path, reason);
    fail("cannot read '%s': %s", path, reason);
    checker_stop(checker);
}

static const char *path_beside(checker_t *checker, const char *user, const char *name)
{
    const char *slash = strrchr(user, '/');
    int folder_length = slash && name[0] != '/' ? (int)(slash + 1 - user) : 0;
    return checker_format(checker, "%.*s%s", folder_length, user, name);
}

const source_t *source_read(checker_t *checker, location_t at, const char *name)
{
    return read_file(checker, at, path_beside(checker, at.source->path, name));
}

void source_load(checker_t *checker, const char *path, const char *text)
{
    if (text)
        parse_source(checker, add_source(checker, path, text, strlen(text)));
    else if (!already_read(checker, path))
        parse_source(checker, read_file(checker, (location_t){0}, path));
}

void source_use(checker_t *checker, location_t at, const char *name)
{
    const char *library = getenv("SUNDOG_LIBRARY");
    library = library && *library ? library : SUNDOG_LIBRARY_DIR;
    const char *user = at.source->path, *path = path_beside(checker, user, name);

    /* A user's advection.stencil may well use the library's. */
    bool from_library = name[0] != '/' && (access(path, F_OK) != 0 || strcmp(path, user) == 0);
    if (from_library) {
        path = checker_format(checker, "%s/%s", library, name);
        if (access(path, F_OK) != 0)
            refuse(checker, at, "cannot find '%s' beside this file or in the library, %s", name,
                   library);
    }
    checker_descend(checker, at, LIMIT_NESTING);
    int first = checker->declarations.count;
    if (!already_read(checker, path))
        parse_source(checker, read_file(checker, at, path));
    for (int n = first; from_library && n < checker->declarations.count; n++)
        checker->declarations.items[n]->from_library = true;
    checker->depth--;
}
