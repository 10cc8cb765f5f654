#include "runtime/run/GrowingFile.h"

#include "runtime/support/LineReader.h"
#include "runtime/support/ParseNumber.h"
#include "runtime/support/PreviousFiles.h"

namespace evoc {

std::optional<uint32_t> GrowingFile::generationOf(std::string_view line) const {
  if (!line.starts_with(linePrefix) || !line.ends_with('\n'))
    return std::nullopt;
  line.remove_prefix(linePrefix.size());
  return parseNumber<uint32_t>(line.substr(0, line.find_first_not_of("0123456789")));
}

Expected<GrowingFile::Kept> GrowingFile::findKept(const std::string &file, uint32_t generation,
                                                  const LineFinder &findLine) const {
  auto refuse = [&](std::string_view cause) {
    return badInput("the {} '{}' cannot go on from generation {}: {}; give another file", noun,
                    file, generation, cause);
  };
  Expected<LineReader> lines = LineReader::open(file);
  EVOC_TRY(lines);
  Expected<std::string_view> line = lines->next();
  EVOC_TRY(line);
  const std::optional<std::string> wanted = findLine(*line);
  if (!wanted)
    return refuse("it belongs to another program or other settings");

  for (std::optional<uint32_t> last;;) {
    line = lines->next();
    EVOC_TRY(line);
    const std::optional<uint32_t> found = generationOf(*line);
    // An earlier resumption from this checkpoint began the file.
    if (!last && (!found || *found == generation + 1))
      return Kept{.leavesLines = found.has_value()};
    if (!last && *found > generation)
      return refuse(fmt::format("it begins at generation {}", *found));
    if (last && found != *last + 1)
      return refuse(fmt::format("it breaks off after generation {}", *last));
    last = found;
    if (found == generation)
      break;
  }
  if (*line != *wanted)
    return refuse("it has other values there, so it is of another run");
  Kept found{lines->offsetBytes(), lines->lineNumber() - 1};
  line = lines->next();
  EVOC_TRY(line);
  found.leavesLines = generationOf(*line).has_value();
  return found;
}

/// The header and the generations count; an end marker or a last line that is cut short does not.
bool GrowingFile::holdsAllOf(const std::string &whole, const std::string &part) const {
  Expected<LineReader> many = LineReader::open(whole), few = LineReader::open(part);
  while (many && few) {
    const Expected<std::string_view> line = few->next(), other = many->next();
    if (line && few->lineNumber() > 1 && !generationOf(*line))
      return few->next().value_or("more").empty();
    if (!line || !other || *line != *other || line->empty())
      return line && line->empty();
  }
  return false;
}

Expected<void> GrowingFile::resumeAt(uint32_t generation, const LineFinder &findLine) {
  if (!holdsSomething(path))
    return {};
  const Expected<Kept> own = findKept(path, generation, findLine);
  if (own) {
    kept = *own;
    return {};
  }
  // A run that resumed an older checkpoint may have cut it back.
  for (const std::string &previous : previousFilesOf(path)) {
    if (!holdsSomething(previous) || !holdsAllOf(previous, path))
      continue;
    if (const Expected<Kept> found = findKept(previous, generation, findLine)) {
      kept = *found;
      copy = previous;
      return {};
    }
  }
  return tl::unexpected(own.error());
}

Expected<void> GrowingFile::begin(std::string_view header) {
  if (!isWanted())
    return {};
  if (!copy.empty()) {
    std::error_code error;
    std::filesystem::copy_file(copy, path, std::filesystem::copy_options::overwrite_existing,
                               error);
    if (error)
      return badInput("cannot take '{}' back from '{}': {}", path, copy, error.message());
  } else if (kept.leavesLines) {
    const std::string name = path + freeSuffix({path});
    EVOC_TRY(keepAs(path, name, /*isReplacedWhole=*/false));
    copy = name;
  }
  Expected<OutputStream> opened = OutputStream::open(path, kept.bytes);
  EVOC_TRY(opened);
  stream.emplace(std::move(*opened));
  if (!goesOn())
    stream->append(header);
  stream->append(std::exchange(waiting, {}));
  return stream->flush();
}

void GrowingFile::add(std::string_view line) {
  ++addedLines;
  if (stream)
    stream->append(line);
  else
    waiting += line;
}

Expected<void> GrowingFile::close(std::string_view lastLine) {
  if (!stream)
    return {};
  stream->append(lastLine);
  const bool mayRemoveCopy = !copy.empty() && stream->sync();
  EVOC_TRY(stream->close());
  if (std::error_code ignored;
      mayRemoveCopy && holdsAllOf(path, copy) && std::filesystem::remove(copy, ignored))
    copy.clear();
  return {};
}

} // namespace evoc
