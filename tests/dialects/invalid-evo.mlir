// RUN: evo-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{must end in an evo.loop}}
evo.program {
  evo.yield
}

// -----

evo.program {
  %x = evo.constant dense<0.0> : tensor<4xf32>
  // expected-error @+1 {{needs one name for each state}}
  evo.loop [](%x : tensor<4xf32>) generation {
  ^bb0(%a: tensor<4xf32>):
    evo.yield %a : tensor<4xf32>
  }
}

// -----

evo.program {
  %x = evo.constant dense<0.0> : tensor<4xf32>
  // expected-error @+1 {{needs a region that takes}}
  evo.loop ["x"](%x : tensor<4xf32>) generation {
  ^bb0(%a: tensor<4x3xf32>):
    evo.yield %x : tensor<4xf32>
  }
}

// -----

evo.program {
  %x = evo.constant dense<0.0> : tensor<4xf32>
  // expected-error @+1 {{needs a region that yields}}
  evo.loop ["x"](%x : tensor<4xf32>) generation {
  ^bb0(%a: tensor<4xf32>):
    evo.yield
  }
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%y = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{must keep the type of its first input}}
%r = evo.mutate "f"(%x) : (tensor<4x3xf32>) -> tensor<4xf32> {
^bb0(%a: tensor<4x3xf32>):
  evo.yield %y : tensor<4xf32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%y = builtin.unrealized_conversion_cast to tensor<4x2xf32>
// expected-error @+1 {{must keep the genomes of its first input}}
%r = evo.crossover "f"(%x) : (tensor<4x3xf32>) -> tensor<4x2xf32> {
^bb0(%a: tensor<4x3xf32>):
  evo.yield %y : tensor<4x2xf32>
}

// -----

%y = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{needs parents}}
%r = evo.crossover "f"() : () -> tensor<4xf32> {
  evo.yield %y : tensor<4xf32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
%y = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{must give row indices}}
%r = evo.select "f"(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: tensor<4xf32>):
  evo.yield %y : tensor<4xf32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<f32>
