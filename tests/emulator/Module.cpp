// Reads the top level of a PTX module.

#include "tests/emulator/Module.h"

#include "tests/emulator/Decoder.h"

#include <cstring>

namespace evoc::emulator {
namespace {

class Loader {
public:
  Loader(std::string_view text, Module &module, Memory &memory)
      : tokens(text), module(module), memory(memory) {}

  void run() {
    readHeader();
    while (!tokens.atEnd())
      readDeclaration();
    for (const auto &[name, function] : declarations.functions) {
      if (!function.body)
        continue;
      // A .func is decoded alone as well, so that one which nobody calls is still checked.
      Kernel kernel = Decoder(tokens, declarations).decode(function);
      if (!function.isEntry)
        continue;
      checkArguments(function);
      module.kernels[name] = std::make_shared<Kernel>(std::move(kernel));
    }
  }

private:
  /// The limit of ptxas before PTX 8.1.
  void checkArguments(const Function &entry) {
    constexpr uint64_t mostBytes = 4352;
    uint64_t bytes = 0;
    for (const Variable &each : entry.parameters)
      bytes = (bytes + each.alignBytes - 1) / each.alignBytes * each.alignBytes + each.sizeBytes;
    if (bytes > mostBytes)
      tokens.refuse(entry.name, " has ", bytes, " bytes of arguments; the limit is ", mostBytes);
  }

  void readHeader() {
    tokens.expect(".version");
    std::string version(tokens.take());
    if (std::strtol(version.c_str(), nullptr, 10) > 9 ||
        (version.starts_with("9.") && version != "9.0"))
      fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "PTX version ", version, " is newer than 9.0");
    tokens.expect(".target");
    std::string target(tokens.take());
    if (!target.starts_with("sm_") || std::strtol(target.c_str() + 3, nullptr, 10) > 90)
      tokens.refuse("target ", target, " does not run on compute capability 9.0");
    if (tokens.accept(","))
      tokens.expect("debug");
    tokens.expect(".address_size");
    tokens.expect("64");
  }

  void readDeclaration() {
    std::string_view word = tokens.take();
    if (word == ".visible" || word == ".weak" || word == ".extern")
      word = tokens.take();
    if (word == ".entry" || word == ".func") {
      readFunction(word == ".entry");
    } else if (word == ".global" || word == ".const") {
      readGlobal(word == ".global" ? Space::Global : Space::Const);
    } else if (word == ".shared") {
      declarations.shared.push_back(tokens.takeVariable(Space::Shared));
      tokens.expect(";");
    } else if (word == ".file" || word == ".pragma") {
      tokens.skipLine();
    } else if (word == ".section") {
      tokens.take();
      tokens.skipBlock();
    } else {
      tokens.refuse("unknown directive '", word, "'");
    }
  }

  std::vector<Variable> readParameters() {
    std::vector<Variable> parameters;
    if (!tokens.accept("(") || tokens.accept(")"))
      return parameters;
    do {
      tokens.expect(".param");
      parameters.push_back(tokens.takeVariable(Space::Param));
    } while (tokens.accept(","));
    tokens.expect(")");
    return parameters;
  }

  Dim3 readExtents() {
    Dim3 extents{1, 1, 1};
    for (uint32_t &extent : extents) {
      extent = tokens.takeInteger();
      if (!tokens.accept(","))
        break;
    }
    return extents;
  }

  void readFunction(bool isEntry) {
    Function function{.isEntry = isEntry, .results = readParameters()};
    function.name = tokens.take();
    function.parameters = readParameters();
    while (tokens.peek().starts_with('.')) {
      std::string_view word = tokens.take();
      if (word == ".maxntid") {
        Dim3 extents = readExtents();
        function.maxThreads = uint64_t{extents[0]} * extents[1] * extents[2];
      } else if (word == ".reqntid") {
        function.requiredBlock = readExtents();
      } else if (word == ".minnctapersm" || word == ".maxnreg") {
        tokens.takeInteger();
      } else if (word != ".noreturn") {
        tokens.refuse("unknown directive '", word, "'");
      }
    }
    if (tokens.accept(";"))
      return;
    function.body = tokens.position;
    if (!declarations.functions.emplace(function.name, function).second)
      tokens.refuse(function.name, " is defined twice");
    tokens.skipBlock();
  }

  uint64_t readInitialValue(Type type) {
    if (tokens.atNumber())
      return tokens.takeLiteral(type);
    bool generic = tokens.accept("generic") && tokens.accept("(");
    std::string_view name = tokens.take();
    auto found = module.globals.find(name);
    if (found == module.globals.end())
      tokens.refuse("unknown variable '", name, "'");
    if (generic)
      tokens.expect(")");
    return found->second->base + (tokens.accept("+") ? tokens.takeInteger() : 0);
  }

  void readGlobal(Space space) {
    Type type;
    Variable variable = tokens.takeVariable(space, &type);
    if (variable.dynamic || module.globals.contains(variable.name))
      tokens.refuse(variable.name, " needs one definition, with a size");
    Region &region = memory.allocate(variable.sizeBytes, variable.alignBytes, space, variable.name);
    module.globals[variable.name] = &region;
    declarations.addresses[variable.name] = region.base;
    region.readOnly = space == Space::Const;
    region.markWritten(true);
    if (tokens.accept("=")) {
      bool list = tokens.accept("{");
      uint64_t offset = 0;
      do {
        uint64_t value = readInitialValue(type);
        if (offset >= region.sizeBytes)
          tokens.refuse("too many values for ", variable.name);
        std::memcpy(region.data.get() + offset, &value, type.bytes());
        offset += type.bytes();
      } while (list && tokens.accept(","));
      if (list)
        tokens.expect("}");
    }
    tokens.expect(";");
  }

  Tokens tokens;
  Declarations declarations;
  Module &module;
  Memory &memory;
};

} // namespace

std::unique_ptr<Module> Module::load(std::string_view text, Memory &memory) {
  auto module = std::make_unique<Module>(memory);
  Loader(text, *module, memory).run();
  return module;
}

Module::~Module() {
  for (auto &[name, kernel] : kernels)
    kernel->unloaded = true;
  for (auto &[name, region] : globals)
    memory.free(region->base);
}

} // namespace evoc::emulator
