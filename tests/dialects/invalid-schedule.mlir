// RUN: evo-opt %s --split-input-file --verify-diagnostics

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{needs a step that is a power of two}}
    kernel.rows "k" 16 step 3 {
    ^bb0(%row: i32):
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{and divides its chunk}}
    kernel.rows "k" 64 chunk 8 step 16 {
    ^bb0(%row: i32):
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{needs just a block for a full step, and one for the rest}}
    kernel.rows "k" 20 step 16 {
    ^bb0(%row: i32):
      kernel.block 16 {
      ^bb0(%first: i32):
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{can be spread only if any order will do}}
      kernel.sweep ordered 8 spread 1 {
      ^bb0(%i: i32):
        kernel.yield
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{by 1, 2, 4 or 8}}
      kernel.sweep 8 spread 16 {
      ^bb0(%i: i32):
        kernel.yield
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.rows "k" 16 step 16 spread {
    ^bb0(%row: i32):
      // expected-error @+1 {{so is a loop round it or inside it}}
      kernel.sweep 8 spread 1 {
      ^bb0(%i: i32):
        kernel.yield
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{so is a loop round it or inside it}}
      kernel.sweep 8 spread 1 {
      ^bb0(%i: i32):
        kernel.sweep 8 spread 1 {
        ^bb0(%j: i32):
          kernel.yield
        }
        kernel.yield
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{can spread a sweep only over threads}}
    kernel.rows "k" 16 shape <threads_per_row = 1, rows_per_block = 32, fills_device = true> {
    ^bb0(%row: i32):
      kernel.sweep 8 spread 4 {
      ^bb0(%i: i32):
        kernel.yield
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{only whole steps of plain rows}}
    kernel.rows "k" 18 step 4 shape <threads_per_row = 32, rows_per_block = 1, fills_device = true> {
    ^bb0(%row: i32):
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{a row needs a thread, 4 to 32 of a warp's, or a whole block}}
    kernel.rows "k" 16 shape <threads_per_row = 64, rows_per_block = 2, fills_device = true> {
    ^bb0(%row: i32):
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{a block has 1 to 1024 threads}}
    kernel.rows "k" 16 shape <threads_per_row = 32, rows_per_block = 64, fills_device = true> {
    ^bb0(%row: i32):
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{needs at least two kernels, and a shape for each}}
    kernel.join "j" blocks 1 threads 256 [#kernel.threads<threads_per_row = 1, rows_per_block = 64, fills_device = true>] {
      kernel.rows "k" 64 {
      ^bb0(%row: i32):
      }
      kernel.rows "l" 64 {
      ^bb0(%row: i32):
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{has a shape that does not fit its blocks}}
    kernel.join "j" blocks 1 threads 256 [#kernel.threads<threads_per_row = 1, rows_per_block = 64, fills_device = true>, #kernel.threads<threads_per_row = 128, rows_per_block = 1, fills_device = true>] {
      kernel.rows "k" 64 {
      ^bb0(%row: i32):
      }
      kernel.rows "l" 64 {
      ^bb0(%row: i32):
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{must deal all the rows of its first kernel to its blocks}}
    kernel.join "j" blocks 2 threads 256 [#kernel.threads<threads_per_row = 32, rows_per_block = 4, fills_device = true>, #kernel.threads<threads_per_row = 1, rows_per_block = 64, fills_device = true>] {
      kernel.rows "k" 64 {
      ^bb0(%row: i32):
      }
      kernel.rows "l" 64 {
      ^bb0(%row: i32):
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.join "j" blocks 1 threads 256 [#kernel.threads<threads_per_row = 1, rows_per_block = 64, fills_device = true>, #kernel.threads<threads_per_row = 1, rows_per_block = 64, fills_device = true>] {
      // expected-error @+1 {{runs in chunks, and cannot share a launch}}
      kernel.rows "k" 64 chunk 16 {
      ^bb0(%row: i32):
      }
      kernel.rows "l" 64 {
      ^bb0(%row: i32):
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    // expected-error @+1 {{or 1 if it reduces nothing}}
    kernel.rows "k" 16 shape <threads_per_row = 8, rows_per_block = 4, fills_device = true> {
    ^bb0(%row: i32):
      %total = kernel.sweep 8 sum -> i32 spread 1 {
      ^bb0(%i: i32):
        kernel.yield %i : i32
      }
    }
  }
}

// -----

kernel.program {
  kernel.phase "initial" {
  ^bb0:
  }
  kernel.phase "generation" {
    kernel.rows "k" 16 {
    ^bb0(%row: i32):
      // expected-error @+1 {{can stage only an operand of its one product}}
      kernel.sweep 8 staged 1 {
      ^bb0(%i: i32):
        kernel.yield
      }
    }
  }
}
