"""A wake-word and speech-to-text service for Home Assistant, by the Wyoming protocol."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from typing import Any

import numpy as np
from wyoming import asr, audio, info, ping, wake
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event

from earmark.arrays import Array
from earmark.audio.sound import check_extent
from earmark.speech.corpus import word_key
from earmark.speech.decoding.events import Event as Heard
from earmark.speech.decoding.listener import Listener
from earmark.speech.decoding.transcription import Transcriber
from earmark.speech.recognizer import Recognizer

MOST_CLIENTS, MOST_EVENT_BYTES, MOST_SPEECH_BYTES = 64, 1 << 22, 1 << 25
_PATIENCE_SECONDS = 120  # for a client that neither sends nor reads
_SAMPLE_TYPES = {2: "<i2", 4: "<i4"}
_log = logging.getLogger("earmark")


@dataclass(frozen=True)
class Service:
    model: Recognizer
    transcriber: Transcriber
    languages: Sequence[str]

    def describe(self) -> info.Info:
        def about(name: str) -> dict[str, Any]:
            credit = {"attribution": info.Attribution("earmark", ""), "version": metadata.version("earmark")}
            return {"name": name, "description": name, "installed": True, **credit}

        languages = list(self.languages)
        words = [info.WakeModel(**about(word), languages=languages, phrase=word) for word in self.model.words]
        speech = info.AsrProgram(**about("earmark"), models=[info.AsrModel(**about("earmark"), languages=languages)])
        return info.Info(asr=[speech], wake=[info.WakeProgram(**about("earmark"), models=words)])


def _name_key(name: str) -> str:
    """Satellites are set up with names such as "Hey_Lights_v1.0"."""
    return re.sub(r"v\d+(\.\d+)+$|[\s_'’,.!?-]", "", word_key(name))


class _Conversation:
    """One client. Its sound is transcribed if it asked for that, and otherwise searched for wake words."""

    def __init__(self, service: Service) -> None:
        self._service, self._names, self._is_transcribing = service, dict[str, str](), False
        self._begin()

    def _begin(self) -> None:
        self._listener: Listener | None = None
        self._blocks, self._bytes, self._rate, self._has_woken = list[Array](), 0, 0, False
        self._origin_ms = 0.0  # when the listener started, by the client's clock

    def answer(self, event: Event) -> list[Event]:
        if info.Describe.is_type(event.type):
            return [self._service.describe().event()]
        if ping.Ping.is_type(event.type):
            return [ping.Pong(ping.Ping.from_event(event).text).event()]
        if audio.AudioChunk.is_type(event.type):
            return self._hear(audio.AudioChunk.from_event(event))
        if audio.AudioStop.is_type(event.type):
            return self._conclude()
        if asr.Transcribe.is_type(event.type):
            self._is_transcribing = True
        elif wake.Detect.is_type(event.type):
            self._choose(wake.Detect.from_event(event).names or [])
        elif audio.AudioStart.is_type(event.type):
            self._begin()
            self._origin_ms = audio.AudioStart.from_event(event).timestamp or 0
        return []

    def _choose(self, names: list[str]) -> None:
        """A detection must come back under the name that the client asked for, or Home Assistant drops it."""
        self._names, self._is_transcribing = {_name_key(name): name for name in names}, False
        for key in self._names.keys() - set(map(_name_key, self._service.model.words)):
            _log.warning("A client asks for the wake word %r, which the model does not have.", self._names[key])

    def _hear(self, chunk: audio.AudioChunk) -> list[Event]:
        check_extent("The sound", 0, chunk.rate)
        if chunk.width not in _SAMPLE_TYPES or chunk.channels not in range(1, 9) or self._rate not in (0, chunk.rate):
            raise ValueError("the sound must have 2 or 4 bytes a sample, 1 to 8 channels, and one rate")
        block, self._rate = (
            np.frombuffer(chunk.audio, _SAMPLE_TYPES[chunk.width]).reshape(-1, chunk.channels),
            chunk.rate,
        )
        if not self._is_transcribing:
            self._listener = self._listener or self._service.model.listener(chunk.rate)
            if chunk.timestamp is not None:  # a satellite sends nothing for a while after it wakes
                self._origin_ms = chunk.timestamp - 1000 * self._listener.seconds
            return self._detections(self._listener.push(block))
        self._bytes += block.nbytes
        if self._bytes > MOST_SPEECH_BYTES:
            raise ValueError(f"speech to transcribe is limited to {MOST_SPEECH_BYTES >> 20} MiB")
        self._blocks += [block] if len(block) else []
        return []

    def _detections(self, heard: list[Heard]) -> list[Event]:
        wanted = [each for each in heard if not self._names or _name_key(each.word) in self._names]
        self._has_woken |= bool(wanted)
        return [
            wake.Detection(
                self._names.get(_name_key(each.word), each.word), round(self._origin_ms + 1000 * each.end)
            ).event()
            for each in wanted
        ]

    def _conclude(self) -> list[Event]:
        if self._is_transcribing:
            words = self._service.transcriber.transcribe(self._blocks, self._rate).words if self._blocks else []
            answers = [asr.Transcript(" ".join(words)).event()]
        else:
            answers = self._detections(self._listener.finish() if self._listener else [])
            answers += [] if self._has_woken else [wake.NotDetected().event()]
        self._begin()
        return answers


class _Bounded:
    """A reader that refuses to gather an event of whatever size its header claims."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, count: int) -> bytes:
        if count > MOST_EVENT_BYTES:
            raise OverflowError(f"an event is limited to {MOST_EVENT_BYTES >> 20} MiB")
        return await self._reader.readexactly(count)


async def _converse(
    service: Service, seats: asyncio.Semaphore, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    conversation, bounded = _Conversation(service), _Bounded(reader)
    try:
        if seats.locked():
            raise OverflowError(f"at most {MOST_CLIENTS} clients are served at once")
        async with seats:
            while event := await asyncio.wait_for(async_read_event(bounded), _PATIENCE_SECONDS):  # type: ignore[arg-type]
                for answer in await asyncio.to_thread(conversation.answer, event):
                    await asyncio.wait_for(async_write_event(answer, writer), _PATIENCE_SECONDS)
    except OSError, asyncio.IncompleteReadError, asyncio.CancelledError:
        pass  # it left or stalled, or the service is stopping
    except Exception as error:  # whatever one client sends must end only its own connection
        _log.warning("Dropped a client: %r", error)
        with contextlib.suppress(OSError):
            await asyncio.wait_for(async_write_event(Error(str(error), "bad-event").event(), writer), 1)
    finally:
        writer.close()


async def serve(service: Service, host: str, port: int, on_ready: Callable[[int], object]) -> None:
    """Serve until cancelled. `on_ready` gets the port, which is chosen freely if `port` is 0."""
    server = await asyncio.start_server(partial(_converse, service, asyncio.Semaphore(MOST_CLIENTS)), host, port)
    on_ready(server.sockets[0].getsockname()[1])
    try:
        while True:
            await asyncio.sleep(0.5)  # a signal that comes just as the loop falls asleep does not wake it
    finally:
        server.close()
