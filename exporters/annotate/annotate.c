#include "exporters/annotate/annotate.h"

#include "exporters/annotate/for_people.h"
#include "exporters/annotate/for_programs.h"

void export_annotation(struct out *out, const struct annotation *annotation,
                       const struct grid_layout *layout)
{
    struct annotation_writer writer = {.out = out,
                                       .annotation = annotation,
                                       .chosen = annotation->chosen,
                                       .profile = annotation->chosen->profile,
                                       .layout = layout};
    cost_columns_init(&writer.columns, annotation);
    source_lines_init(&writer.source, writer.profile);
    grid_init(&writer.grid, layout->format, layout->colored);
    if (grid_is_for_people(&writer.grid))
        write_annotation_for_people(&writer);
    else
        write_annotation_for_programs(&writer);
    grid_deinit(&writer.grid);
    source_lines_deinit(&writer.source);
    cost_columns_deinit(&writer.columns);
}
