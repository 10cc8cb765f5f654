// Draws an archive of elites over its two behaviours, coloured by fitness.
#ifndef EVOC_TOOLS_PLOT_HEATMAP_H
#define EVOC_TOOLS_PLOT_HEATMAP_H

#include "runtime/support/Error.h"
#include "tools/plot/PlotCommand.h"

namespace evoc::plot {

/// The only file of the options is what `evoc run --save` wrote.
Expected<std::string> drawArchive(const PlotOptions &options);

} // namespace evoc::plot

#endif
