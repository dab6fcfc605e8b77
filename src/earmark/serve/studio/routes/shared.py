"""What every route can ask for."""

import io
import json
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import HTTPConnection

from earmark.audio import files
from earmark.audio.sound import Sound
from earmark.audio.wav import as_wav
from earmark.serve.studio.descriptions import describe_takes
from earmark.serve.studio.follower import Follower
from earmark.serve.studio.heard import Heard
from earmark.serve.studio.listing import take_id
from earmark.serve.studio.live import Attempts
from earmark.serve.studio.training import Json
from earmark.serve.studio.workspace import Workspace
from earmark.speech.corpus import Take


class State:
    def __init__(self, folder: Path, heard: Path) -> None:
        self.workspace, self.attempts, self.heard = Workspace(folder), Attempts(), Heard(heard)
        self.follower = Follower(self.workspace)

    def catch_up(self) -> None:
        """Before a setting changes. A model from elsewhere brings its own, and would undo the change."""
        if self.follower.is_behind_the_file:
            self.follower.look()

    def changed(self, take: Take) -> Json:
        """Have the model learn from a take that is new in its place, and describe it."""
        id = take_id(take)
        described = describe_takes(self.workspace.listing().takes_of(take.word) | {id: take})[id]
        self.follower.poke()  # last, as learning would take the cores that the answer needs
        return described


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content, allow_nan=False).encode()  # as ASCII, since a file's name need not be Unicode


def wav_reply(sound: Sound) -> Response:
    return Response(as_wav(sound), media_type="audio/wav")


async def _state(connection: HTTPConnection) -> State:
    state: State = connection.app.state.studio
    return state


async def _content(request: Request) -> bytes:
    return await request.body()


Content = Annotated[bytes, Depends(_content)]


async def _upload(content: Content, name: str = "The upload") -> Sound:
    return await run_in_threadpool(files.read, io.BufferedReader(io.BytesIO(content)), name)


Studio = Annotated[State, Depends(_state)]
Upload = Annotated[Sound, Depends(_upload)]
Sensitivity = Annotated[float | None, Query(ge=0, le=1)]
