"""Sound from the microphone: recording a take, and trying the model."""

import json
from collections.abc import Callable
from contextlib import suppress

import numpy as np
from fastapi import APIRouter, Response, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from earmark.arrays import Singles
from earmark.audio.sound import checked_samples
from earmark.errors import EarmarkError
from earmark.serve.studio.descriptions import describe_attempt
from earmark.serve.studio.live import Attempt, Recorder, Trial
from earmark.serve.studio.routes.shared import Reply, Sensitivity, State, Studio, Upload, wav_reply
from earmark.serve.studio.training import Json
from earmark.serve.studio.trash import Gone

router = APIRouter()
_LONGEST_ATTEMPT = 30  # seconds


def _announced(studio: State, attempt: Attempt) -> Json:
    if attempt.kind != "timeout":
        studio.attempts.keep(attempt)
    described = {"id": attempt.id, "word": attempt.word, "kind": attempt.kind}
    return described | {"start": attempt.start, "seconds": attempt.sound.seconds}


@router.post("/attempts")
def add_attempt(studio: Studio, sound: Upload, sensitivity: Sensitivity = None) -> Reply:
    if sound.seconds > _LONGEST_ATTEMPT:
        raise EarmarkError(f"An attempt may last at most {_LONGEST_ATTEMPT} seconds.")
    answer = studio.follower.model().with_sensitivity(sensitivity).recognize(sound.samples, sound.rate)
    return Reply(_announced(studio, Attempt.new(0, sound, answer.word)))


@router.get("/attempts/{id}")
def attempt(studio: Studio, id: str, word: str | None = None, sensitivity: Sensitivity = None) -> Reply:
    recognizer = studio.follower.model().with_sensitivity(sensitivity)
    if word is not None and word not in recognizer.words:
        raise Gone(f"The model has no word '{word}'.")
    return Reply(describe_attempt(recognizer, studio.attempts[id].sound, word))


@router.get("/attempts/{id}/audio")
def attempt_audio(studio: Studio, id: str) -> Response:
    return wav_reply(studio.attempts[id].sound)


@router.post("/attempts/{id}/take")
def keep_attempt(studio: Studio, id: str, word: str, speaker: str = "me") -> Reply:
    attempt = studio.attempts[id]
    return Reply(studio.changed(studio.workspace.add(word, speaker, attempt.sound, attempt.word != word)))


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
        except (EarmarkError, OSError) as error:
            await socket.send_text(json.dumps({"error": str(error)}))
        await socket.close()


@router.websocket("/record")
async def record(socket: WebSocket, studio: Studio, word: str, rate: int, speaker: str = "me") -> None:
    def make_hearer() -> Hearer:
        recorder = Recorder(word, rate)

        def hear(block: Singles, last: bool) -> tuple[list[Json], bool]:
            sound = recorder.push(block, last)
            return ([studio.changed(studio.workspace.add(word, speaker, sound))], True) if sound else ([], False)

        return hear

    await _converse(socket, make_hearer)


@router.websocket("/listen")
async def listen(socket: WebSocket, studio: Studio, rate: int, sensitivity: Sensitivity = None) -> None:
    def make_hearer() -> Hearer:
        model = studio.follower.model()
        wake = studio.workspace.settings.wake_word(model)
        trial = Trial(model.with_sensitivity(sensitivity), wake, rate)

        def hear(block: Singles, last: bool) -> tuple[list[Json], bool]:
            nonlocal model, wake
            if studio.follower.current.model is not model or studio.workspace.settings.wake_word(model) != wake:
                model = studio.follower.model()
                trial.switch(model.with_sensitivity(sensitivity), wake := studio.workspace.settings.wake_word(model))
            return [_announced(studio, each) for each in trial.push(block, last)], last

        return hear

    await _converse(socket, make_hearer)
