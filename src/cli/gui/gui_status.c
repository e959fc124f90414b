#include "cli/gui/gui_status.h"

#include <time.h>

#include "base/procfs.h"
#include "cli/session/run_arguments.h"

static void write_cpu_seconds(JsonWriter *writer, const Target *target) {
    clockid_t clock_id;
    struct timespec cpu_time;
    if (target->has_exited || clock_getcpuclockid(target->pid, &clock_id) != 0 ||
        clock_gettime(clock_id, &cpu_time) != 0)
        json_writer_add_null(writer);
    else
        json_writer_add_real(writer, (double)cpu_time.tv_sec + (double)cpu_time.tv_nsec / 1e9);
}

static void write_resident_bytes(JsonWriter *writer, const Target *target) {
    g_autofree char *status =
        target->has_exited ? nullptr : procfs_read_file(target->pid, "status");
    uint64_t resident_kib;
    if (procfs_parse_field(status, "VmRSS", 10, &resident_kib))
        json_writer_add_unsigned(writer, resident_kib * 1024);
    else
        json_writer_add_null(writer);
}

static void write_process(JsonWriter *writer, const Target *target) {
    if (!target->client) {
        json_writer_add_null(writer);
        return;
    }
    json_writer_begin_object(writer);
    json_writer_add_integer(json_writer_add_key(writer, "pid"), target->pid);
    json_writer_add_boolean(json_writer_add_key(writer, "launched"), target->is_launched);
    json_writer_add_boolean(json_writer_add_key(writer, "halted"), target->is_halted);
    json_writer_add_real(json_writer_add_key(writer, "time"),
                         (double)g_get_monotonic_time() / G_USEC_PER_SEC);
    write_cpu_seconds(json_writer_add_key(writer, "cpu"), target);
    write_resident_bytes(json_writer_add_key(writer, "resident"), target);
    json_writer_end_object(writer);
}

static void write_recording(JsonWriter *writer, Session *session) {
    ClientStatus status;
    if (!session->experiment.is_open ||
        !client_get_status(session->target.client, &status, nullptr)) {
        json_writer_add_null(writer);
        return;
    }
    json_writer_begin_object(writer);
    json_writer_add_string(json_writer_add_key(writer, "path"), session->experiment.path);
    json_writer_add_boolean(json_writer_add_key(writer, "paused"), status.is_paused);
    json_writer_add_real(json_writer_add_key(writer, "elapsed"), (double)status.elapsed_ns / 1e9);
    json_writer_add_unsigned(json_writer_add_key(writer, "samples"), status.sample_interval_count);
    json_writer_add_unsigned(json_writer_add_key(writer, "allocations"), status.allocation_count);
    json_writer_add_unsigned(json_writer_add_key(writer, "heap"), status.live_bytes);
    json_writer_end_object(writer);
}

static void write_data_kinds(JsonWriter *writer, const CollectorSettings *settings) {
    json_writer_begin_object(writer);
    json_writer_add_boolean(json_writer_add_key(writer, "profile"), settings->is_clock_enabled);
    json_writer_add_boolean(json_writer_add_key(writer, "heaptrace"), settings->is_heap_enabled);
    json_writer_add_boolean(json_writer_add_key(writer, "synctrace"), settings->is_sync_enabled);
    json_writer_add_boolean(json_writer_add_key(writer, "address_space"),
                            settings->is_address_space_enabled);
    json_writer_end_object(writer);
}

void gui_status_write_members(Session *session, JsonWriter *writer) {
    g_autofree char *arguments = run_arguments_format(&session->run_arguments);
    json_writer_add_string(json_writer_add_key(writer, "program"), session->program_path);
    json_writer_add_string(json_writer_add_key(writer, "arguments"), g_strchug(arguments));
    write_data_kinds(json_writer_add_key(writer, "data"), &session->options.settings);
    write_process(json_writer_add_key(writer, "process"), &session->target);
    write_recording(json_writer_add_key(writer, "recording"), session);
}
