"""Diarize a recording with a speaker on each channel. That takes no model, only the levels."""

from eend.formats.audio_decoder import Decoder
from eend.inference.diarization import Diarization
from eend.turns import Turn

MAX_CHANNELS = 16


def channel_speaker(index: int) -> str:
    return f"channel{index + 1}"


def diarize_channels(decoder: Decoder) -> Diarization:
    from eend.calls.activity import detect_speech  # scipy would add a second to every start

    if not 1 < decoder.channels <= MAX_CHANNELS:
        raise decoder.source.error(
            f"has {decoder.channels} channel(s), and a speaker on each takes 2 to {MAX_CHANNELS}; "
            "diarize it without --per-channel"
        )
    speech, duration_s = detect_speech(decoder.source, decoder.blocks(), decoder.rate)
    turns = [
        Turn(*span, channel_speaker(index)) for index, spans in enumerate(speech) for span in spans
    ]
    return Diarization.found_in(decoder.source, turns, duration_s)
