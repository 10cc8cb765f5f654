#include "compiler/codegen/cpu/Image.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Endian.h>

using namespace llvm::object;
using llvm::cantFail;

namespace evoc::codegen {

/// Of the kinds that hold wherever the image lies, if it begins a page. The numbers of the two
/// architectures do not overlap.
static bool relocate(std::byte *word, uint64_t kind, uint64_t place, uint64_t target) {
  using namespace llvm::ELF;
  auto setBits = [&](uint64_t value, unsigned first, unsigned count) {
    const uint32_t mask = llvm::maskTrailingOnes<uint32_t>(count) << first;
    llvm::support::endian::write32le(word, (llvm::support::endian::read32le(word) & ~mask) |
                                               (value << first & mask));
    return true;
  };
  const uint64_t inPage = target % 4096, pages = target / 4096 - place / 4096;
  switch (kind) {
  case R_X86_64_PC32:
  case R_X86_64_PLT32:
  case R_AARCH64_PREL32:
    return setBits(target - place, 0, 32);
  case R_AARCH64_CALL26:
  case R_AARCH64_JUMP26:
    return setBits((target - place) >> 2, 0, 26);
  case R_AARCH64_ADR_PREL_PG_HI21:
    return setBits(pages, 29, 2) && setBits(pages >> 2, 5, 19);
  case R_AARCH64_ADD_ABS_LO12_NC:
  case R_AARCH64_LDST8_ABS_LO12_NC:
    return setBits(inPage, 10, 12);
  case R_AARCH64_LDST16_ABS_LO12_NC:
    return setBits(inPage / 2, 10, 12);
  case R_AARCH64_LDST32_ABS_LO12_NC:
    return setBits(inPage / 4, 10, 12);
  case R_AARCH64_LDST64_ABS_LO12_NC:
    return setBits(inPage / 8, 10, 12);
  case R_AARCH64_LDST128_ABS_LO12_NC:
    return setBits(inPage / 16, 10, 12);
  default:
    return false;
  }
}

static ImageLines readLines(const ObjectFile &file, const std::map<SectionRef, uint64_t> &starts) {
  ImageLines lines;
  const std::unique_ptr<llvm::DWARFContext> dwarf = llvm::DWARFContext::create(file);
  for (const auto &unit : dwarf->compile_units())
    if (const llvm::DWARFDebugLine::LineTable *table = dwarf->getLineTableForUnit(unit.get()))
      for (const llvm::DWARFDebugLine::Row &row : table->Rows)
        for (const auto &[section, start] : starts)
          if (section.getIndex() == row.Address.SectionIndex && !row.EndSequence)
            lines[start + row.Address.Address] = row.Line;
  return lines;
}

Expected<ImageLines> linkInto(Image &image, std::string_view object) {
  std::unique_ptr<ObjectFile> file =
      cantFail(ObjectFile::createELFObjectFile({llvm::StringRef(object), "kernels"}));
  std::map<SectionRef, uint64_t> starts;
  for (ELFSectionRef section : file->sections()) {
    if (!(section.getFlags() & llvm::ELF::SHF_ALLOC))
      continue;
    image.bytes.resize(llvm::alignTo(image.bytes.size(), section.getAlignment()));
    starts[section] = image.bytes.size();
    for (char byte : cantFail(section.getContents()))
      image.bytes.push_back(static_cast<std::byte>(byte));
  }

  auto offsetOf = [&](const SymbolRef &symbol) -> std::optional<uint64_t> {
    section_iterator section = cantFail(symbol.getSection());
    if (section == file->section_end() || !starts.contains(*section))
      return std::nullopt;
    return starts[*section] + cantFail(symbol.getValue());
  };
  for (const SymbolRef &symbol : file->symbols())
    if (std::optional<uint64_t> offset = offsetOf(symbol))
      image.symbolOffsets[cantFail(symbol.getName()).str()] = *offset;

  for (const SectionRef &section : file->sections()) {
    for (ELFRelocationRef relocation : section.relocations()) {
      const auto start = starts.find(*cantFail(section.getRelocatedSection()));
      // The table of lines is no part of the image.
      if (start == starts.end())
        break;
      std::optional<uint64_t> target = offsetOf(*relocation.getSymbol());
      const uint64_t place = start->second + relocation.getOffset();
      if (!target || !relocate(&image.bytes[place], relocation.getType(), place,
                               *target + cantFail(relocation.getAddend())))
        return runFailure("internal error: the generated code cannot reach '{}'",
                          cantFail(relocation.getSymbol()->getName()).str());
    }
  }
  return readLines(*file, starts);
}

} // namespace evoc::codegen
