"""Loader workers that are new processes, and yet need no more of a script than forked ones do."""

import multiprocessing
import os
import pickle
import signal
import sys
from copy import copy
from multiprocessing import forkserver
from multiprocessing.context import BaseContext
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

import cloudpickle

from mmorbit.threads import usable_cores

CORES_FOR_EACH_WORKER, MAX_WORKERS = 4, 12


def has_spare_cores() -> bool:
    return usable_cores() >= CORES_FOR_EACH_WORKER


def with_workers(loader: dict[str, Any], on_cpu: bool) -> dict[str, Any]:
    """A loader's config, with what it leaves open about its workers filled in.

    On a CPU a worker takes its core from the network's threads, which then all wait for one.
    """
    cores = usable_cores() // int(os.environ.get('LOCAL_WORLD_SIZE', 1))
    fitting = min(cores // CORES_FOR_EACH_WORKER if on_cpu else cores - 1, MAX_WORKERS)
    if (count := loader.get('num_workers', max(fitting, 0))) == 0:
        return {**loader, 'num_workers': 0, 'persistent_workers': False}
    defaults = {'persistent_workers': True, 'multiprocessing_context': _context()}
    return {**defaults, **loader, 'num_workers': count}


def preload_workers() -> None:
    """Has the fork server import the stack, once for all workers, while this process goes on."""
    if _start_method() == 'forkserver':
        forkserver.set_forkserver_preload(['mmorbit.plugins'])
        # It inherits the mask, and so outlives a Ctrl-C that is meant for this process.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            forkserver.ensure_running()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_method() -> str:
    """Asking in the usual way would fix the default, which mmengine then warns of."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    return chosen or multiprocessing.get_all_start_methods()[0]


def _context() -> BaseContext:
    preload_workers()
    context: Any = copy(multiprocessing.get_context(_start_method()))
    if context.get_start_method() != 'fork':
        context.Process = _worker
    return context


class Parcel:
    """Sends by value what a script or notebook defines, such as a transform of its own."""

    def __init__(self, content: object) -> None:
        import cv2

        self.arguments = cloudpickle.dumps(content), cv2.getNumThreads()

    def __reduce__(self) -> tuple[Any, ...]:
        return _settle_in, self.arguments


def _settle_in(content: bytes, opencv_threads: int) -> object:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the loop ends its step first, and then us
    import cv2

    cv2.setNumThreads(opencv_threads)
    return pickle.loads(content)


def _worker(target: Any, args: tuple[Any, ...]) -> BaseProcess:
    from torch.utils.data import Dataset

    context: Any = multiprocessing.get_context(_start_method())
    parcels = [
        Parcel(one) if isinstance(one, Dataset | list) or callable(one) else one for one in args
    ]
    process: Any = context.Process(target=target, args=parcels)

    def start() -> None:
        """A new process would run the script again, and one with no `__main__` guard fails."""
        del process.start
        script, sys.modules['__main__'] = sys.modules['__main__'], ModuleType('__main__')
        try:
            process.start()
        finally:
            sys.modules['__main__'] = script

    process.start = start
    return process
