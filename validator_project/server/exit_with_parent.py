"""Runs a module, and kills its process group when the parent process exits."""

import os
import runpy
import signal
import sys
import threading


def _kill_group_on_parent_exit(pipe_descriptor: int) -> None:
    os.read(pipe_descriptor, 1)
    os.killpg(os.getpgrp(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_kill_group_on_parent_exit, args=[os.dup(0)], daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__")
