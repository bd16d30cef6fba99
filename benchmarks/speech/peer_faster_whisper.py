"""Prints what faster-whisper hears in a recording. Usage: MODEL RECORDING BATCH_SIZE THREADS"""

import sys

from faster_whisper import BatchedInferencePipeline, WhisperModel

folder, recording, batch_size, threads = sys.argv[1:]
model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=int(threads))
pipeline = BatchedInferencePipeline(model)
for segment in pipeline.transcribe(recording, beam_size=5, batch_size=int(batch_size))[0]:
    print(segment.text)
