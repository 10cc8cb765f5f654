// Assembles the counter.
#include "tests/runtime/CounterPlan.h"

#include "tests/runtime/Helpers.h"

// A CpuKernel over (old total, step, limit, new total, track), assembled as data.
asm(R"(
  .pushsection .rodata
counterCode:
  mov (%rdi), %rax
  mov (%rax), %ecx
  mov 8(%rdi), %rax
  add (%rax), %ecx
  test %edx, %edx
  cmovz %edx, %ecx
  mov 24(%rdi), %rax
  mov %ecx, (%rax)
  mov 32(%rdi), %rax
  mov %ecx, (%rax)
  mov 16(%rdi), %rax
  cmp (%rax), %edx
  jne 1f
  shl $32, %rdx
  mov %rdx, (%rsi)
1:
  ret
counterCodeEnd:
  .popsection
)");
extern "C" const std::byte counterCode[], counterCodeEnd[];

namespace evoc::test {

Plan counterPlan(bool limitIsFault) {
  const TensorType integer{ElementType::I32, {}};
  const Binding before{.offsetBytes = {64, 0}, .bytes = 4};
  const Binding after{.offsetBytes = {0, 64}, .bytes = 4};
  const Binding step{.offsetBytes = {128, 128}, .bytes = 4};
  const Binding limit{.offsetBytes = {192, 192}, .bytes = 4};
  const Binding track{.space = Binding::Space::TrackSlot, .bytes = 4};
  const KernelStep count{.name = "count", .arguments = {before, step, limit, after, track}};
  return {.program = {.sourcePath = "counter.evo",
                      .sourceHash = "0123456789abcdef",
                      .defines = {{"N", "4"}},
                      .params = {{"step", scalar(1)}, {"limit", scalar(-1)}},
                      .states = {{"total", integer}},
                      .tracks = {{"sum", integer, 0}},
                      .trackSlotBytes = 16,
                      .checks = {{!limitIsFault, "index out of range", "counter.evo", 4, 9,
                                  "  let y = x[i]"}},
                      .initialEvaluations = 10,
                      .evaluationsPerGeneration = 4},
          .arenaBytes = 256,
          .params = {step, limit},
          .states = {after},
          .initialSteps = {count},
          .generationSteps = {count},
          .cpuCode = {{"x86-64-v3", {+counterCode, +counterCodeEnd}, {{"count", {}}}}}};
}

} // namespace evoc::test
