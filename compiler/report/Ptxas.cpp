#include "compiler/report/Ptxas.h"

#include "runtime/support/Files.h"

#include <fmt/ranges.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FileUtilities.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/Program.h>

using llvm::StringRef;
namespace sys = llvm::sys;

namespace evoc::report {

Expected<std::string> findPtxas() {
  if (std::optional<std::string> named = sys::Process::GetEnv("EVOC_PTXAS");
      named && !named->empty()) {
    if (!sys::fs::can_execute(*named))
      return badInput("EVOC_PTXAS names '{}', which cannot be run", *named);
    return *named;
  }
  if (llvm::ErrorOr<std::string> found = sys::findProgramByName("ptxas"))
    return *found;
  const std::string toolkit = sys::Process::GetEnv("CUDA_HOME").value_or("/usr/local/cuda");
  if (sys::fs::can_execute(toolkit + "/bin/ptxas"))
    return toolkit + "/bin/ptxas";
  return badInput("ptxas, of the CUDA toolkit, is not on the PATH");
}

/// The number before `unit`, or 0 if the line does not mention it.
static uint64_t figureIn(StringRef line, StringRef unit) {
  uint64_t figure = 0;
  if (line.contains(unit))
    line.split(unit).first.rtrim().rsplit(' ').second.getAsInteger(10, figure);
  return figure;
}

static std::map<std::string, CudaResources> parseLog(StringRef log) {
  std::map<std::string, CudaResources> resources;
  CudaResources *entry = nullptr;
  bool isOwnFrame = false;
  for (StringRef line : llvm::split(log, '\n')) {
    if (line.contains("Compiling entry function")) {
      const std::string name = line.split('\'').second.split('\'').first.str();
      entry = &(resources[name] = {name});
    } else if (entry && line.contains("Function properties for")) {
      isOwnFrame = line.rsplit(' ').second == entry->entry;
    } else if (entry) {
      entry->registers += figureIn(line, "registers");
      entry->sharedBytes += figureIn(line, "bytes smem");
      entry->stackBytes += isOwnFrame ? figureIn(line, "bytes stack frame") : 0;
      entry->spillBytes += figureIn(line, "bytes spill stores");
    }
  }
  return resources;
}

Expected<std::map<std::string, CudaResources>> assemble(const std::string &ptxas,
                                                        std::string_view ptx,
                                                        const std::string &architecture,
                                                        const std::set<std::string> &entries) {
  llvm::SmallString<64> source, log;
  std::error_code error = sys::fs::createTemporaryFile("evoc", "ptx", source);
  const llvm::FileRemover removeSource(source, !error);
  if (!error)
    error = sys::fs::createTemporaryFile("evoc", "log", log);
  const llvm::FileRemover removeLog(log, !error);
  if (error)
    return runFailure("cannot make a file for ptxas: {}", error.message());
  EVOC_TRY(replaceFile(source.c_str(), ptx));

  const std::string names = fmt::format("{}", fmt::join(entries, ","));
  llvm::SmallVector<StringRef> arguments{ptxas, "-v",        "-arch", architecture,
                                         "-o",  "/dev/null", source};
  if (!entries.empty())
    arguments.append({"-e", names});
  const int status = sys::ExecuteAndWait(ptxas, arguments, std::nullopt,
                                         {StringRef(), StringRef(log), StringRef(log)});
  Expected<std::string> text = readFile(log.c_str(), 64 << 20);
  EVOC_TRY(text);
  if (status != 0)
    return badInput("ptxas failed for {}: {}", architecture,
                    StringRef(*text).split('\n').first.str());
  return parseLog(*text);
}

} // namespace evoc::report
