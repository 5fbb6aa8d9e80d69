"""Write audio and video files with FFmpeg's encoders."""

from fractions import Fraction

import av
import numpy as np


def write_media(path, pieces, rate, codec, *, video_s=0, layout=None, options=None, **settings):
    """``pieces`` are (start in seconds, frames x channels). ``path`` may be a file object."""
    with av.open(path, "w", settings.pop("format", None), options or {}) as container:
        if video_s:
            video = container.add_stream("libvpx" if codec == "libopus" else "mpeg4", rate=5)
            video.codec_context.width = video.codec_context.height = 32
        audio = None
        for start_s, samples in pieces:
            frames = np.ascontiguousarray(samples.reshape(len(samples), -1), np.float32)
            layout = layout or ("mono", "stereo")[frames.shape[1] - 1]
            if audio is None:
                audio = container.add_stream(codec, rate=rate, layout=layout, **settings)
            for at in range(0, len(frames), 4800):
                frame = av.AudioFrame.from_ndarray(
                    frames[at : at + 4800].reshape(1, -1), "flt", layout
                )
                frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = round(start_s * rate) + at
                container.mux(audio.encode(frame))
        if audio is not None:
            container.mux(audio.encode(None))
        for index in range(video_s * 5):
            picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
            picture.pts = index
            container.mux(video.encode(picture))
        if video_s:
            container.mux(video.encode(None))
    return path
