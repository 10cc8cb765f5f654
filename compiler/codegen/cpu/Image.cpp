#include "compiler/codegen/cpu/Image.h"

#include <llvm/Object/ELFObjectFile.h>
#include <llvm/Support/Endian.h>

using namespace llvm::object;
using llvm::cantFail;

namespace evoc::codegen {

Expected<Image> linkImage(std::string_view object) {
  std::unique_ptr<ObjectFile> file =
      cantFail(ObjectFile::createELFObjectFile({llvm::StringRef(object), "kernels"}));
  Image image;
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
      std::optional<uint64_t> target = offsetOf(*relocation.getSymbol());
      bool isRelative = relocation.getType() == llvm::ELF::R_X86_64_PC32 ||
                        relocation.getType() == llvm::ELF::R_X86_64_PLT32;
      if (!target || !isRelative)
        return runFailure("internal error: the generated code cannot reach '{}'",
                          cantFail(relocation.getSymbol()->getName()).str());
      uint64_t place = starts.at(*cantFail(section.getRelocatedSection())) + relocation.getOffset();
      llvm::support::endian::write32le(&image.bytes[place],
                                       *target + cantFail(relocation.getAddend()) - place);
    }
  }
  return image;
}

} // namespace evoc::codegen
