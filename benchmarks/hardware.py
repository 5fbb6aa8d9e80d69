"""What the figures were measured on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path


def has_fast_bf16():
    return "avx512_bf16" in Path("/proc/cpuinfo").read_text()


def describe_hardware(threads):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{threads} of {os.cpu_count()} cores of {model[1] if model else platform.machine()}, "
        f"{'with' if has_fast_bf16() else 'without'} AVX-512 bf16; "
        f"Python {platform.python_version()}, torch {version('torch')}; "
        f"load average {os.getloadavg()[0]:.1f} at the start."
    )
