"""Running the jobs that are not done yet: in this process, in several, or on a Dask cluster."""

import os
import signal
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor, as_completed
from contextlib import suppress
from pickle import PicklingError
from threading import Thread
from types import ModuleType

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.extras import import_extra
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.storage import write_text
from lava_rsnn.foundation.threads import one_thread, thread_count
from lava_rsnn.processes import free_gpu_bytes

from .following import LOOK_EVERY_S, Ending, followed
from .jobs import Job

_BYTES_PER_WORKER = 2 * 2**30
_CONNECT_TIMEOUT_S = 10
_SHARED_FOLDER_WAIT_S = 70


def run_jobs(jobs: list[Job], workers: int | None, scheduler: str | None, track: Track) -> None:
    """Run every job that is not in its store. A failure is raised once all others have ended."""
    distinct = {job.key: job for job in jobs}.values()
    waiting = [job for job in distinct if not job.is_done]
    if not waiting:
        return
    # The longest go first, so that no worker is left with one at the end.
    waiting.sort(key=lambda job: (-job.model.cost, -job.recipe.network.neurons))
    workers = min(workers or _default_workers(waiting[0].recipe.backend), len(waiting))
    if scheduler:
        endings = followed(_on_dask(waiting, scheduler), waiting, track)
    elif workers > 1:
        endings = followed(_in_processes(waiting, workers), waiting, track)
    else:
        endings = (_here(job, track) for job in waiting)

    stored = len(distinct) - len(waiting)
    description = f"Training (jobs already stored: {stored})" if stored else "Training"
    failures = [(job, error) for job, error in track(endings, description, len(waiting)) if error]
    if failures:
        causes = [_cause(job, error) for job, error in failures]
        job, error = failures[0]
        raise InputError(
            f"{len(failures)} of {len(distinct)} jobs failed; the others are stored for the next "
            f"run. The first was {job.name} with seed {job.seed}: {causes[0]}"
        ) from error
    patience_s = _SHARED_FOLDER_WAIT_S if scheduler else 0
    if not all(_appears(job, patience_s) for job in waiting):
        raise InputError(
            f"The workers do not share the folder {waiting[0].store} with this machine."
        )


def _cause(job: Job, error: BaseException) -> str:
    """Why a job failed, and for a fault in its code, where to find the traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, PicklingError):
        return (
            "Its model refers to something that cannot be sent to another process, such as an "
            f"open file; open that within the model, or give {option('workers', 1)}."
        )
    if isinstance(error, BrokenExecutor):
        return f"Its process died, perhaps for lack of memory; try fewer {option('workers')}."
    cause, path = f"{type(error).__name__}: {error}", job.folder / "traceback.txt"
    # A script's functions reach a worker with their line numbers, but without their file's name.
    text = "".join(traceback.format_exception(error)).replace("<dynamic-code>", "<your code>")
    with suppress(InputError):
        write_text(path, text)
        cause += f" (the traceback is in {path})"
    return cause


def import_dask() -> ModuleType:
    return import_extra("distributed", "dask", "Studies on a scheduler")


def _default_workers(backend: str) -> int:
    """One a core, as far as the machine's memory goes, and the GPU's."""
    free_bytes = psutil.virtual_memory().available
    if backend == "cuda":
        free_bytes = min(free_bytes, free_gpu_bytes() // 2)  # Numba and torch each take a context.
    return max(1, min(thread_count(), free_bytes // _BYTES_PER_WORKER))


def _appears(job: Job, seconds: float) -> bool:
    """A network file system may go on reporting a file as absent for a minute after it was made."""
    deadline = time.monotonic() + seconds
    while not job.is_done:
        if time.monotonic() >= deadline:
            return False
        time.sleep(LOOK_EVERY_S)
    return True


def _here(job: Job, track: Track) -> Ending:
    try:
        job.run(track)
    except Exception as error:
        return job, error
    return job, None


def _in_processes(jobs: list[Job], workers: int) -> Iterator[Ending]:
    """A worker that dies takes its pool along, so the jobs left in it each get one of their own."""
    threads = {"NUMBA_NUM_THREADS": str(max(1, thread_count() // workers))}
    # Between jobs, loky replaces a worker that has grown. No work is lost, but it would warn.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    pool = ProcessPoolExecutor(workers, initializer=_end_with, initargs=(os.getpid(),), env=threads)
    # The jobs queue here, as loky prints a traceback if it is stopped with a queue of its own.
    queue = ThreadPoolExecutor(workers)
    try:
        for job, error in _endings(queue, jobs, lambda job: pool.submit(Job.run, job).result()):
            if isinstance(error, BrokenExecutor) and len(jobs) > 1:
                yield from _in_processes([job], 1)
            else:
                yield job, error
    finally:
        queue.shutdown(wait=False, cancel_futures=True)
        pool.shutdown(kill_workers=True)


def _end_with(parent: int) -> None:
    """In a worker: leave as soon as the study has gone, however it was stopped."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the study's to handle.

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # Elsewhere, a launcher may stand between the two.
        Thread(target=watch, daemon=True).start()


def _on_dask(jobs: list[Job], address: str) -> Iterator[Ending]:
    """Dask itself gives the jobs of a lost worker to another."""
    distributed = import_dask()
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}.") from error
    with client:
        yield from _endings(client.get_executor(pure=False), jobs, _on_one_thread)


def _on_one_thread(job: Job) -> None:
    """Dask gives each of a machine's cores a job already."""
    with one_thread():
        job.run()


def _endings(executor: Executor, jobs: list[Job], run: Callable[[Job], None]) -> Iterator[Ending]:
    futures = {executor.submit(run, job): job for job in jobs}
    return ((futures[future], future.exception()) for future in as_completed(futures))
