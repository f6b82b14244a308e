"""This module is the command `slang serve`, which answers for a saved model over HTTP."""

from __future__ import annotations

import ipaddress
import signal
import socket
from argparse import Namespace
from pathlib import Path

from slang.cli.printing import Printer
from slang.cli.signals import ENDING
from slang.core.errors import SlangError, require_extra


def main(arguments: Namespace) -> int:
    for package in ("starlette", "uvicorn"):
        require_extra("`slang serve`", "serve", package)
    import uvicorn

    from slang.api.server import application
    from slang.engine.store.slm import load_models

    path, printer = Path(arguments.model), Printer("text")
    with printer.waiting():
        models = load_models(path)
    with _listening(arguments.host, arguments.port) as listener:
        address, port = listener.getsockname()[:2]
        is_local = ipaddress.ip_address(address).is_loopback
        app = application(models, path.name, arguments.max_body, hosts=[arguments.host] if is_local else None)
        server = uvicorn.Server(uvicorn.Config(app, log_level="error", access_log=False, lifespan="off"))
        # uvicorn passes a signal on once it has finished the open requests, and that is no failure here.
        for number in ENDING:
            signal.signal(number, lambda *_: setattr(server, "should_exit", True))
        shown = f"[{address}]" if ":" in address else address
        printer.say(f"Serving {path.name} at http://{shown}:{port}/predict. Ctrl-C stops it.")
        server.run([listener])
    return 0


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise SlangError(f"Cannot listen on {host}, port {port}: {cause}.", "Try another `--port`.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
