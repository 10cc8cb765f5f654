#include "compiler/frontend/Library.h"

#include "compiler/frontend/Comments.h"
#include "compiler/frontend/Frontend.h"
#include "compiler/frontend/Parser.h"
#include "runtime/support/Files.h"

#include <llvm/ADT/StringExtras.h>

#include <filesystem>

namespace evoc::embedded {
/// Each file of ops/, after a line of "#file " and its path.
std::string_view library();
} // namespace evoc::embedded

namespace evoc::frontend {
namespace {

namespace fs = std::filesystem;

struct Library {
  std::map<std::string, LibraryFile> files;
  Expected<void> outcome;

  /// Gives the file's name. One that replaces another stays in its family.
  std::string add(const fs::path &path, std::string_view text) {
    const fs::path folder = path.parent_path();
    const std::string name = (folder == "core" ? "core/" : "") + path.stem().string();
    files.try_emplace(name, folder.empty() ? "other" : folder).first->second.text = text;
    return name;
  }
};

Library readLibrary() {
  Library library;
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(embedded::library()).split(parts, "#file ", -1, /*KeepEmpty=*/false);
  for (llvm::StringRef part : parts)
    library.add(part.split('\n').first.str(), part.split('\n').second);

  const char *folder = std::getenv("EVOC_LIBRARY");
  std::map<std::string, std::string> paths;
  std::error_code ignored;
  for (const fs::path &path : fs::recursive_directory_iterator(folder ? folder : "", ignored)) {
    if (path.extension() != ".evo")
      continue;
    const Expected<std::string> text = readFile(path, mostSourceBytes);
    if (!text)
      continue;
    auto [first, isNew] = paths.emplace(library.add(path.lexically_relative(folder), *text), path);
    if (!isNew)
      library.outcome = badInput("EVOC_LIBRARY has two modules named '{}': {} and {}", first->first,
                                 first->second, path.string());
  }
  return library;
}

const Library &library() {
  static const Library only = readLibrary();
  return only;
}

Documented documentModule(const std::string &name, const SourceFile &file) {
  Documented module{
      .name = name, .family = libraryFiles().at(name).family, .text = commentFrom(file, 1)};
  for (const Stmt &stmt : parseFile(file)) {
    const std::string member(stmt.name.text());
    if (member.starts_with('_'))
      continue;
    if (stmt.kind == Stmt::Kind::Const)
      module.members.push_back({member, {}, "const", member, commentAbove(stmt.name)});
    else if (stmt.kind == Stmt::Kind::Function)
      module.members.push_back({member,
                                {},
                                std::string(stmt.value.function->keyword.text()),
                                signatureOf(*stmt.value.function),
                                commentAbove(stmt.name)});
  }
  return module;
}

} // namespace

const std::map<std::string, LibraryFile> &libraryFiles() { return library().files; }

Expected<void> checkLibrary() { return library().outcome; }

std::vector<std::string> libraryModuleNames() {
  std::vector<std::string> names;
  for (const auto &[name, file] : libraryFiles())
    if (!name.starts_with("core/"))
      names.push_back(name);
  return names;
}

std::string Documented::summary() const {
  std::string paragraph = onOneLine(llvm::StringRef(text).split("\n\n").first);
  for (size_t end = 0; (end = paragraph.find(". ", end)) != std::string::npos; ++end)
    if (!std::string_view(paragraph).substr(0, end).ends_with(" al"))
      return paragraph.substr(0, end + 1);
  return paragraph;
}

Expected<std::vector<Documented>> documentLibrary() {
  EVOC_TRY(checkLibrary());
  std::vector<Documented> modules;
  for (const std::string &name : libraryModuleNames()) {
    const SourceFile file(name + ".evo", libraryFiles().at(name).text, SourceFile::Kind::Imported);
    try {
      modules.push_back(documentModule(name, file));
    } catch (const Diagnostic &diagnostic) {
      return toError({&diagnostic, 1});
    }
  }
  return modules;
}

} // namespace evoc::frontend
