/* Writes a comparison with the baseline for people, as aligned tables or as Markdown. */
#pragma once

#include "exporters/stats/stats_table.h"

/* Writes the paragraph that opens a comparison in Markdown: what changed beyond noise. */
void stats_table_write_verdict(struct stats_table *table, const row_list *rows);

/* Writes a line on how the whole changed, if it did. */
void stats_table_write_whole_change(struct stats_table *table);

/* Writes the largest rises and falls among the ranked rows. */
void stats_table_write_changes(struct stats_table *table, const row_list *rows);
