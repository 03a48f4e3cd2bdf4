"""Check the indices and sizes that other libraries' compiled code follows without looking."""

from typing import Any

import numpy as np

from ._parts import ModelFileError

# Each compiled structure is safe only in the attribute whose owner checks the input for it.
_PLACES = {
    "sklearn.cluster._kmeans": "kmeans_single",
    "sklearn.ensemble._hist_gradient_boosting.binning": "bin_mapper",
    "sklearn.ensemble._hist_gradient_boosting.predictor": "predictors",
    "sklearn.metrics._dist_metrics": "tree",
    "sklearn.neighbors._ball_tree": "tree",
    "sklearn.neighbors._kd_tree": "tree",
    "sklearn.tree._tree": "tree",
}
_HMM_ARRAYS = {"startprob_", "transmat_", "means_", "covars_"}


def check_place(thing: Any, attribute: str) -> None:
    """Refuse a compiled structure's class, or a function, that is outside its own attribute."""
    place = _PLACES.get(getattr(thing, "__module__", ""))
    if place and not thing.__name__.endswith("KMeans") and attribute.strip("_") != place:
        raise ModelFileError(f"its {thing.__name__} is out of place.")


def check_compiled_state(kind: type, args: Any, state: Any) -> None:
    """Check what a listed class is about to be given. Few may have their constructor called."""
    if kind.__name__ == "Tree":
        _require(_tree_is_sound(args, state), kind)
    elif kind.__name__ in ("KDTree", "BallTree"):
        _require(args is None and _search_tree_is_sound(kind.__name__, *state), kind)
    elif not (kind.__module__.endswith(("_loss", "_sgd_fast")) or issubclass(kind, tuple)):
        _require(args is None, kind)


def check_estimator(estimator: Any) -> None:
    """Check that the sizes of a fitted estimator's attributes agree with each other."""
    for base in type(estimator).__mro__:
        if base.__name__ in _CHECKS and base.__module__.startswith(
            ("sklearn.", "scipy.", "skroar.")
        ):
            fitted, is_sound = _CHECKS[base.__name__]
            _require(fitted not in vars(estimator) or is_sound(estimator), type(estimator))


def _require(condition: Any, kind: type) -> None:
    if not condition:
        raise ModelFileError(f"its {kind.__name__} is damaged: its indices or sizes don't agree.")


def _within(indices: np.ndarray, n: int) -> bool:
    return bool(np.all((indices >= 0) & (indices < n)))


def _depth(left: np.ndarray, right: np.ndarray, is_leaf: np.ndarray) -> float:
    """Return a tree's depth, or infinity unless each child exists and follows its one parent."""
    parents = np.flatnonzero(~is_leaf)
    children = np.stack([left[parents], right[parents]])
    ordered = (children > parents).all() and (children < len(left)).all()
    if not (len(left) and ordered and len(np.unique(children)) == children.size):
        return np.inf
    depth, level = 0, np.array([0])
    while len(level := level[~is_leaf[level]]):
        depth, level = depth + 1, np.concatenate([left[level], right[level]])
    return depth


def _tree_is_sound(args: Any, state: Any) -> bool:
    n_features, n_classes, n_outputs, *_ = args
    nodes = state["nodes"]
    is_leaf = nodes["left_child"] == -1
    return (
        n_classes.shape == (n_outputs,)
        and n_classes.min() >= 1
        and nodes.shape == (state["node_count"],)
        and _depth(nodes["left_child"], nodes["right_child"], is_leaf) <= state["max_depth"]
        and state["max_depth"] <= len(nodes)
        and (nodes["right_child"][is_leaf] == -1).all()
        and _within(nodes["feature"][~is_leaf], n_features)
    )


def _search_tree_is_sound(
    name: str, points: Any, order: Any, nodes: Any, bounds: Any, *rest: Any
) -> bool:
    (n_points, n_features), (_, _, n_nodes, *_, metric, weights) = points.shape, rest
    _, scales, matrix, *_ = metric.__getstate__()
    inner = np.flatnonzero(nodes["is_leaf"] == 0)
    return (
        np.array_equal(np.sort(order), np.arange(n_points))
        and len(nodes) == n_nodes > 0
        and _within(2 * inner + 2, n_nodes)
        and _within(nodes["idx_start"], n_points + 1)
        and _within(nodes["idx_end"], n_points + 1)
        and bounds.shape == (2 if name == "KDTree" else 1, n_nodes, n_features)
        and (weights is None or len(weights) == n_points)
        and ("SEuclidean" not in type(metric).__name__ or len(scales) == n_features)
        and ("Haversine" not in type(metric).__name__ or n_features == 2)
        and ("Minkowski" not in type(metric).__name__ or len(scales) in (0, n_features))
        and ("Mahalanobis" not in type(metric).__name__ or matrix.shape == (n_features,) * 2)
    )


def _decision_tree_is_sound(tree: Any) -> bool:
    return type(tree.tree_).__name__ == "Tree" and tree.tree_.n_features <= tree.n_features_in_


