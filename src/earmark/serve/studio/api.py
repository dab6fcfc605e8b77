"""The HTTP and WebSocket routes. docs/studio.md describes them."""

import io
import json
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, FastAPI, Query, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from earmark.arrays import Singles
from earmark.audio import files
from earmark.audio.sound import Sound, checked_samples
from earmark.audio.wav import as_wav
from earmark.errors import EarmarkError
from earmark.serve.studio.descriptions import Json, describe_attempt, describe_take, describe_takes, describe_words
from earmark.serve.studio.guard import MOST_UPLOAD_BYTES, Guard
from earmark.serve.studio.live import Attempt, Attempts, Recorder, Trial
from earmark.serve.studio.training import Training
from earmark.serve.studio.workspace import Gone, Workspace
from earmark.speech.corpus import NOISE, OTHER
from earmark.speech.corpus.writing import checked_name
from earmark.speech.detection.detector import USUAL_SENSITIVITY

_STATIC = Path(__file__).with_name("static")
_LONGEST_ATTEMPT = 30  # seconds


class State:
    def __init__(self, folder: Path) -> None:
        self.workspace, self.attempts = Workspace(folder), Attempts()
        self.training = Training(self.workspace)


class _Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False).encode()  # as ASCII, since a file's name need not be Unicode


async def _state(connection: HTTPConnection) -> State:
    state: State = connection.app.state.studio
    return state


Studio = Annotated[State, Depends(_state)]
Sensitivity = Annotated[float, Query(ge=0, le=1)]
api = APIRouter(prefix="/api")


async def _upload(request: Request, name: str = "The upload") -> Sound:
    return await run_in_threadpool(files.read, io.BufferedReader(io.BytesIO(await request.body())), name)


Upload = Annotated[Sound, Depends(_upload)]


@api.get("/corpus")
def corpus(studio: Studio) -> _Reply:
    listing, model = studio.workspace.listing(), None
    try:
        with suppress(Gone):
            model = studio.training.describe_model(listing)
    except EarmarkError as error:
        listing.problems.append(str(error))
    summary = {"folder": str(studio.workspace.folder), "words": describe_words(listing), "problems": listing.problems}
    extras = {word: len(listing.words[word]) for word in (NOISE, OTHER)}
    abilities = {"has_pretrained": bool(find_spec("safetensors")), "most_upload_bytes": MOST_UPLOAD_BYTES}
    return _Reply(summary | {"extras": extras, "model": model, "training": studio.training.status} | abilities)


@api.get("/names")
async def check_name(name: str) -> _Reply:
    return _Reply({"name": checked_name(name)})


@api.post("/words")
def add_word(studio: Studio, word: str) -> _Reply:
    return _Reply({"word": studio.workspace.add_word(word)})


@api.delete("/words")
def remove_word(studio: Studio, word: str) -> _Reply:
    studio.workspace.remove_word(word)
    return _Reply({})


@api.get("/takes")
def takes(
    studio: Studio, word: str, offset: Annotated[int, Query(ge=0)] = 0, limit: Annotated[int, Query(ge=0, le=500)] = 48
) -> _Reply:
    own = studio.workspace.listing().takes_of(word)
    newest = sorted(own, key=lambda id: -own[id].path.stat().st_mtime_ns)[offset : offset + limit]
    return _Reply({"total": len(own), "takes": describe_takes({id: own[id] for id in newest})})


@api.post("/takes")
def add_take(studio: Studio, word: str, sound: Upload, speaker: str = "me") -> _Reply:
    return _Reply(describe_take(studio.workspace.add(word, speaker, sound)))


@api.get("/takes/{id}/audio")
def take_audio(studio: Studio, id: str) -> Response:
    return Response(as_wav(studio.workspace.find(id).read()), media_type="audio/wav")


@api.patch("/takes/{id}")
def move_take(studio: Studio, id: str, word: str) -> _Reply:
    take, ticket = studio.workspace.move(id, word)
    return _Reply(describe_take(take) | {"undo": ticket})


@api.delete("/takes/{id}")
def delete_take(studio: Studio, id: str) -> _Reply:
    return _Reply({"undo": studio.workspace.delete(id)})


@api.post("/undo/{ticket}")
def restore_take(studio: Studio, ticket: str) -> _Reply:
    return _Reply(describe_take(studio.workspace.restore(ticket)))


@api.get("/training")
async def training(studio: Studio) -> _Reply:
    return _Reply(studio.training.status)


@api.post("/training")
def start_training(studio: Studio, recipe: str = "standard") -> _Reply:
    studio.training.start(recipe)
    return _Reply(studio.training.status)


