"""Time the naming of 3 s clips against BirdNET's network alone, on one core.

OMP_NUM_THREADS=1 python benchmarks/against_birdnet.py DATA BirdNET_GLOBAL_6K_V2.4_Model_FP32.tflite
"""

import sys

from real_sets import birdnet_network, read_set
from timing import describe_machine, race

from skroar.audio import as_clips
from skroar.presets import make_identifier

describe_machine()
calls, network = read_set(sys.argv[1], "ovenbird"), birdnet_network(sys.argv[2])
train, clips = calls[::10], list(as_clips(calls[1::20]))
model = make_identifier().fit(train, train.label)


def birdnet():
    return [network(clip.samples[None]) for clip in clips]


for precision in ("auto", "float32"):
    model.set_params(features__precision=precision).predict(clips[:8])
    race(f"{len(clips)} clips together, {precision}", lambda: model.predict(clips), birdnet)
    race(f"One at a time, {precision}", lambda: [model.predict([c]) for c in clips], birdnet)
