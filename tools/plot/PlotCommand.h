// evoc plot: convergence curves, fronts and archives as SVG.
#ifndef EVOC_TOOLS_PLOT_PLOTCOMMAND_H
#define EVOC_TOOLS_PLOT_PLOTCOMMAND_H

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace CLI { // NOLINT(readability-identifier-naming)
class App;
} // namespace CLI

namespace evoc {

struct PlotOptions {
  enum class Progress { Generations, Evaluations };
  enum class Spacing { Auto, Linear, Log };
  struct Size {
    int width, height;
  };
  struct View {
    double azimuthDegrees = 45, elevationDegrees = 25;
  };

  std::vector<std::string> files;
  std::string output;
  std::vector<std::string> tracks, fronts, labels;
  /// The name of a saved state.
  std::optional<std::string> archive;
  std::optional<Progress> progress;
  Spacing spacing = Spacing::Auto;
  std::string title;
  /// Of x, y and z.
  std::array<std::optional<std::string>, 3> axisLabels;
  std::optional<Size> size;
  std::optional<View> view;
};

void addPlotOptions(CLI::App &command, PlotOptions &options);

/// Returns the exit status.
int plotCommand(const PlotOptions &options);

} // namespace evoc

#endif
