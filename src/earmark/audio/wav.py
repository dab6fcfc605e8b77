"""Sound as a WAV file."""

import io

import soundfile

from earmark.audio.sound import Sound


def as_wav(sound: Sound) -> bytes:
    """In 16 bits. A sound beyond full scale is turned down, not clipped."""
    samples = sound.samples / abs(sound.samples).max(initial=1)
    soundfile.write(content := io.BytesIO(), samples, int(sound.rate), format="WAV")
    return content.getvalue()
