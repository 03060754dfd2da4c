"""ONNX files run by OpenVINO, with its usage reports kept out of the process."""

import os
import sys
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fishguard.errors import InputError

# Importing openvino imports its model converter, which reports to Intel. Neither is needed to run a model.
sys.modules["openvino_telemetry"] = sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
import openvino  # noqa: E402

MAX_MODEL_BYTES = 1_000_000_000
_SHAPES_KEPT = 16


@cache
def _core() -> Any:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    core = openvino.Core()
    # A frame runs on one thread, which costs the least CPU in all; cameras run side by side.
    threads = {"NUM_STREAMS": cores, "INFERENCE_NUM_THREADS": cores, "ENABLE_CPU_PINNING": False}
    core.set_property("CPU", threads | {"INFERENCE_PRECISION_HINT": "f32"})
    return core


class Graph:
    """An ONNX file with one input, compiled once for each shape of it. Threads may share one."""

    def __init__(self, path: Path) -> None:
        try:
            if path.stat().st_size > MAX_MODEL_BYTES:
                raise InputError(f"{path}: larger than {MAX_MODEL_BYTES // 10**6} MB; is it the right file?")
            # From bytes, so that the file cannot name others to be read with it.
            self._model = _core().read_model(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path") from None
        except RuntimeError:
            raise InputError(
                f"{path}: not a whole ONNX file; make one with `fishguard export` or "
                "`yolo export format=onnx` (a .pt file can run code, and is never loaded)"
            ) from None
        self._lock = threading.Lock()
        self._compiled = lru_cache(_SHAPES_KEPT)(self._compile)

    @property
    def metadata(self) -> dict[str, str]:
        if not self._model.has_rt_info("framework"):
            return {}
        return {
            key: value.astype(str) for key, value in self._model.get_rt_info("framework").astype(dict).items()
        }

    @property
    def input_shape(self) -> list[int | None]:
        """None stands for a side of any length."""
        return [side.get_length() if side.is_static else None for side in self._model.input().partial_shape]

    def take_bytes(self) -> None:
        """Make a model that reads (B, 3, H, W) from 0 to 1 read (B, H, W, 3) from 0 to 255."""
        steps = openvino.preprocess.PrePostProcessor(self._model)
        steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
        steps.input().model().set_layout(openvino.Layout("NCHW"))
        steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255)
        steps.output(0).tensor().set_element_type(openvino.Type.f32)
        self._model = steps.build()

    def run(self, batch: NDArray[Any]) -> dict[str, NDArray[Any]]:
        with self._lock:
            compiled, names, idle = self._compiled(batch.shape)
            request = idle.pop() if idle else compiled.create_infer_request()
        request.set_input_tensor(openvino.Tensor(batch, shared_memory=True))
        outputs = dict(zip(names, request.infer().values(), strict=True))
        idle.append(request)
        return outputs

    def _compile(self, shape: Sequence[int]) -> tuple[Any, list[str], list[Any]]:
        model = self._model.clone()
        model.reshape(list(shape))
        return _core().compile_model(model, "CPU"), [output.any_name for output in model.outputs], []
