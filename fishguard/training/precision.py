"""Half precision where it pays."""

import torch


def quick_precision(device_type: str = "cpu", half: torch.dtype = torch.bfloat16) -> torch.autocast:
    """Twice as fast where the processor has it. A CPU that must emulate bfloat16 is many times slower."""
    is_faster = device_type == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.autocast(device_type, half, enabled=is_faster)
