"""Time the default network under ONNX Runtime, in float32 and int8, on one thread. Run it in the peers' environment."""

import contextlib
import json
import os
import sys
import tempfile

import torch
from timing import seconds

from forensic_cli.models.checkpoint import load_checkpoint
from forensic_cli.models.shipped import DEFAULT_MODEL, locate_model


def main(folder):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    checkpoint = load_checkpoint(locate_model(DEFAULT_MODEL))
    side = checkpoint.description.preprocessing.view_side
    picture = torch.randn(1, 3, side, side)
    program = torch.onnx.export(checkpoint.network, (picture,), verbose=False).model_proto
    del program.graph.value_info[:]  # the quantiser infers shapes anew
    files = {"ONNX Runtime, float32": f"{folder}/a.onnx", "ONNX Runtime, int8": f"{folder}/b.onnx"}
    with open(f"{folder}/a.onnx", "wb") as file:
        file.write(program.SerializeToString())
    quantize_dynamic(*files.values(), op_types_to_quantize=["MatMul"], per_channel=True)

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    torch.set_num_threads(1)
    with torch.inference_mode():
        measured = {"PyTorch, float32": seconds(lambda: checkpoint.network(picture))}
    for name, path in files.items():
        session = onnxruntime.InferenceSession(path, options)
        inputs = {session.get_inputs()[0].name: picture.numpy()}
        measured[name] = seconds(lambda: session.run(None, inputs))  # noqa: B023 (called at once)
    return measured


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as scratch:
        result = main(scratch)
    print(json.dumps(result))
