// Builds an FMU: its source, its binary, and the zip archive of both with the description.
#include "export/unit.h"
#include "model/hash.h"
#include "ode/tableau.h"
#include "stream/output.h"

#include <errno.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zip.h>

// Every entry is dated 1 January 1980, in the zip format's terms, so that exports are repeatable.
enum { ZIP_DATE = 1 << 5 | 1 };

static void write_unit_source(gp_unit *unit) {
    const gp_model *model = unit->model;
    const gp_tableau *method = &gp_explicit_method;
    double nominals[GP_MOST_VARIABLES], error_weights[GP_MOST_STAGES];
    for (size_t i = 0; i < model->state_count; i++)
        nominals[i] = gp_state_nominal(&model->states[i]);
    for (size_t i = 0; i < method->stages; i++)
        error_weights[i] = method->b[i] - method->embedded[i];

    gp_write_source(unit);
    gp_unit_print(unit,
                  "\n/* From here on, the model as a unit of FMI 2.0. */\n\n"
                  "#define MODEL_GUID \"%s\"\n#define DEFAULT_TOLERANCE %s\n"
                  "enum { SWITCHES = %zu, ERROR_ORDER = %d };\nstatic const real nominals[] = ",
                  unit->guid, gp_unit_literal(unit, GP_FMU_TOLERANCE).text, unit->switches.count,
                  method->error_order);
    gp_unit_numbers(unit, nominals, model->state_count);
    gp_unit_print(unit, ";\nstatic const real error_weights[] = ");
    gp_unit_numbers(unit, error_weights, method->stages);
    gp_unit_print(unit, ";\n\n/* A derivative jumps where one of these changes its sign. */\n"
                        "static void find_switches(real *z, real t, const real *x, const real *u, "
                        "const real *p) {\n");
    gp_write_formulas(unit, &unit->switches, (const char *[]){"z"}, 1);
    gp_unit_print(unit, "}\n\n%s\n%s", gp_template_unit, gp_template_fmi);
}

static gp_status compile(const char *compiler, const char *source, const char *binary,
                         gp_error *error) {
    const char *const command[] = {
        compiler, "-std=c99", "-O2",  "-shared", "-fPIC", "-fvisibility=hidden",
        "-s",     "-o",       binary, source,    "-lm",   NULL};
    pid_t child = 0;
    int status = 0;
    const int cause = posix_spawnp(&child, compiler, NULL, NULL, (char *const *)command, environ);
    if (cause != 0 || waitpid(child, &status, 0) < 0 || status != 0)
        return GP_FAIL(error, GP_FAILED,
                       "cannot build the FMU's binary with '%s': %s; --compiler names another C "
                       "compiler, and --sources-only needs none",
                       compiler, cause ? strerror(cause) : "it failed");
    return GP_OK;
}

static bool add_entry(zip_t *archive, const char *name, zip_source_t *content) {
    const zip_int64_t index = content && name ? zip_file_add(archive, name, content, 0) : -1;
    if (index < 0)
        zip_source_free(content);
    return index >= 0 && zip_file_set_dostime(archive, (zip_uint64_t)index, 0, ZIP_DATE, 0) == 0;
}

static bool add_text(zip_t *archive, const char *name, gp_bytes text) {
    return add_entry(archive, name, zip_source_buffer(archive, text.bytes, text.count, 0));
}

static bool read_back(gp_bytes *bytes, gp_arena *arena, zip_source_t *memory) {
    zip_stat_t status;
    if (zip_source_stat(memory, &status) != 0 || zip_source_open(memory) != 0)
        return false;
    *bytes = (gp_bytes){GP_NEW(arena, char, status.size), status.size};
    const bool whole = bytes->bytes && zip_source_read(memory, bytes->bytes, bytes->count) ==
                                           (zip_int64_t)bytes->count;
    zip_source_close(memory);
    return whole;
}

// `binary` is a path, or NULL.
static gp_status archive_files(gp_bytes *fmu, const gp_unit *unit, gp_bytes description,
                               gp_bytes source, const char *binary, gp_error *error) {
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *archive = memory ? zip_open_from_source(memory, ZIP_TRUNCATE, NULL) : NULL;
    if (!archive) {
        zip_source_free(memory);
        return GP_FAIL(error, GP_FAILED, "out of memory");
    }
    zip_source_keep(memory);
    const char *binary_name =
        gp_format(unit->arena, "binaries/linux%zu/%s.so", 8 * sizeof(void *), unit->name);
    const bool closed =
        add_text(archive, "modelDescription.xml", description) &&
        add_text(archive, gp_format(unit->arena, "sources/%s.c", unit->name), source) &&
        (!binary || add_entry(archive, binary_name, zip_source_file(archive, binary, 0, 0))) &&
        zip_close(archive) == 0;
    gp_status status = GP_OK;
    if (!closed) {
        status = GP_FAIL(error, GP_FAILED, "cannot pack the FMU: %s", zip_strerror(archive));
        zip_discard(archive);
    } else if (!read_back(fmu, unit->arena, memory)) {
        status = GP_FAIL(error, GP_FAILED, "out of memory");
    }
    zip_source_free(memory);
    return status;
}

gp_status gp_pack_fmu(gp_bytes *fmu, gp_unit *unit, const char *compiler, gp_error *error) {
    // The GUID ties the description to the code, so it is a hash of the model's part of that.
    gp_bytes source, description;
    GP_TRY(gp_unit_capture(&source, unit, gp_write_source, error));
    unit->guid = gp_format(unit->arena, "{greypipe-%016" PRIx64 "}",
                           gp_hash_bytes(0, source.bytes, source.count));
    GP_TRY(gp_unit_capture(&source, unit, write_unit_source, error));
    GP_TRY(gp_unit_capture(&description, unit, gp_write_description, error));
    if (!compiler)
        return archive_files(fmu, unit, description, source, NULL, error);

    const char *parent = getenv("TMPDIR");
    char *folder =
        gp_format(unit->arena, "%s/greypipe-XXXXXX", parent && *parent ? parent : P_tmpdir);
    GP_TRY(gp_arena_check(unit->arena, error));
    if (!mkdtemp(folder))
        return GP_FAIL(error, GP_FAILED, "cannot make the folder %s: %s", folder, strerror(errno));
    const char *source_path = gp_format(unit->arena, "%s/unit.c", folder);
    const char *binary_path = gp_format(unit->arena, "%s/unit.so", folder);
    gp_status status = gp_arena_check(unit->arena, error);
    if (status == GP_OK) {
        status = gp_output_save(source_path, source.bytes, source.count, error);
        if (status == GP_OK)
            status = compile(compiler, source_path, binary_path, error);
        if (status == GP_OK)
            status = archive_files(fmu, unit, description, source, binary_path, error);
        unlink(source_path);
        unlink(binary_path);
    }
    rmdir(folder);
    return status;
}
