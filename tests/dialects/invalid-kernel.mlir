// RUN: evo-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs two phases}}
kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
}

// -----

kernel.program arena 128 {
  %a = kernel.buffer temporary "a" at [0] : memref<16xf32>
  // expected-error @+1 {{overlaps 'a' while live}}
  %b = kernel.buffer temporary "b" at [0] : memref<16xf32>
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      %v = kernel.load %a[%row : i32] : memref<16xf32>
      kernel.store %v, %b[%row : i32] : memref<16xf32>
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program arena 128 {
  // expected-error @+1 {{must be aligned and inside the arena}}
  %a = kernel.buffer temporary "a" at [128] : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program arena 128 {
  // expected-error @+1 {{must be aligned and inside the arena}}
  %a = kernel.buffer temporary "a" at [4] : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program arena 128 {
  // expected-error @+1 {{needs one offset, or two if it swaps}}
  %a = kernel.buffer state "a" number 0 at [0] : memref<16xf32>
  %p = kernel.previous %a : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  // expected-error @+1 {{has a number if and only if}}
  %a = kernel.buffer state "a" : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  // expected-error @+1 {{has data if and only if}}
  %a = kernel.buffer constant "a" : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" : memref<16xf32>
  // expected-error @+1 {{takes a state}}
  %p = kernel.previous %a : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" : memref<16xi32>
  %i = kernel.buffer temporary "i" : memref<16xi32>
  %s = kernel.buffer temporary "s" : memref<64xi64>
  kernel.phase "initial" {
    // expected-error @+1 {{needs outputs and scratch that it uses for nothing else}}
    kernel.library "t" "topk" [16, 16, 0, 0](%a : memref<16xi32>) into %a : memref<16xi32> scratch %s : memref<64xi64>
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" : memref<16xi32>
  %i = kernel.buffer param "i" number 0 : memref<16xi32>
  %s = kernel.buffer temporary "s" : memref<64xi64>
  kernel.phase "initial" {
    // expected-error @+1 {{writes a buffer that is read-only}}
    kernel.library "t" "topk" [16, 16, 0, 0](%a : memref<16xi32>) into %i : memref<16xi32> scratch %s : memref<64xi64>
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  // expected-error @+1 {{may hold only steps}}
  kernel.phase "initial" {
    %s = kernel.seed
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" : memref<16xf32>
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{may read another row of a buffer that its kernel writes}}
      %v = kernel.load %a[%row : i32] : memref<16xf32>
      kernel.store %v, %a[%row : i32] : memref<16xf32>
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
    // expected-error @+1 {{needs a body that takes one i32}}
    kernel.rows "k" 16 {
      %s = kernel.seed
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{needs a reduction and a yielded element for each result}}
      %r = kernel.sweep 4 -> i32 {
      ^bb0(%i: i32):
        kernel.yield %i : i32
      }
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer param "a" number 0 : memref<i32>
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{writes a buffer that is read-only}}
      kernel.store %row, %a[%row : i32] : memref<i32>
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{has the wrong types for sqrt}}
      %r = kernel.apply sqrt %row : (i32) -> i32
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      %s = kernel.seed
      // expected-error @+1 {{has the wrong type for its distribution}}
      %r = kernel.draw normal %s, %row site 0[%row, %row] : i32
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %flag = kernel.buffer temporary "flag" : memref<i1>
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{needs a local flag}}
      kernel.while %flag : memref<i1> {
      ^bb0:
      }
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

// What enters a loop lasts to its end, though its last reader is the loop's first step.
kernel.program arena 128 {
  %flag = kernel.buffer temporary "flag" at [64] : memref<i1>
  %a = kernel.buffer temporary "a" at [0] : memref<i32>
  // expected-error @+1 {{overlaps 'a' while live}}
  %b = kernel.buffer temporary "b" at [0] : memref<i32>
  kernel.phase "initial" {
    kernel.rows "before" 1 {
    ^bb0(%row: i32):
      kernel.store %row, %a[%row : i32] : memref<i32>
    }
    kernel.repeat %flag : memref<i1> {
      kernel.rows "reads" 1 {
      ^bb0(%row: i32):
        %v = kernel.load %a[%row : i32] : memref<i32>
      }
      kernel.rows "writes" 1 {
      ^bb0(%row: i32):
        kernel.store %row, %b[%row : i32] : memref<i32>
      }
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" : memref<16xf32>
  %y = kernel.buffer temporary "y" : memref<16xf32>
  kernel.phase "initial" {
    // expected-error @+1 {{is fed only by a kernel that writes its rows}}
    kernel.extern "f" fed 0 rows 16 %a into %y : memref<16xf32>, memref<16xf32>
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  // expected-error @+1 {{can hold a chunk only of a temporary's rows}}
  %a = kernel.buffer invariant "a" chunk [4, 16] : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" chunk [4, 16] : memref<16xi32>
  kernel.phase "initial" {
    // expected-error @+1 {{must run as many rows at a time as its buffers hold}}
    kernel.rows "k" 16 chunk 8 {
    ^bb0(%row: i32):
      kernel.store %row, %a[%row : i32] : memref<16xi32>
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %live = kernel.buffer temporary "live" : memref<8xi1>
  kernel.phase "initial" {
    // expected-error @+1 {{needs a bool for each row, from an earlier step}}
    kernel.rows "k" 16 live %live : memref<8xi1> {
    ^bb0(%row: i32):
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  // expected-error @+1 {{can be recycled only if it is a temporary}}
  %a = kernel.buffer invariant "a" recycled : memref<16xf32>
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{can have a tile of 2^n indices only}}
      kernel.sweep 12 tile 3 {
      ^bb0(%index: i32):
        kernel.yield
      }
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}

// -----

kernel.program {
  %a = kernel.buffer temporary "a" : memref<16xf32>
  kernel.phase "initial" {
    kernel.rows "k" 1 {
    ^bb0(%row: i32):
      // expected-error @+1 {{needs elements that fit its buffer}}
      kernel.sort %a[%row : i32] 17 wanted 1 : memref<16xf32>
    }
  }
  kernel.phase "generation" {
  ^bb0:
  }
}
