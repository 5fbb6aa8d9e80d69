"""Have the C library reuse freed memory, for work that churns through large arrays."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4
_LARGEST_LEARNT_BYTES = (32 << 20) - (64 << 10)


def reuse_freed_memory() -> None:
    """Have glibc keep large freed blocks, rather than fault their pages in anew at each step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def reuse_small_blocks() -> None:
    """The same for blocks of up to 32 MB, and with no setting, for use in others' programs.

    glibc raises its thresholds by itself to the largest such block that has been freed.
    """
    bytes(_LARGEST_LEARNT_BYTES)
