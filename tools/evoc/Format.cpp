// evoc fmt.
#include "compiler/frontend/Formatter.h"
#include "compiler/frontend/Frontend.h"
#include "runtime/support/Files.h"
#include "runtime/support/PlainText.h"
#include "tools/evoc/Commands.h"

namespace evoc {

static Expected<int> formatFile(const std::string &path, bool onlyChecks) {
  const bool isFilter = path == "-";
  const Expected<std::string> text =
      readFile(isFilter ? "/dev/stdin" : path, frontend::mostSourceBytes);
  EVOC_TRY(text);
  const Expected<std::string> formatted = frontend::formatSource(
      {isFilter ? "<source>" : path, *text, frontend::SourceFile::Kind::User});
  EVOC_TRY(formatted);
  if (isFilter && !onlyChecks)
    return printResult(*formatted);
  if (*formatted == *text)
    return exitSuccess;
  if (onlyChecks)
    return std::max(exitDifference, printResult(printable(path) + '\n'));
  return replaceFile(path, *formatted).map([] { return exitSuccess; });
}

int formatCommand(const FormatOptions &options) {
  int status = exitSuccess;
  for (const std::string &path : options.paths) {
    const Expected<int> own = formatFile(path, options.onlyChecks);
    status = std::max(status, own ? *own : reportError(own.error()));
  }
  return status;
}

} // namespace evoc
