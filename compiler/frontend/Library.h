// The files of ops/, and what their comments say of them.
#ifndef EVOC_COMPILER_FRONTEND_LIBRARY_H
#define EVOC_COMPILER_FRONTEND_LIBRARY_H

#include "runtime/support/Error.h"

#include <map>
#include <vector>

namespace evoc::frontend {

struct LibraryFile {
  /// The folder of ops/ that it lies in.
  std::string family;
  std::string text;
};

/// By the name that imports each, whatever its folder; and those of core/ as "core/NAME". They are
/// built in; those in or below the folder that $EVOC_LIBRARY names take their place.
const std::map<std::string, LibraryFile> &libraryFiles();

/// Fails if two files in $EVOC_LIBRARY have one name.
Expected<void> checkLibrary();

/// Those that a program may import.
std::vector<std::string> libraryModuleNames();

struct Documented {
  std::string name;
  /// Of a module.
  std::string family;
  /// Of a function or a const: "fn", a role or "const"; and its name and parameters on one line.
  std::string kind, signature;
  /// The comment right above it, without its marks.
  std::string text;
  /// Of a module: all whose names do not start with an underscore.
  std::vector<Documented> members;

  /// The first sentence.
  std::string summary() const;
};

Expected<std::vector<Documented>> documentLibrary();

} // namespace evoc::frontend

#endif