@api.delete("/training")
def cancel_training(studio: Studio) -> _Reply:
    studio.training.cancel()
    return _Reply(studio.training.status)


@api.get("/model")
def model(studio: Studio) -> FileResponse:
    studio.training.model()
    return FileResponse(studio.workspace.model_path, filename="words.earmark", media_type="application/octet-stream")


def _announced(attempt: Attempt) -> Json:
    return {"id": attempt.id, "word": attempt.word, "start": attempt.start, "seconds": attempt.sound.seconds}


@api.post("/attempts")
def add_attempt(studio: Studio, sound: Upload, sensitivity: Sensitivity = USUAL_SENSITIVITY) -> _Reply:
    if sound.seconds > _LONGEST_ATTEMPT:
        raise EarmarkError(f"An attempt may last at most {_LONGEST_ATTEMPT} seconds.")
    answer = studio.training.model().with_sensitivity(sensitivity).recognize(sound.samples, sound.rate)
    return _Reply(_announced(studio.attempts.keep(Attempt.new(0, sound, answer.word))))


@api.get("/attempts/{id}")
def attempt(studio: Studio, id: str, word: str | None = None, sensitivity: Sensitivity = USUAL_SENSITIVITY) -> _Reply:
    recognizer = studio.training.model().with_sensitivity(sensitivity)
    if word is not None and word not in recognizer.words:
        raise Gone(f"The model has no word '{word}'.")
    return _Reply(describe_attempt(recognizer, studio.attempts[id].sound, word))


@api.get("/attempts/{id}/audio")
def attempt_audio(studio: Studio, id: str) -> Response:
    return Response(as_wav(studio.attempts[id].sound), media_type="audio/wav")


@api.post("/attempts/{id}/take")
def keep_attempt(studio: Studio, id: str, word: str, speaker: str = "me") -> _Reply:
    return _Reply(describe_take(studio.workspace.add(word, speaker, studio.attempts[id].sound)))


Hearer = Callable[[Singles, bool], tuple[list[Json], bool]]  # a block and whether it is the last; replies and "done"


async def _converse(socket: WebSocket, make_hearer: Callable[[], Hearer]) -> None:
    """Binary messages are samples, and any text ends the stream."""
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            hear, is_done = await run_in_threadpool(make_hearer), False
            while not is_done:
                if (message := await socket.receive())["type"] == "websocket.disconnect":
                    return
                if len(content := message.get("bytes") or b"") % 4:
                    raise EarmarkError("A message must hold whole 32-bit floats.")
                block = checked_samples(np.frombuffer(content, "<f4"), "The stream")
                replies, is_done = await run_in_threadpool(hear, block, message.get("text") is not None)
                for reply in replies:
                    await socket.send_text(json.dumps(reply))
        except EarmarkError as error:
            await socket.send_text(json.dumps({"error": str(error)}))
        await socket.close()


@api.websocket("/record")
async def record(socket: WebSocket, studio: Studio, word: str, rate: int, speaker: str = "me") -> None:
    def make_hearer() -> Hearer:
        recorder = Recorder(word, rate)

        def hear(block: Singles, last: bool) -> tuple[list[Json], bool]:
            sound = recorder.push(block, last)
            return ([describe_take(studio.workspace.add(word, speaker, sound))], True) if sound else ([], False)

        return hear

    await _converse(socket, make_hearer)


@api.websocket("/listen")
async def listen(socket: WebSocket, studio: Studio, rate: int, sensitivity: Sensitivity = USUAL_SENSITIVITY) -> None:
    def make_hearer() -> Hearer:
        trial = Trial(studio.training.model().with_sensitivity(sensitivity), rate)
        return lambda block, last: ([_announced(studio.attempts.keep(each)) for each in trial.push(block, last)], last)

    await _converse(socket, make_hearer)


async def _refuse(_: Request, error: Exception) -> _Reply:
    match error:
        case HTTPException():
            return _Reply({"error": error.detail}, error.status_code)
        case RequestValidationError():
            return _Reply({"error": " ".join(f"{each['loc'][-1]}: {each['msg']}." for each in error.errors())}, 400)
        case OSError():
            return _Reply({"error": f"{error.filename or 'The folder'}: {error.strerror}."}, 500)
    return _Reply({"error": str(error)}, 404 if isinstance(error, Gone) else 400)


def make_app(state: State, token: str) -> Guard:
    handlers = dict.fromkeys([EarmarkError, OSError, HTTPException, RequestValidationError], _refuse)
    app = FastAPI(openapi_url=None, exception_handlers=handlers)  # type: ignore[arg-type]
    app.state.studio = state
    app.include_router(api)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.get("/")(lambda: FileResponse(_STATIC / "index.html"))
    return Guard(app, token)
