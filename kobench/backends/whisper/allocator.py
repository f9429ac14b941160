"""Has glibc reuse freed memory while Whisper runs, which saves over a quarter of its time on a CPU.

CTranslate2 allocates and frees tens of megabytes in every layer. By default each such block goes back to the
system, and is faulted in again page by page.
"""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX, _ARENA_MAX = -1, -3, -4, -8
_MOST_KEPT = 2**30
# What glibc's own limits grow to once a program has freed large blocks.
_USUALLY_KEPT, _USUAL_MMAP_MAX = 64 * 2**20, 65536


def share_one_heap() -> None:
    """Only the main heap can hold a block over 64 MB. This affects the threads that start from now on."""
    if libc := _untuned_glibc():
        libc.mallopt(_ARENA_MAX, 1)


def keep_freed_memory() -> None:
    if libc := _untuned_glibc():
        libc.mallopt(_MMAP_MAX, 0)
        libc.mallopt(_TRIM_THRESHOLD, _MOST_KEPT)


def return_freed_memory() -> None:
    if libc := _untuned_glibc():
        libc.mallopt(_MMAP_MAX, _USUAL_MMAP_MAX)
        libc.mallopt(_MMAP_THRESHOLD, _USUALLY_KEPT // 2)
        libc.mallopt(_TRIM_THRESHOLD, _USUALLY_KEPT)
        libc.malloc_trim(0)


def _untuned_glibc() -> ctypes.CDLL | None:
    tuned = any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    return None if tuned or platform.libc_ver()[0] != "glibc" else ctypes.CDLL(None)
