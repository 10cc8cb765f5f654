// Scopes, declarations, operands and calls.

#include "tests/emulator/Decoder.h"

#include <algorithm>

namespace evoc::emulator {

Kernel Decoder::decode(const Function &function) {
  kernel.name = function.name;
  kernel.maxThreads = std::min<uint64_t>(function.maxThreads, maxBlockThreads);
  kernel.requiredBlock = function.requiredBlock;
  kernel.parameterCount = function.parameters.size();
  for (const auto &[name, address] : declarations.addresses)
    moduleScope[name] = {Symbol::Address, 64, address};
  for (const Variable &variable : declarations.shared)
    moduleScope[variable.name] = {Symbol::Address, 64, 0, &variable};
  Scope parameters;
  for (const auto *list : {&function.parameters, &function.results})
    for (const Variable &variable : *list)
      parameters[variable.name] = place(variable);

  decodeBody(function, std::move(parameters));
  kernel.code.push_back({.op = Op::Exit, .line = tokens.line()});
  for (Instruction &instruction : kernel.code)
    if (instruction.op == Op::Branch)
      instruction.offset = labelPositions[instruction.offset];

  uint64_t sharedBytes = kernel.staticBytes(Space::Shared);
  if (sharedBytes > defaultSharedLimitBytes)
    tokens.refuse(kernel.name, " has ", sharedBytes,
                  " bytes of static shared memory; the limit is ", defaultSharedLimitBytes);
  kernel.dynamicSharedLimitBytes = defaultSharedLimitBytes - sharedBytes;
  return std::move(kernel);
}

void Decoder::decodeBody(const Function &function, Scope parameters) {
  frames.push_back({&function, {std::move(parameters)}, newLabel()});
  tokens.position = function.body;
  decodeBlock();
  labelPositions[frames.back().returnLabel] = kernel.code.size();
  frames.pop_back();
}

void Decoder::decodeBlock() {
  frames.back().scopes.emplace_back();
  size_t opening = tokens.position;
  for (std::string_view label : tokens.skipBlock())
    declare(std::string(label), {Symbol::Label, 0, newLabel()});
  tokens.position = opening + 1;
  while (!tokens.accept("}"))
    decodeStatement();
  frames.back().scopes.pop_back();
}

void Decoder::decodeStatement() {
  std::string_view word = tokens.peek();
  if (word == "{")
    return decodeBlock();
  if (tokens.accept(".loc"))
    return tokens.skipLine();
  if (tokens.peek(1) == ":") {
    Symbol &label = lookUp(tokens.take());
    tokens.take();
    labelPositions[label.value] = kernel.code.size();
    if (!tokens.accept(".branchtargets"))
      return;
    do
      label.targets.push_back(takeLabel());
    while (tokens.accept(","));
  } else if (tokens.accept(".reg")) {
    declareRegisters();
  } else if (tokens.accept(".pragma")) {
    tokens.take();
  } else if (word == ".shared" || word == ".local" || word == ".param") {
    Variable variable = tokens.takeVariable(*parseSpace(tokens.take().substr(1)));
    // Every inlined copy of a function has the same shared variables.
    std::string key = concat(frames.back().function->name, " ", tokens.position);
    if (variable.space == Space::Shared && !moduleScope.contains(key))
      moduleScope[key] = place(variable);
    declare(variable.name, variable.space == Space::Shared ? moduleScope[key] : place(variable));
  } else {
    decodeInstruction();
  }
  tokens.expect(";");
}

void Decoder::declareRegisters() {
  std::string_view typeName = tokens.take();
  std::optional<Type> type = parseType(typeName.substr(1));
  if (!type)
    tokens.refuse("unknown type '", typeName, "'");
  do {
    std::string name(tokens.take());
    if (!tokens.accept("<")) {
      declare(name, {Symbol::Register, type->bits});
      continue;
    }
    for (uint64_t index = 0, count = tokens.takeInteger(); index < count; ++index)
      declare(concat(name, index), {Symbol::Register, type->bits});
    tokens.expect(">");
  } while (tokens.accept(","));
}

void Decoder::declare(const std::string &name, Symbol symbol) {
  if (!frames.back().scopes.back().emplace(name, std::move(symbol)).second)
    tokens.refuse("'", name, "' is declared twice");
}

Decoder::Symbol Decoder::place(const Variable &variable) {
  if (variable.dynamic && dynamicSharedAddress)
    return {Symbol::Address, 64, dynamicSharedAddress};
  uint64_t address = variableAddress(kernel.variables.size(), variable);
  if ((variable.sizeBytes + variable.alignBytes) >> variableShift ||
      (variable.space == Space::Shared && address >> 32))
    tokens.refuse("there is no room for ", variable.name);
  if (variable.dynamic)
    dynamicSharedAddress = address;
  kernel.variables.push_back(variable);
  return {Symbol::Address, 64, address};
}

Decoder::Symbol &Decoder::lookUp(std::string_view name) {
  std::string key(name);
  Symbol *symbol = nullptr;
  auto search = [&](Scope &scope) {
    if (auto found = scope.find(key); found != scope.end())
      symbol = &found->second;
  };
  search(moduleScope);
  for (Scope &scope : frames.back().scopes)
    search(scope);
  if (!symbol)
    tokens.refuse("unknown name '", name, "'");
  if (symbol->kind == Symbol::Register && !symbol->value)
    symbol->value = temporary();
  if (symbol->shared)
    *symbol = place(*symbol->shared);
  return *symbol;
}

uint64_t Decoder::newLabel() {
  labelPositions.push_back(0);
  return labelPositions.size() - 1;
}

uint64_t Decoder::takeLabel() {
  std::string_view name = tokens.take();
  const Symbol &symbol = lookUp(name);
  if (symbol.kind != Symbol::Label)
    tokens.refuse("'", name, "' is not a label");
  return symbol.value;
}

Reg Decoder::constant(uint64_t value) {
  auto [entry, isNew] = constants.try_emplace(value);
  if (isNew) {
    entry->second = temporary();
    kernel.constants.emplace_back(entry->second, value);
  }
  return entry->second;
}

std::optional<Reg> Decoder::specialRegister(std::string_view name) {
  static const std::map<std::string, std::pair<Special, unsigned>, std::less<>> known = [] {
    std::map<std::string, std::pair<Special, unsigned>, std::less<>> table{
        {"%laneid", {Special::Lane, 0}},
        {"%globaltimer", {Special::Timer, 0}},
        {"%warpid", {Special::Warp, 0}},
        {"%dynamic_smem_size", {Special::DynamicSharedBytes, 0}},
        {"%lanemask_lt", {Special::LaneMask, Less}},
        {"%lanemask_le", {Special::LaneMask, Less | Equal}},
        {"%lanemask_eq", {Special::LaneMask, Equal}},
        {"%lanemask_ge", {Special::LaneMask, Equal | Greater}},
        {"%lanemask_gt", {Special::LaneMask, Greater}}};
    for (unsigned axis = 0; axis < 3; ++axis) {
      std::string suffix{'.', "xyz"[axis]};
      table["%tid" + suffix] = {Special::Thread, axis};
      table["%ntid" + suffix] = {Special::BlockSize, axis};
      table["%ctaid" + suffix] = {Special::Block, axis};
      table["%nctaid" + suffix] = {Special::GridSize, axis};
    }
    return table;
  }();
  if (name == "WARP_SZ")
    return constant(warpLanes);
  auto found = known.find(name);
  if (found == known.end())
    return std::nullopt;
  auto [entry, isNew] = specials.try_emplace(name);
  if (isNew) {
    entry->second = temporary();
    kernel.specials.push_back({entry->second, found->second.first, found->second.second});
  }
  return entry->second;
}

Reg Decoder::takeResult() {
  std::string_view name = tokens.take();
  if (name == "_")
    return sinkReg;
  const Symbol &symbol = lookUp(name);
  if (symbol.kind != Symbol::Register)
    tokens.refuse("'", name, "' is not a register");
  return symbol.value;
}

Reg Decoder::takeOperand(Type type) {
  if (tokens.atNumber())
    return constant(tokens.takeLiteral(type));
  if (tokens.accept("!"))
    return compute("not", {'p', 1}, temporary(), {takeOperand(type)});
  std::string_view name = tokens.take();
  if (std::optional<Reg> special = specialRegister(name))
    return *special;
  const Symbol &symbol = lookUp(name);
  if (symbol.kind == Symbol::Label)
    tokens.refuse("'", name, "' is a label");
  if (symbol.kind == Symbol::Address)
    return constant(symbol.value + (tokens.accept("+") ? tokens.takeInteger() : 0));
  return symbol.value;
}

Reg Decoder::nextOperand(Type type) {
  tokens.expect(",");
  return takeOperand(type);
}

std::vector<Reg> Decoder::takeVector(Type type, bool asResults) {
  std::vector<Reg> registers;
  bool braces = tokens.accept("{");
  do
    registers.push_back(asResults ? takeResult() : takeOperand(type));
  while (braces && tokens.accept(","));
  if (braces)
    tokens.expect("}");
  return registers;
}

void Decoder::takeAddress(Instruction &instruction) {
  tokens.expect("[");
  instruction.narrowAddress = !tokens.atNumber() && lookUp(tokens.peek()).bits == 32;
  instruction.address = takeOperand({'u', 64});
  if (tokens.accept("+") || tokens.peek() == "-")
    instruction.offset = static_cast<int64_t>(tokens.takeInteger());
  tokens.expect("]");
}

/// The one function that the driver itself defines for a module.
void Decoder::decodeSetCondition(const Symbol &handle, const Symbol &value) {
  auto read = [&](const Symbol &parameter, unsigned bits) {
    Instruction load = start(Op::Load, {'u', bits});
    load.space = Space::Param;
    load.address = constant(parameter.value);
    load.results[0] = temporary();
    kernel.code.push_back(load);
    return load.results[0];
  };
  Instruction set = start(Op::SetCondition);
  set.operands = {read(handle, 64), read(value, 32)};
  kernel.code.push_back(set);
}

void Decoder::decodeCall() {
  acceptModifier("uni");
  if (!modifiers.empty())
    refuseOpcode();
  auto takeList = [&] {
    std::vector<Symbol> symbols;
    while (!tokens.accept(")")) {
      symbols.push_back(lookUp(tokens.take()));
      if (symbols.back().kind != Symbol::Address)
        tokens.refuse("a call must pass .param variables");
      tokens.accept(",");
    }
    return symbols;
  };
  std::vector<Symbol> results, arguments;
  if (tokens.accept("(")) {
    results = takeList();
    tokens.expect(",");
  }
  std::string_view name = tokens.take();
  if (tokens.accept(",")) {
    tokens.expect("(");
    arguments = takeList();
  }

  if (name == "cudaGraphSetConditional" && results.empty() && arguments.size() == 2)
    return decodeSetCondition(arguments[0], arguments[1]);
  auto found = declarations.functions.find(name);
  if (found == declarations.functions.end() || found->second.isEntry)
    tokens.refuse("call to '", name, "', which is not a .func that this module defines");
  const Function &callee = found->second;
  if (std::ranges::count(frames, &callee, &Frame::function))
    tokens.refuse("recursive call to ", name);
  if (results.size() != callee.results.size() || arguments.size() != callee.parameters.size())
    tokens.refuse("the call does not match the parameters of ", name);
  Scope bound;
  for (size_t i = 0; i < results.size(); ++i)
    bound[callee.results[i].name] = results[i];
  for (size_t i = 0; i < arguments.size(); ++i)
    bound[callee.parameters[i].name] = arguments[i];

  uint64_t after = newLabel();
  if (prefix.guard != zeroReg) {
    Instruction skip = start(Op::Branch);
    skip.negateGuard = !skip.negateGuard;
    skip.offset = static_cast<int64_t>(after);
    kernel.code.push_back(skip);
  }
  size_t resume = tokens.position;
  decodeBody(callee, std::move(bound));
  tokens.position = resume;
  labelPositions[after] = kernel.code.size();
}

} // namespace evoc::emulator
