// Turns the body of a PTX function into a Kernel. A call decodes its callee in place, and an
// instruction with several effects becomes several simple ones.

#ifndef EVOC_TESTS_EMULATOR_DECODER_H
#define EVOC_TESTS_EMULATOR_DECODER_H

#include "tests/emulator/Arithmetic.h"
#include "tests/emulator/Tokens.h"

#include <initializer_list>
#include <map>
#include <unordered_map>

namespace evoc::emulator {

struct Function {
  std::string name;
  bool isEntry = false;
  std::vector<Variable> results, parameters;
  size_t body = 0; ///< The position of its opening brace.
  uint64_t maxThreads = maxBlockThreads;
  Dim3 requiredBlock{};
};

/// What a module declares at its top level.
struct Declarations {
  std::map<std::string, Function, std::less<>> functions;
  std::map<std::string, uint64_t> addresses; ///< Of global and constant variables.
  std::vector<Variable> shared;
};

class Decoder {
public:
  Decoder(Tokens &tokens, const Declarations &declarations)
      : tokens(tokens), declarations(declarations) {}
  Kernel decode(const Function &function);

private:
  // Decoder.cpp: names, operands and the structure of a body.
  struct Symbol {
    enum Kind : uint8_t { Register, Address, Label } kind = Register;
    unsigned bits = 0;
    /// A register's number, an address or a label's number. Registers and shared variables get
    /// theirs at first use, and hold 0 until then.
    uint64_t value = 0;
    const Variable *shared = nullptr;
    std::vector<uint64_t> targets; ///< Of a .branchtargets label.
  };
  using Scope = std::unordered_map<std::string, Symbol>;
  struct Frame {
    const Function *function;
    std::vector<Scope> scopes;
    uint64_t returnLabel;
  };

  void decodeBody(const Function &function, Scope parameters);
  void decodeBlock();
  void decodeStatement();
  void declareRegisters();
  void declare(const std::string &name, Symbol symbol);
  Symbol place(const Variable &variable);
  Symbol &lookUp(std::string_view name);
  uint64_t newLabel();
  uint64_t takeLabel();
  Reg temporary() { return kernel.registerCount++; }
  Reg constant(uint64_t value);
  std::optional<Reg> specialRegister(std::string_view name);
  Reg takeResult();
  Reg takeOperand(Type type);
  /// A comma, then an operand.
  Reg nextOperand(Type type);
  /// A register, or several in braces.
  std::vector<Reg> takeVector(Type type, bool asResults);
  void takeAddress(Instruction &instruction);
  void decodeCall();
  void decodeSetCondition(const Symbol &handle, const Symbol &value);

  // Instructions.cpp: opcodes and their modifiers.
  void decodeInstruction();
  bool acceptModifier(std::string_view name);
  /// The position in `names` of the one that the opcode has.
  std::optional<size_t> acceptOneOf(std::initializer_list<std::string_view> names);
  size_t requireOneOf(std::initializer_list<std::string_view> names);
  Space acceptSpace();
  Type takeLastType();
  [[noreturn]] void refuseOpcode(const char *why = "is unknown");
  Instruction start(Op op, Type type = {}) const;
  Reg compute(Operation operation, Type type, Reg result, std::array<Reg, 4> operands);
  Reg compute(std::string_view name, Type type, Reg result, std::array<Reg, 4> operands);
  void decodeArithmetic();
  void decodeCarrying();
  void decodeMove();
  void decodeComparison();
  void decodeConversion();
  Reg convertInteger(Type to, Type from, Reg value, bool saturate);
  void decodeAddressConversion();
  void decodeLoadOrStore();
  void decodeAtomic();
  void decodeControl();
  void decodeBarrier();
  void decodeFence();
  void decodeCollective();

  Tokens &tokens;
  const Declarations &declarations;
  Kernel kernel;
  Scope moduleScope;
  std::vector<Frame> frames;
  std::vector<size_t> labelPositions;
  std::unordered_map<uint64_t, Reg> constants;
  std::map<std::string_view, Reg> specials;
  uint64_t dynamicSharedAddress = 0;
  Reg carry = zeroReg; ///< Holds 0 or 1; made at first use.

  // The instruction being decoded.
  std::string_view opcode, mnemonic;
  std::vector<std::string_view> modifiers; ///< Those not yet accounted for.
  Instruction prefix;                      ///< Its guard and line.
};

} // namespace evoc::emulator

#endif
