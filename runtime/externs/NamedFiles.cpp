#include "runtime/externs/NamedFiles.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include <wordexp.h>

namespace evoc {

/// As the shell would expand them, but with nothing run.
static std::set<std::string> wordsOf(std::string command) {
  char quote = 0;
  for (char &c : command) {
    if (c == quote || (!quote && (c == '"' || c == '\'')))
      quote = quote ? '\0' : c;
    else if (c == '`' || (!quote && std::string_view("|&;<>()\n").find(c) != std::string::npos))
      c = ' ';
  }
  std::set<std::string> words;
  if (wordexp_t found{}; wordexp(command.c_str(), &found, WRDE_NOCMD) == 0) {
    words.insert(found.we_wordv, found.we_wordv + found.we_wordc);
    wordfree(&found);
  }
  // A word may be a command of its own, as after sh -c, or an option with a file.
  std::ranges::replace_if(
      command, [](char c) { return std::string_view("\"'=;{}").find(c) != std::string::npos; },
      ' ');
  std::istringstream parts(command);
  for (std::string part; parts >> part;)
    words.insert(part);
  return words;
}

std::vector<std::string> filesNamedBy(const std::vector<std::string> &bindings) {
  namespace fs = std::filesystem;
  std::set<std::string> names;
  for (const std::string &binding : bindings) {
    const std::string code = binding.substr(binding.find('=') + 1);
    const size_t start = code.find(':') + 1;
    if (code.starts_with("cmd:") || code.starts_with("each:"))
      names.merge(wordsOf(code.substr(start)));
    else
      names.insert(code.substr(0, code.rfind(':')).substr(code.starts_with("cuda:") ? start : 0));
  }
  std::error_code ignored;
  std::vector<fs::path> folders{""};
  std::ranges::copy_if(names, std::back_inserter(folders),
                       [&](const std::string &name) { return fs::is_directory(name, ignored); });
  const char *searched = std::getenv("PATH");
  std::istringstream searchPath(searched ? searched : "");
  for (std::string folder; std::getline(searchPath, folder, ':');)
    folders.emplace_back(folder);
  std::vector<std::string> files;
  for (const std::string &name : names)
    for (const fs::path &folder : folders)
      if (fs::is_regular_file(folder / name, ignored))
        files.push_back(folder / name);
  return files;
}

} // namespace evoc
