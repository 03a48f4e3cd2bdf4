from ._background import BackgroundCheck, check_background
from ._calls_needed import CallsNeeded, calls_needed
from ._compare import Comparison, compare
from ._embed import embed
from ._evaluate import evaluate
from ._identify import identify
from ._permutation import PermutationTest, permutation_test
from ._result import Evaluation

__all__ = [
    "BackgroundCheck",
    "CallsNeeded",
    "Comparison",
    "Evaluation",
    "PermutationTest",
    "calls_needed",
    "check_background",
    "compare",
    "embed",
    "evaluate",
    "identify",
    "permutation_test",
]
