// evoc list.
#include "compiler/frontend/Diagnostic.h"
#include "compiler/frontend/Library.h"
#include "runtime/support/Json.h"
#include "runtime/support/PlainText.h"
#include "tools/evoc/Commands.h"

#include <llvm/ADT/StringExtras.h>

namespace evoc {
namespace {

using frontend::Documented;
using Modules = std::vector<Documented>;

Expected<Documented> find(const Modules &among, const std::string &name, const std::string &owner) {
  if (auto found = std::ranges::find(among, name, &Documented::name); found != among.end())
    return *found;
  std::vector<std::string> names(among.size());
  std::ranges::transform(among, names.begin(), &Documented::name);
  const std::string hint = frontend::suggestName(name, names);
  return badInput("{} has no '{}'; {}", owner, printable(name),
                  hint.empty() ? "`evoc list` shows all that it has" : hint);
}

/// Each name is MODULE or MODULE.NAME. With none, all.
Expected<Modules> choose(const std::vector<std::string> &names) {
  Expected<Modules> all = frontend::documentLibrary();
  if (!all || names.empty())
    return all;
  Modules chosen;
  for (llvm::StringRef name : names) {
    Expected<Documented> module = find(*all, name.split('.').first.str(), "the library");
    EVOC_TRY(module);
    if (name.contains('.')) {
      Expected<Documented> member =
          find(module->members, name.split('.').second.str(), module->name);
      EVOC_TRY(member);
      module->members = {*member};
    }
    chosen.push_back(std::move(*module));
  }
  return chosen;
}

std::string indent(llvm::StringRef text, int columns) {
  std::string indented;
  for (llvm::StringRef line : llvm::split(text, '\n'))
    indented += line.empty() ? "\n" : fmt::format("{:{}}{}\n", "", columns, line.str());
  return indented;
}

Modules byFamily(Modules modules) {
  std::ranges::stable_sort(modules, {}, &Documented::family);
  return modules;
}

std::string formatBrief(const Documented &module) {
  std::string text = fmt::format("{} ({}): {}\n", module.name, module.family, module.summary());
  for (const Documented &member : module.members)
    text += fmt::format("  {}.{}  # {}\n", module.name, member.signature, member.summary());
  return text;
}

std::string formatFull(const Documented &module) {
  std::string text = module.name + '\n' + indent(module.text, 2);
  for (const Documented &member : module.members)
    text += fmt::format("\n{} {}.{}\n{}", member.kind, module.name, member.signature,
                        indent(member.text, 2));
  return text;
}

std::string formatPage(const Modules &modules) {
  std::string page =
      "# Library reference\n\n`evoc list --markdown` makes this page from the comments in `ops/`. "
      "[The guide](library.md) says what\nall algorithms share.\n\n| Folder | Module | Is "
      "|\n|---|---|---|\n";
  for (const Documented &module : byFamily(modules))
    page += fmt::format("| {0} | [`{1}`](#{1}) | {2} |\n", module.family, module.name,
                        module.summary());
  for (const Documented &module : modules) {
    page += fmt::format("\n## {}\n\n{}\n", module.name, module.text);
    for (const Documented &member : module.members)
      page +=
          fmt::format("\n- `{} {}`\n\n{}", member.kind, member.signature, indent(member.text, 2));
  }
  return page;
}

Json entryJson(const Documented &entry) {
  Json json{{"name", entry.name}, {"summary", entry.summary()}, {"text", entry.text}};
  if (entry.kind.empty())
    json["members"] = arrayOf(entry.members, entryJson);
  else
    json.update({{"kind", entry.kind}, {"signature", entry.signature}});
  return json;
}

} // namespace

int listCommand(const ListOptions &options) {
  if (options.source && (options.names.size() != 1 || llvm::is_contained(options.names[0], '.')))
    return reportError(
        badInput("--source takes one module, as in `evoc list --source de`").value());
  Expected<Modules> modules = choose(options.names);
  if (!modules)
    return reportError(modules.error());
  if (options.source)
    return printResult(frontend::libraryFiles().at(modules->front().name).text);
  if (options.json)
    return printResult(printJson({{"modules", arrayOf(*modules, entryJson)}}));
  if (options.markdown)
    return printResult(formatPage(*modules));
  if (options.names.empty()) {
    std::erase_if(*modules, [](const Documented &module) { return module.members.empty(); });
    *modules = byFamily(*modules);
  }
  return printResult(llvm::join(
      llvm::map_range(*modules, options.names.empty() ? formatBrief : formatFull), "\n"));
}

} // namespace evoc
