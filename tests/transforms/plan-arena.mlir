// RUN: evo-opt %s --plan-arena | FileCheck %s
// RUN: evo-opt %s --plan-arena=reuse=false | FileCheck %s --check-prefix=APART

// `c` takes the place of `a`, which is dead by then. `b` is live beside both, and a state always.
// CHECK: kernel.program arena 704
// CHECK: "a" at [0]
// CHECK: "b" at [448]
// CHECK: "c" at [0]
// CHECK: "s" number 0 at [576, 640]
// APART: kernel.program arena 960
kernel.program {
  %a = kernel.buffer temporary "a" : memref<100xf32>
  %b = kernel.buffer temporary "b" : memref<32xf32>
  %c = kernel.buffer temporary "c" : memref<64xf32>
  %s = kernel.buffer state "s" number 0 : memref<16xf32>
  %old = kernel.previous %s : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.rows "to_a" 16 {
    ^bb0(%row: i32):
      %v = kernel.load %old[%row : i32] : memref<16xf32>
      kernel.store %v, %a[%row : i32] : memref<100xf32>
    }
    kernel.rows "to_b" 16 {
    ^bb0(%row: i32):
      %v = kernel.load %a[%row : i32] : memref<100xf32>
      kernel.store %v, %b[%row : i32] : memref<32xf32>
    }
    kernel.rows "to_c" 16 {
    ^bb0(%row: i32):
      %v = kernel.load %b[%row : i32] : memref<32xf32>
      kernel.store %v, %c[%row : i32] : memref<64xf32>
    }
  }
}