def _trees_fit(trees: Any, n_features: int) -> bool:
    """Say whether these are decision trees that need no more columns than they will be given."""
    return all(
        any(base.__name__ == "BaseDecisionTree" for base in type(tree).__mro__)
        and tree.tree_.n_features <= n_features
        for tree in trees
    )


def _forest_is_sound(forest: Any) -> bool:
    return _trees_fit(forest.estimators_, forest.n_features_in_)


def _isolation_forest_is_sound(forest: Any) -> bool:
    fewest = min(forest.n_features_in_, *map(len, forest.estimators_features_))
    return _trees_fit(forest.estimators_, fewest)


def _boosting_is_sound(model: Any) -> bool:
    n_columns = model.estimators_.shape[1]  # that are written to, for each row
    n_classes = n_columns if model.init_ == "zero" else len(getattr(model.init_, "classes_", []))
    n_priors = len(getattr(model.init_, "class_prior_", range(n_classes)))
    return (
        _trees_fit(model.estimators_.ravel(), model.n_features_in_)
        and model.estimators_[0, 0].n_features_in_ == model.n_features_in_
        and n_columns == model.n_trees_per_iteration_
        and (n_columns == 1 or (model._loss.is_multiclass and n_columns == n_classes == n_priors))
    )


def _histogram_boosting_is_sound(model: Any) -> bool:
    is_categorical = model._bin_mapper.is_categorical_
    for tree in (tree for trees in model._predictors for tree in trees):
        nodes, is_leaf = tree.nodes, tree.nodes["is_leaf"] != 0
        by_category = nodes[~is_leaf & (nodes["is_categorical"] != 0)]
        bitsets = (tree.raw_left_cat_bitsets, tree.binned_left_cat_bitsets)
        if not (
            _depth(nodes["left"], nodes["right"], is_leaf) < np.inf
            and _within(nodes["feature_idx"][~is_leaf], model.n_features_in_)
            and is_categorical[by_category["feature_idx"]].all()
            and all(b.shape[1] == 8 and _within(by_category["bitset_idx"], len(b)) for b in bitsets)
        ):
            return False
    return len(is_categorical) == model.n_features_in_


def _svm_is_sound(svm: Any) -> bool:
    n_vectors, n_classes = len(svm.support_), len(svm._n_support)
    n_pairs = n_classes * (n_classes - 1) // 2
    has_vectors = svm.kernel != "precomputed" and not callable(svm.kernel)
    return (
        n_classes >= 2
        and _within(svm._n_support, n_vectors + 1)
        and (svm._impl not in ("c_svc", "nu_svc") or svm._n_support.sum() == n_vectors)
        and svm._dual_coef_.shape == (n_classes - 1, n_vectors)
        and (not svm._sparse or svm._dual_coef_.nnz == (n_classes - 1) * n_vectors)
        and svm._intercept_.shape == (n_pairs,)
        and svm._probA.shape == svm._probB.shape
        and len(svm._probA) in (0, n_pairs)
        and _within(svm.support_, svm.shape_fit_[0])
        and (not has_vectors or svm.support_vectors_.shape == (n_vectors, svm.n_features_in_))
    )


def _neighbours_are_sound(model: Any) -> bool:
    n_rows, n_columns = model._fit_X.shape
    labels = np.asarray(getattr(model, "_y", np.zeros(n_rows)))
    one_output = isinstance(getattr(model, "classes_", None), np.ndarray)
    return (
        n_rows == model.n_samples_fit_ == len(labels)
        and n_columns == model.n_features_in_
        and (not one_output or _within(labels, len(model.classes_)))
    )


def _centres_are_sound(model: Any) -> bool:
    n_clusters, n_columns = model.cluster_centers_.shape
    return n_clusters > 0 and n_columns == model.n_features_in_


def _spline_is_sound(spline: Any) -> bool:
    return spline.k >= 0 and len(spline.c) >= len(spline.t) - spline.k - 1 > spline.k


def _hmm_is_sound(model: Any) -> bool:
    whole = all(arrays.keys() == _HMM_ARRAYS for arrays in model.models_)
    return whole and len(model.models_) == len(model.classes_)


# For each base class: an attribute that it has once it is fitted, and the check.
_CHECKS = {
    "BaseDecisionTree": ("tree_", _decision_tree_is_sound),
    "BaseForest": ("estimators_", _forest_is_sound),
    "IsolationForest": ("estimators_", _isolation_forest_is_sound),
    "BaseGradientBoosting": ("estimators_", _boosting_is_sound),
    "BaseHistGradientBoosting": ("_predictors", _histogram_boosting_is_sound),
    "BaseLibSVM": ("support_", _svm_is_sound),
    "NeighborsBase": ("_fit_X", _neighbours_are_sound),
    "_BaseKMeans": ("cluster_centers_", _centres_are_sound),
    "HMMClassifier": ("models_", _hmm_is_sound),
    "BSpline": ("t", _spline_is_sound),
}
