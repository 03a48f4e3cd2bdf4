"""Ensembles by the sum rule, and the search for good ones."""

from ._ranking import rank_ensembles
from ._selector import EnsembleSelector
from ._sum_rule import SumRuleEnsemble

__all__ = ["EnsembleSelector", "SumRuleEnsemble", "rank_ensembles"]
