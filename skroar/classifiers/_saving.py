"""How `CNNClassifier` is saved and restored: in skorch's files, in model files and in pickles."""

from typing import Any

import numpy as np
import torch
from skorch.exceptions import NotInitializedError
from skorch.history import History
from torch import nn

from ..networks import head_name, pick_device, place, present_device, seeded
from ._fine_tuning import TRANSIENT, FineTuning

# What `fit` learns besides the weights and the animals.
_INPUTS = ("input_mean_", "input_std_", "image_shape_", "input_size_")


class SavedFineTuning(FineTuning):
    """Adds the ways to save, each of which keeps the animals and how the images are prepared."""

    def save_params(self, *args: Any, **kwargs: Any) -> None:
        """Save the weights, the optimiser or the history, as skorch does."""
        if not self.initialized_:
            raise NotInitializedError("There is nothing to save yet. Call fit or initialize first.")
        self._resume()

        def prepare(module: nn.Module, state: Any, prefix: str, metadata: Any) -> None:
            for name, weights in state.items():
                if isinstance(weights, torch.Tensor):  # safetensors refuses channels-last
                    state[name] = weights.contiguous()
            if self.__sklearn_is_fitted__():  # not among the weights, which torchvision can load
                notes = {name: getattr(self, name) for name in _INPUTS}
                metadata["skroar"] = notes | {"classes": self.classes_.tolist()}

        with self.module_.register_state_dict_post_hook(prepare):
            super().save_params(*args, **kwargs)

    def load_params(self, *args: Any, **kwargs: Any) -> None:
        """Load what ``save_params`` or a ``Checkpoint`` wrote."""
        if not self.initialized_:
            self.initialize()
        self._resume()
        with self.module_.register_load_state_dict_pre_hook(self._adopt), self._named_device():
            super().load_params(*args, **kwargs)

    def _adopt(self, module: nn.Module, state: Any, prefix: str, metadata: Any, *_: Any) -> None:
        """Take on the animals and images of the weights to be loaded, unless a fit is under way."""
        head, notes = state.get(f"{head_name(module)}.weight"), metadata.get("skroar")
        if head is None or self._is_training():
            return
        if notes:
            if self.classes is not None and self.classes_.tolist() != notes["classes"]:
                raise ValueError(
                    f"These weights are for the animals {notes['classes']}, but classes is "
                    f"{self.classes_.tolist()}. To start from them, pass the file as weights."
                )
            self.classes_inferred_ = np.array(notes["classes"])
            self.__dict__.update({name: notes[name] for name in _INPUTS})
        if notes or not hasattr(self, "classes_"):
            self._resize_head(len(head))

    def _replaced_params(self) -> dict[str, Any]:
        """Keep a predefined split, which is a set of images, out of model files."""
        is_predefined = "valid_ds" in getattr(self.train_split, "keywords", ())
        return {"train_split": None} if is_predefined else {}

    def _get_state(self) -> dict[str, Any]:
        """Return what a model file stores, in place of skorch's pickled state."""
        if not self.__sklearn_is_fitted__():
            return {}
        weights = dict(getattr(self.module_, "_orig_mod", self.module_).state_dict())
        state = {name: getattr(self, name) for name in ("classes_inferred_", *_INPUTS)}
        return state | {"saved_": weights, "history": self.history.to_list()}

    def _set_state(self, state: dict[str, Any]) -> None:
        """Build the network alone: nothing else that a file names is called while it loads."""
        if state:
            self.history = History(state.pop("history"))
            self.__dict__.update(state, device_=str(pick_device(self.device)))
            with seeded(0, torch.device("cpu")):
                self._initialize_module()
            self.initialized_ = True

    def _resume(self) -> None:
        """Give a network that came from a file what it needs to be trained further."""
        if self.initialized_ and not hasattr(self, "optimizer_"):
            self._initialize_virtual_params()
            self._initialize_callbacks()
            self._initialize_criterion()
            self._initialize_optimizer()

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()  # a Checkpoint may pickle in the middle of a fit
        return {name: value for name, value in state.items() if name not in TRANSIENT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A model that was fitted on a GPU must open on a machine that has none.
        asked = present_device(state["device"])
        device = pick_device(asked)
        super().__setstate__(state | {"device": str(device)})
        self.device = asked
        if hasattr(self, "module_"):
            self.device_ = str(device)
            place(self.module_, device)
