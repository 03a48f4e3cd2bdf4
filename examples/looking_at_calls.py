"""Looking at calls
================

Draw one call in several ways, and find the parts of the calls in which the animals differ.

Run it on synthetic roars, or on your table::

    python examples/looking_at_calls.py [calls.csv]
"""

import sys

import matplotlib.pyplot as plt

from skroar.audio import as_clips
from skroar.datasets import load_calls, make_roars
from skroar.plotting import IdentityMapDisplay, RepresentationDisplay

calls = load_calls(sys.argv[1]) if len(sys.argv) > 1 else make_roars()

# %%
# A network can be shown a call as any of these images. The default identifier sees the last two.
RepresentationDisplay.from_clip(as_clips(calls)[0])

# %%
# Bright cells differ between animals, and stay the same from one bout of an animal to the next.
IdentityMapDisplay.from_calls(calls, calls.label)
plt.show()
