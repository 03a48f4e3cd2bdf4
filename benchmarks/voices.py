"""Print the tables on strangers, enrolment and counting, from real calls.

python benchmarks/voices.py DATA [--part counting] [--sets ovenbird catmeows]
"""

import argparse

import counting
import pandas as pd
import strangers
from real_sets import DATA_HELP

SETS = ["zebra_finch", "ovenbird", "catmeows"]


def percentages(measure):
    def show(data, names):
        table = pd.DataFrame({name: measure(data, name) for name in names or SETS})
        print(table.to_string(float_format="{:.1%}".format))

    return show


PARTS = {
    "strangers": percentages(strangers.strangers),
    "enrolment": percentages(strangers.enrolment),
    "counting": lambda data, names: counting.show(data, names or SETS + counting.CHECKS),
    "scale": lambda data, names: counting.show_scale(),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", help=DATA_HELP)
    parser.add_argument("--part", choices=PARTS, help="default: all but scale, which is synthetic")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="default: all")
    args = parser.parse_args()
    for part in [args.part] if args.part else ["strangers", "enrolment", "counting"]:
        print(f"\n# {part.capitalize()}\n", flush=True)
        PARTS[part](args.data, args.sets)