%y = builtin.unrealized_conversion_cast to tensor<f32>
// expected-error @+1 {{takes one population}}
%r = evo.evaluate "f"(%x) : (tensor<f32>) -> tensor<f32> {
^bb0(%a: tensor<f32>):
  evo.yield %y : tensor<f32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%y = builtin.unrealized_conversion_cast to tensor<3xf32>
// expected-error @+1 {{needs one row of each input and result for each of its rows}}
%r = evo.evaluate "f"(%x) : (tensor<4x3xf32>) -> tensor<3xf32> {
^bb0(%a: tensor<4x3xf32>):
  evo.yield %y : tensor<3xf32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%y = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{needs a region that takes}}
%r = evo.evaluate "f"(%x) : (tensor<4x3xf32>) -> tensor<4xf32> {
^bb0(%a: tensor<4x3xf32>, %row: tensor<i32>):
  evo.yield %y : tensor<4xf32>
}

// -----

// expected-error @+1 {{has an axis out of range}}
%r = evo.iota axis 1 : tensor<4xi32>

// -----

%k = builtin.unrealized_conversion_cast to tensor<3xi64>
%g = builtin.unrealized_conversion_cast to tensor<i32>
// expected-error @+1 {{needs a key whose shape is a prefix}}
%r = evo.random normal %k, %g site 0 : (tensor<3xi64>, tensor<i32>) -> tensor<4x3xf32>

// -----

%k = builtin.unrealized_conversion_cast to tensor<i64>
%g = builtin.unrealized_conversion_cast to tensor<i32>
// expected-error @+1 {{has the wrong type for its distribution}}
%r = evo.random bits %k, %g site 0 : (tensor<i64>, tensor<i32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%y = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{needs inputs that are scalars or have the result's shape}}
%r = evo.apply add %x, %y : (tensor<4x3xf32>, tensor<4xf32>) -> tensor<4x3xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
%y = builtin.unrealized_conversion_cast to tensor<4xi32>
// expected-error @+1 {{cannot apply add}}
%r = evo.apply add %x, %y : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{there is no function 'cube'}}
%r = evo.apply cube %x : (tensor<4xf32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{cannot apply exp}}
%r = evo.apply exp %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{cannot apply lt}}
%r = evo.apply lt %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{has an axis out of range}}
%r = evo.reduce sum %x axis 2 : tensor<4x3xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{must give 'tensor<3xf32>'}}
%r = evo.reduce sum %x axis 0 : tensor<4x3xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{takes a vector and gives a vector}}
%r = evo.topk %x : tensor<4x3xf32> -> tensor<4xi32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{needs 1 <= k <= the number of scores}}
%r = evo.topk %x : tensor<4xf32> -> tensor<5xi32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{needs an axis, an offset and a stride for each axis}}
%r = evo.view %x axes [0] offsets [0] strides [1] : tensor<4x3xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{has an axis out of range}}
%r = evo.view %x axes [1] offsets [0] strides [1] : tensor<4xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{reads outside its source}}
%r = evo.view %x axes [0] offsets [1] strides [1] : tensor<4xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{must keep the number of elements}}
%r = evo.reshape %x : tensor<4x3xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%y = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{needs pieces that differ only along the axis}}
%r = evo.concat %x, %y axis 0 : (tensor<4x3xf32>, tensor<4xf32>) -> tensor<8x3xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{must give 'tensor<8xf32>'}}
%r = evo.concat %x, %x axis 0 : (tensor<4xf32>, tensor<4xf32>) -> tensor<9xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
%i = builtin.unrealized_conversion_cast to tensor<4xi32>
// expected-error @+1 {{at most one for each axis}}
%r = evo.gather %x[%i, %i] : (tensor<4xf32>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%i = builtin.unrealized_conversion_cast to tensor<4xi32>
%j = builtin.unrealized_conversion_cast to tensor<i32>
// expected-error @+1 {{needs indices of one shape}}
%r = evo.gather %x[%i, %j] : (tensor<4x3xf32>, tensor<4xi32>, tensor<i32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%i = builtin.unrealized_conversion_cast to tensor<4xi32>
// expected-error @+1 {{indexes 'tensor<4x3xf32>'}}
%r = evo.gather %x[%i] : (tensor<4x3xf32>, tensor<4xi32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{must carry its condition first}}
%r = evo.while(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%a: tensor<4xf32>):
  evo.yield %a : tensor<4xf32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<i1>
// expected-error @+1 {{0-th region iter_arg and 0-th loop result have different type}}
%r = evo.while(%x) : (tensor<i1>) -> tensor<4xf32> {
^bb0(%a: tensor<i1>):
  evo.yield %a : tensor<i1>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{needs one row of each input and result}}
%r = evo.map 5(%x) : (tensor<4xf32>) -> tensor<4xf32> {
^bb0(%row: tensor<i32>, %a: tensor<f32>):
  evo.yield %a : tensor<f32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{takes one source; use evo.dot}}
%r = evo.reduce dot %x axis 1 : tensor<4x3xf32> -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{needs matrices of one type whose inner axes match}}
%r = evo.dot %x, %x : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<2x1x1xf32>
%y = builtin.unrealized_conversion_cast to tensor<3x1x1xf32>
// expected-error @+1 {{needs leading axes that match}}
%r = evo.dot %x, %y : (tensor<2x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
%i = builtin.unrealized_conversion_cast to tensor<4xi32>
%m = builtin.unrealized_conversion_cast to tensor<3xi1>
// expected-error @+1 {{needs a mask that is a scalar or has the shape}}
%r = evo.scatter set %x[%i], %x if %m : (tensor<4xf32>, tensor<4xf32>, tensor<3xi1>, tensor<4xi32>) -> tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xi1>
%i = builtin.unrealized_conversion_cast to tensor<4xi32>
// expected-error @+1 {{can combine only numbers}}
%r = evo.scatter add %x[%i], %x if %x : (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi32>) -> tensor<4xi1>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
evo.map 2() : () -> () {
^bb0(%row: tensor<i32>):
  // expected-error @+1 {{cannot stand inside a map}}
  %r = evo.topk %x : tensor<4xf32> -> tensor<4xi32>
  evo.yield
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{needs whole rows in its source and its result}}
%r = evo.extern 0 "f" rows 4 %x : (tensor<4x3xf32>) -> tensor<3xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
%a = builtin.unrealized_conversion_cast to tensor<4xi32>
// expected-error @+1 {{needs a bool for each row, or one count}}
%r = evo.extern 0 "f" rows 4 %x if %a : (tensor<4x3xf32>, tensor<4xi32>) -> tensor<4xf32>

// -----

%n = builtin.unrealized_conversion_cast to tensor<i32>
// expected-error @+1 {{needs a region that takes}}
%r = evo.for %n to %n (%n) : (tensor<i32>) -> tensor<i32> {
^bb0(%a: tensor<i32>):
  evo.yield %a : tensor<i32>
}

// -----

%c = builtin.unrealized_conversion_cast to tensor<i1>
// expected-error @+1 {{needs a region that takes}}
%r = evo.if %c (%c) : (tensor<i1>) -> tensor<i1> {
^bb0(%a: tensor<i1>, %b: tensor<i1>):
  evo.yield %a : tensor<i1>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xi32>
// expected-error @+1 {{needs a region that yields}}
%r = evo.composite "order"(%x) : (tensor<4xi32>) -> tensor<3xi32> {
^bb0(%a: tensor<4xi32>):
  evo.yield %a : tensor<4xi32>
}

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{takes rows}}
%r = evo.scan %x : tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xi64>
// expected-error @+1 {{takes only the smallest of i64}}
%r = evo.topk largest %x : tensor<4xi64> -> tensor<2xi32>

// -----

%x, %live = builtin.unrealized_conversion_cast to tensor<4x3xf32>, tensor<3xi1>
// expected-error @+1 {{needs a bool for each row}}
%r = evo.materialize %x live %live : tensor<3xi1> : tensor<4x3xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4xf32>
// expected-error @+1 {{wants from one to all of its places}}
%r = evo.sort %x wanted 5 : tensor<4xf32>

// -----

%x = builtin.unrealized_conversion_cast to tensor<4x3xf32>
// expected-error @+1 {{takes a vector}}
%r = evo.sort %x wanted 4 : tensor<4x3xf32>
