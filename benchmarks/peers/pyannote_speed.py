"""pyannote's segmentation model alone, on windows that are in memory and do not overlap."""

import os

import onnxruntime
import soundfile

from ..worker import arguments, serve


def main(model, audio, window_s, batch_size):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    samples, rate = soundfile.read(audio, dtype="float32")
    batches = samples.reshape(-1, batch_size, 1, window_s * rate)

    def work():
        for batch in batches:
            session.run(None, {session.get_inputs()[0].name: batch})
        return len(samples) / rate

    serve(work)


main(**arguments())
