"""A Lava runtime that ends in a result or an exception, and leaves no process behind.

Stock Lava waits for ever once one of its actors has failed, and its actors outlive a script that
is interrupted or killed. Here every wait also watches the actors, and every actor its parent.
"""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from multiprocessing.util import Finalize, register_after_fork
from typing import Any

from lava.magma.core.process.message_interface_enum import ActorType
from lava.magma.core.process.process import AbstractProcess
from lava.magma.core.run_configs import RunConfig
from lava.magma.runtime.mgmt_token_enums import MGMT_RESPONSE, enum_equal
from lava.magma.runtime.runtime import Runtime

from .imports import forking

_WATCH_INTERVAL_S = 0.1


@contextmanager
def supervised(process: AbstractProcess, run_cfg: RunConfig) -> Iterator[None]:
    """Compile any Lava network for the block, in which `process.run(condition)` runs it.

    An error in an actor is raised in the caller, and the network is stopped however the block
    ends. A network that holds one of this package's processes is supervised even without this.

    Args:
        process: Any process of the network.
        run_cfg: Such as `Loihi2SimCfg()`.
    """
    executable = process.compile(run_cfg)
    runtime = process.runtime = SupervisedRuntime(executable, ActorType.MultiProcessing)
    executable.assign_runtime_to_all_processes(runtime)
    runtime.initialize()
    try:
        yield
    finally:
        runtime.stop()


def follow_parent() -> None:
    """In a child process: leave Ctrl-C to the parent, and exit once the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def watch() -> None:
        while parent and os.getppid() == parent.pid:
            time.sleep(_WATCH_INTERVAL_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


class SupervisedRuntime(Runtime):
    """Lava's runtime, with each of its blocking calls watched."""

    _stopping = False

    def initialize(self, node_cfg_idx: int = 0) -> None:
        # Runs at exit too, before Python would wait for the actors of a network never stopped.
        self._end = Finalize(None, self._kill_actors, exitpriority=10)
        self._reply_came = threading.Event()
        with self._ending_on_error(), _forking_actors():
            super().initialize(node_cfg_idx)
        for port in self.service_to_runtime:
            port.recv = partial(self._receive, port, port.recv)

    def start(self, run_condition: Any) -> None:
        if not self._end.still_active():
            raise RuntimeError("This network has stopped, and Lava cannot start it again.")
        super().start(run_condition)

    def stop(self) -> None:
        self._stopping = True
        try:
            if self._is_started:
                super().stop()
        finally:
            self._end()

    def get_var(self, *request: Any) -> Any:
        with self._transferring():
            return super().get_var(*request)

    def set_var(self, *request: Any) -> None:
        with self._transferring():
            super().set_var(*request)

    def _get_resp_for_run(self) -> None:
        if self._is_running:
            self._wait_until(self._run_has_ended)
        super()._get_resp_for_run()

    def _run_has_ended(self) -> bool:
        done = [
            enum_equal(port.peek(), MGMT_RESPONSE.DONE)
            for port in self.service_to_runtime
            if port.probe()
        ]
        return len(done) == len(self.service_to_runtime) or not all(done)

    def _receive(self, port: Any, receive: Callable[[], Any]) -> Any:
        if not port.probe():
            self._wait_until(port.probe)
        if self._is_running and enum_equal(port.peek(), MGMT_RESPONSE.ERROR):
            self._wait_until(lambda: False)  # The failed actor is about to report the cause.
        return receive()

    def _wait_until(self, ready: Callable[[], bool]) -> None:
        for port in self.service_to_runtime:
            port.observer = self._reply_came.set
        with self._ending_on_error():
            while not ready():
                if not self._reply_came.wait(_WATCH_INTERVAL_S):
                    self._raise_failure()
                self._reply_came.clear()

    def _raise_failure(self) -> None:
        actors = self._messaging_infrastructure.actors
        codes = [actor.exitcode for actor in actors]
        for actor in actors:
            if actor.exception:
                error, traceback = actor.exception
                raise error from ChildProcessError(f"In a Lava process:\n{traceback}")
        if any(codes) or (0 in codes and not self._may_have_exited()):
            code = next((code for code in codes if code), 0)
            raise ChildProcessError(f"A Lava process ended unexpectedly, with exit code {code}.")

    def _may_have_exited(self) -> bool:
        """Actors leave in good order when stopped, or when Lava has replied that one failed."""
        return self._stopping or any(port.probe() for port in self.service_to_runtime)

    @contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self._end()
            raise

    def _transferring(self) -> AbstractContextManager:
        """Lava cannot recover from half a transfer of a variable, even to stop."""
        return self._ending_on_error() if self._is_started else nullcontext()

    def _kill_actors(self) -> None:
        self._is_started = self._is_running = False
        if infrastructure := self._messaging_infrastructure:
            for actor in infrastructure.actors:
                if not actor._is_done:
                    actor.kill()
            self.join()
            infrastructure.stop()
            self._watchdog_manager.stop()


@contextmanager
def _forking_actors() -> Iterator[None]:
    """Have the children that start in this block follow their parent.

    Python allows a daemon, such as a Dask worker, no children lest they be orphaned. These cannot.
    """
    if "fork" not in multiprocessing.get_all_start_methods():
        raise OSError("These Lava processes need the start method 'fork', which Windows lacks.")
    caller = multiprocessing.current_process()
    was_daemon, caller.daemon = caller.daemon, False
    while_starting = threading.Event()  # The hook is dropped together with this object.
    register_after_fork(while_starting, lambda _: follow_parent())
    try:
        with forking():
            yield
    finally:
        caller.daemon = was_daemon
