// What a file has to plot, whether it is a recording, a trace or a table.
#ifndef EVOC_TOOLS_PLOT_SOURCE_H
#define EVOC_TOOLS_PLOT_SOURCE_H

#include "runtime/plan/Settings.h"
#include "runtime/support/Error.h"

namespace evoc::plot {

using Warnings = std::vector<std::string>;

struct Track {
  std::string name;
  TensorType type;
  /// Of a curve, one for each generation; of a front, its last rows; otherwise none.
  std::vector<double> values;

  bool isCurve() const { return type.shape.empty(); }
  bool isFront() const {
    return type.shape.size() == 2 && (type.shape[1] == 2 || type.shape[1] == 3);
  }
};

struct Source {
  enum class Kind { Recording, Trace, Table };
  Kind kind;
  /// As it was typed.
  std::string name;
  /// A run of a batch's trace has only its params, the file for its code, and its number for its
  /// seed.
  Settings settings;
  /// Only a recording has these.
  std::vector<double> evaluations;
  std::vector<double> generations;
  /// A table has one, a front.
  std::vector<Track> tracks;
  /// The rows in each set of a text table; none if it is all one.
  std::vector<int64_t> setSizes;
};

/// The FILE of FILE[:KEY].
std::string pathOf(const std::string &name);

/// Each of `wanted` that names an element of an array, such as "m[0][1]", becomes a track too.
/// The trace of a batch gives a source for each run, and any other file one.
Expected<std::vector<Source>>
readSources(const std::string &name, const std::vector<std::string> &wanted, Warnings &warnings);

} // namespace evoc::plot

#endif
