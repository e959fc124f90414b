/* `address_space`: the segments at the end of each sample interval, and the pages that were
 * accessed during it. */
#include <inttypes.h>
#include <string.h>

#include "report/core/command_handlers.h"
#include "report/run/run_info.h"
#include "report/table/table_notes.h"

constexpr int MAP_WIDTH = 16;

static Cell make_page_count_cell(int64_t page_count) {
    return cell_new_if_measured(page_count >= 0, cell_new_count((Amount)page_count));
}

static const PagesRecord *get_page_ranges(const Profile *profile, const SegmentEvent *event) {
    return &g_array_index(profile->page_runs, PagesRecord, event->first_run_index);
}

/* Draws the positions of the modified pages within the segment. */
static Cell make_page_map_cell(Table *table, const Profile *profile, const SegmentEvent *event) {
    if (event->run_count == 0)
        return cell_new_empty();
    char page_map[MAP_WIDTH];
    memset(page_map, '.', sizeof page_map);
    uint64_t page_bytes = profile_get_image_manifest(profile, event->segment.image_id)->page_bytes;
    uint64_t page_count = MAX(event->segment.size / page_bytes, 1);
    for (uint32_t i = 0; i < event->run_count; i++) {
        const PagesRecord *range = &get_page_ranges(profile, event)[i];
        uint64_t first_page = MIN(range->first_page_index, page_count),
                 end_page = first_page + MIN(range->page_count, page_count - first_page);
        for (uint64_t map_index = first_page * MAP_WIDTH / page_count;
             map_index * page_count < end_page * MAP_WIDTH; map_index++)
            page_map[map_index] = '#';
    }
    return cell_new_text(table_printf(table, "%.*s", MAP_WIDTH, page_map));
}

static Cell make_page_ranges_cell(const Profile *profile, const SegmentEvent *event) {
    if (event->run_count == 0)
        return cell_new_empty();
    Table *ranges = table_new("pages", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(ranges, {"first", nullptr}, {"count", nullptr});
    for (uint32_t i = 0; i < event->run_count; i++)
        TABLE_ADD_CELLS(ranges, cell_new_count(get_page_ranges(profile, event)[i].first_page_index),
                        cell_new_count(get_page_ranges(profile, event)[i].page_count));
    return cell_new_table(ranges);
}

static void add_segment(Table *table, const Profile *profile, const SegmentEvent *event,
                        CellStyle style) {
    const SegmentRecord *segment = &event->segment;
    const SampleInterval *interval =
        profile_get_sample_interval(profile, event->sample_interval_id);
    char access_text[] = {segment->access_flags & SEGMENT_READ ? 'r' : '-',
                          segment->access_flags & SEGMENT_WRITE ? 'w' : '-',
                          segment->access_flags & SEGMENT_EXECUTE ? 'x' : '-',
                          segment->access_flags & SEGMENT_SHARED ? 's' : 'p', '\0'};
    TABLE_ADD_CELLS(
        table, run_make_experiment_cell(profile, interval->experiment_id),
        cell_add_style(cell_new_count(interval->number), style),
        cell_add_style(cell_new_count(profile_get_image(profile, segment->image_id)->pid),
                       profile->images->len > 2 ? 0 : STYLE_BLANK),
        cell_new_text(table_printf(table, "0x%012" PRIx64, segment->start_address)),
        cell_new_count(segment->size), cell_new_text(access_text),
        make_page_count_cell(segment->resident_page_count),
        make_page_count_cell(segment->referenced_page_count),
        make_page_count_cell(segment->modified_page_count), make_page_ranges_cell(profile, event),
        make_page_map_cell(table, profile, event), cell_new_text(segment->name));
}

bool report_address_space(Analyzer *analyzer, char *const *, GError **error) {
    View *view = analyzer_get_view(analyzer, error);
    if (!view)
        return false;
    const Profile *profile = view->profile;
    g_autoptr(Table) table = table_new("address_space", LAYOUT_GRID);
    TABLE_ADD_COLUMNS(table, {"experiment", "Exp.", COLUMN_KEY}, {"sample", "Sample", COLUMN_KEY},
                      {"pid", "Pid", COLUMN_KEY}, {"start", "Address", COLUMN_KEY},
                      {"size", "Size\nbytes", COLUMN_MAX}, {"access", "Mode"},
                      {"resident", "Pages\nresident", COLUMN_MAX},
                      {"referenced", "Pages\nreferenced", COLUMN_MAX},
                      {"modified", "Pages\nmodified", COLUMN_MAX}, {"pages", nullptr},
                      {nullptr, "Modified\npage map"}, {"name", "Segment"});
    size_t total_count = 0, limit = analyzer_get_row_limit(analyzer, SIZE_MAX);
    const SegmentEvent *previous_event = nullptr;
    FOR_EACH (const SegmentEvent, event, profile->segments) {
        if (!view->selected_images[event->segment.image_id] ||
            !view_has_sample_interval(view, event->sample_interval_id) || total_count++ >= limit)
            continue;
        bool starts_group =
            previous_event && (previous_event->sample_interval_id != event->sample_interval_id ||
                               previous_event->segment.image_id != event->segment.image_id);
        add_segment(table, profile, event, starts_group ? STYLE_BLANK_LINE_BEFORE : 0);
        previous_event = event;
    }
    table_add_limit_note(table, table_get_row_count(table), total_count);
    if (profile->segments->len == 0)
        table_add_note(table, "The address space was not recorded; record with 'collect "
                              "--address-space on' or 'collector address_space on'.");
    return analyzer_print_filtered_table(analyzer, table);
}
