"""What the scripts that start a real server for an example have in common."""

import argparse
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import httpx2

EXAMPLES = Path(__file__).resolve().parent
PROGRAMS = EXAMPLES.parent / ".cache" / "programs"
START_SECONDS = 120


def which(name: str) -> str | None:
    return shutil.which(name) or shutil.which(name, path=PROGRAMS / "bin")


def find_program(name: str, packages: str) -> str:
    found = which(name)
    if found is None:
        verb = "install" if PROGRAMS.exists() else "create"
        sys.exit(
            f"{name} is not installed. Put it on PATH, or run:\n"
            f"  micromamba {verb} -y -p {shlex.quote(str(PROGRAMS))} -c conda-forge {packages}"
        )
    return found


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def running(
    command: Sequence[str], log: Path, ready: Callable[[], bool], **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` for the length of the block, which starts once `ready` is true."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        deadline = time.monotonic() + START_SECONDS
        while True:
            with suppress(httpx2.TransportError, OSError):
                if ready():
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.1)
        yield process
    finally:
        # Its data is about to be deleted, so a graceful stop would only be slower.
        process.kill()
        process.wait()


def save_spec(reply: httpx2.Response, path: Path) -> None:
    """Replace the file in one step: a compiler may be reading it."""
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    partial.write_bytes(reply.raise_for_status().content)
    partial.replace(path)


def serve(description: str, start: Callable[[ExitStack, Path, bool], Mapping[str, str]]) -> None:
    """Call `start(stack, folder, seeded)`, print the variables that it returns, and wait."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--spec-only", action="store_true", help="save the spec and stop")
    spec_only = parser.parse_args().spec_only
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        folder = tempfile.TemporaryDirectory(prefix="mcpgen-", ignore_cleanup_errors=True)
        variables = start(stack, Path(stack.enter_context(folder)), not spec_only)
        if not spec_only:
            for name, value in variables.items():
                print(f"export {name}={shlex.quote(value)}")
            print("# Ready. Ctrl-C stops the server and deletes its data.", flush=True)
            signal.pause()


@contextmanager
def started(example: str) -> Iterator[dict[str, str]]:
    """Run an example's start.py for the length of the block, and give the variables it prints."""
    command = [sys.executable, str(EXAMPLES / example / "start.py")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            variables = {}
            for line in process.stdout or ():
                if line.startswith("# Ready"):
                    break
                name, _, value = shlex.split(line)[1].partition("=")
                variables[name] = value
            else:
                raise RuntimeError(f"examples/{example}/start.py failed")
            yield variables
        finally:
            process.terminate()
