"""Running the studio."""

import mimetypes
import secrets
import socket
import tempfile
import threading
import time
import webbrowser
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn

from earmark.audio.sound import RATE
from earmark.errors import EarmarkError
from earmark.serve.studio.api import make_app
from earmark.serve.studio.lessons import Taught
from earmark.serve.studio.routes.shared import State
from earmark.speech.corpus import Take
from earmark.speech.training.standard import StandardRecipe

_MOST_MESSAGE_BYTES = 1 << 20
_LAUNCH_SECONDS = 30
_EXAMPLE = Path(__file__).parents[2] / "demo_corpus" / "test" / "stop" / "m4_0.ogg"


def serve(folder: Path, heard: Path, port: int, opens_browser: bool, announce: Callable[[str], object]) -> None:
    """On loopback, until interrupted. `announce` gets the page's address, with its token."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise EarmarkError(f"Port {port} cannot be served on ({error.strerror}). Choose another --port.") from error
    with listener, ExitStack() as leftovers:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
        state, token = State(folder.absolute(), heard.absolute()), secrets.token_urlsafe(24)
        mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
        announce(address := f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
        if opens_browser:
            with suppress(OSError):  # the address has been announced
                leftovers.callback(_open_browser(address))
        for task in _load_kernels, state.follower.run:
            threading.Thread(target=task, daemon=True).start()
        config = uvicorn.Config(
            make_app(state, token),
            lifespan="off",
            log_level="error",
            ws_max_size=_MOST_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        try:
            uvicorn.Server(config).run([listener])
        finally:
            state.follower.close()


def _open_browser(address: str) -> Callable[[], None]:
    """Through a private page, as other users can read a program's arguments. Returns what removes it sooner.

    The page is in the home folder, and not hidden, because a sandboxed browser such as Ubuntu's can read nothing else.
    """
    private = tempfile.TemporaryDirectory(prefix="earmark-studio-", dir=Path.home())
    (page := Path(private.name, "open.html")).write_text(f'<meta http-equiv="refresh" content="0; url={address}">')

    def show() -> None:
        webbrowser.open(page.as_uri())
        time.sleep(_LAUNCH_SECONDS)
        private.cleanup()

    threading.Thread(target=show, daemon=True).start()
    return private.cleanup


def _load_kernels() -> None:
    """While the first words are being typed, so that the first take does not wait."""
    samples = (take := Take(_EXAMPLE, "stop")).read().at_rate()
    model = Taught.nothing(StandardRecipe()).model.add(take.word, take.path)
    list(model.listener(RATE).events([samples]))
