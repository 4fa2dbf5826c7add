"""Showing the progress of jobs that run in other processes, from the files that they write."""

from collections import deque
from collections.abc import Iterator
from threading import Event, Thread

from lava_rsnn.foundation.progress import Track

from .jobs import Job

Ending = tuple[Job, BaseException | None]
"""A job that has ended, and the error that ended it, if any."""

LOOK_EVERY_S = 0.5
_LONG_LOOP_S = 3.0
_MAX_FOLLOWED = 200


def followed(endings: Iterator[Ending], jobs: list[Job], track: Track) -> Iterator[Ending]:
    """The same endings, while each worker's long loops are shown as if they ran here."""
    ended = {job.key: Event() for job in jobs}
    threads = [
        Thread(target=_follow, args=(job, ended[job.key], track), daemon=True)
        for job in jobs[:_MAX_FOLLOWED]
    ]
    for thread in threads:
        thread.start()
    try:
        for job, error in endings:
            ended[job.key].set()
            yield job, error
    finally:
        for event in ended.values():
            event.set()
        for thread in threads:
            thread.join()


def _follow(job: Job, ended: Event, track: Track) -> None:
    """Show every loop that is still going, and has moved on, since the last look."""
    before = job.progress()
    while not ended.wait(_LONG_LOOP_S):
        now = job.progress()
        if now and before and now.description == before.description and now != before:
            title = f"{job.name}, seed {job.seed}: {now.description}"
            deque(track(_steps(job, now.description, ended), title, now.total), maxlen=0)
        before = now


def _steps(job: Job, description: str, ended: Event) -> Iterator[None]:
    """An item for each step that the worker begins, until it leaves that loop."""
    shown = 0
    while (now := job.progress()) and now.description == description:
        yield from [None] * (now.done + 1 - shown)
        shown = now.done + 1
        if ended.wait(LOOK_EVERY_S):
            return
