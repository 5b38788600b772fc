"""Stops glibc from handing activations back to the kernel after every training step."""

import ctypes
import functools
import mmap
import os
import platform

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from malloc.h


@functools.cache
def keep_memory_mapped() -> None:
    """Serve large blocks from a heap that never shrinks and is backed by huge pages.

    By default each is mapped afresh, so every step pays a page fault for each 4 KB it writes.
    Without glibc this does nothing.
    """
    if platform.libc_ver()[0] != 'glibc':
        return
    libc = ctypes.CDLL(None)
    libc.malloc.restype = ctypes.c_void_p
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)
    # Growing the heap now lets it be marked for huge pages; untouched pages take no memory.
    size = ctypes.c_size_t(os.sysconf('SC_PHYS_PAGES') * mmap.PAGESIZE // 2)
    if address := libc.malloc(size):
        libc.madvise(ctypes.c_void_p(address & -mmap.PAGESIZE), size, mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(address))
