"""The service, on loopback, with the wyoming package's own client."""

import asyncio

from wyoming.asr import Transcribe, Transcript
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.client import AsyncTcpClient
from wyoming.info import Describe, Info
from wyoming.wake import Detect, Detection, NotDetected

from earmark.serve.wyoming import Service, serve

from .speech.test_live import spoken

MALFORMED = [
    b"not json\n",
    b"[1]\n",
    b'{"type": "audio-chunk"}\n',
    b'{"type": "audio-chunk", "data": {"rate": 0, "width": 2, "channels": 1}}\n',
    b'{"type": "audio-chunk", "payload_length": 99999999999}\n',
]


async def ask(port, request, words):
    pcm = (spoken(words, 0.6)[0] * 32_000).astype("<i2").tobytes()
    async with AsyncTcpClient("127.0.0.1", port) as client:
        chunks = [AudioChunk(16_000, 2, 1, pcm[at : at + 2048], 70_000 + at // 32) for at in range(0, len(pcm), 2048)]
        for message in request, AudioStart(16_000, 2, 1), *chunks, AudioStop():
            await client.write_event(message.event())
        return await client.read_event()


async def send_and_be_dropped(port, content):
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(content)
    await reader.read()
    writer.close()


def test_clients_are_served_together_whatever_others_do(standard):
    async def session():
        ready = asyncio.get_running_loop().create_future()
        server = asyncio.create_task(
            serve(Service(standard, standard.remove("gracias").transcriber(), ["en"]), "127.0.0.1", 0, ready.set_result)
        )
        port = await ready
        stalled, gone = [(await asyncio.open_connection("127.0.0.1", port))[1] for _ in range(2)]
        for writer in stalled, gone:
            writer.write(b'{"type": "audio-chunk", "payload_length": 1000}\nhalf')
        gone.close()
        answers = await asyncio.gather(
            ask(port, Describe(), []),
            ask(port, Transcribe(), ["lights on", "你好"]),
            ask(port, Detect(["music"]), ["stop", "music"]),
            ask(port, Detect(["music"]), ["stop"]),
            ask(port, Detect(["Lights_On_v1.0"]), ["lights on"]),
            ask(port, Transcribe(), ["gracias"]),
            *(send_and_be_dropped(port, content) for content in MALFORMED),
        )
        stalled.close()
        server.cancel()
        return answers[:6]

    described, transcript, detection, nothing, renamed, untaught = asyncio.run(asyncio.wait_for(session(), 120))
    assert tuple(model.name for model in Info.from_event(described).wake[0].models) == standard.words
    assert Transcript.from_event(transcript).text == "lights on 你好"
    assert Detection.from_event(detection).name == "music"
    end = spoken(["stop", "music"], 0.6)[1][1, 1]
    assert abs(Detection.from_event(detection).timestamp - 70_000 - 1000 * end) < 200
    assert (Detection.from_event(renamed).name, Transcript.from_event(untaught).text) == ("Lights_On_v1.0", "")
    assert NotDetected.is_type(nothing.type)
