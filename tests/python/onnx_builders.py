"""Makes ONNX models for the tests, and runs them in onnxruntime."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class Net:
    """`net.Relu(x)` adds a node and gives its output's name. An array or a list is a weight."""

    def __init__(self, shape=("N", 6), opset=21, element=TensorProto.FLOAT):
        self._inputs = [helper.make_tensor_value_info("x", element, shape)]
        self._nodes, self._weights, self._opset, self._element = [], [], opset, element
        self._random = np.random.default_rng(3)

    def weight(self, *shape):
        return self._random.normal(size=shape) / np.sqrt(np.prod(shape[1:]))

    def add_input(self, name, shape, element=TensorProto.FLOAT):
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def __getattr__(self, operator):
        def add(*inputs, outputs=1, domain="", **attributes):
            names = [f"{operator}{len(self._nodes)}_{i}" for i in range(outputs)]
            inputs = map(self._name, inputs)
            self._nodes.append(
                helper.make_node(operator, list(inputs), names, domain=domain, **attributes)
            )
            return names if outputs > 1 else names[0]

        return add

    def _name(self, given):
        if isinstance(given, str):
            return given
        array = np.asarray(given)
        if array.dtype.kind == "f":
            array = array.astype(helper.tensor_dtype_to_np_dtype(self._element))
        self._weights.append(numpy_helper.from_array(array, f"w{len(self._weights)}"))
        return self._weights[-1].name

    def model(self, *outputs):
        outputs = [helper.make_empty_tensor_value_info(name) for name in outputs]
        graph = helper.make_graph(self._nodes, "net", self._inputs, outputs, self._weights)
        sets = [helper.make_opsetid("", self._opset), helper.make_opsetid("ai.onnx.ml", 3)]
        return helper.make_model(graph, opset_imports=sets, ir_version=10)


def in_onnxruntime(model, points, outputs=slice(None)):
    """Each output, with a flat row for each point, which is run as a batch of one."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (given,) = session.get_inputs()
    dtype = np.float64 if given.type == "tensor(double)" else np.float32
    results = (session.run(None, {given.name: point[None].astype(dtype)}) for point in points)
    return [np.array([np.ravel(y) for y in each]) for each in zip(*results, strict=True)][outputs]
