"""Time the permutation test on the zebra finches, and plant wrong labels among them."""

import argparse
import time

import numpy as np
from real_sets import DATA_HELP, mfcc_svm, read_set
from timing import describe_machine

from skroar.evaluation import compare, evaluate, permutation_test
from skroar.presets import make_identifier

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", help=DATA_HELP)
calls = read_set(parser.parse_args().data, "zebra_finch")
describe_machine()

start, cpu = time.perf_counter(), time.process_time()
print(permutation_test(make_identifier(), calls, calls.label))
print(f"From cold: {time.perf_counter() - start:.0f} s, {time.process_time() - cpu:.0f} s of CPU\n")

animals, numbers = np.unique(calls.label, return_inverse=True)
for seed in range(3):
    rng, wrong = np.random.default_rng(seed), numbers.copy()
    planted = rng.choice(len(calls), 10, replace=False)
    wrong[planted] += rng.integers(1, len(animals), 10)
    table = calls.assign(label=animals[wrong % len(animals)])
    suspects = evaluate(make_identifier(), table, table.label, cv=5).suspect_labels
    print("Places of ten planted errors:", np.flatnonzero(suspects.index.isin(planted)) + 1)

a, b = (evaluate(model, calls, calls.label, cv=5) for model in (make_identifier(), mfcc_svm()))
print(f"\nThe default identifier (a) against MFCCs and an SVM (b)\n{compare(a, b)}")
