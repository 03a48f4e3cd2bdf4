"""Time fine-tuning beside plain skorch, and prediction beside plain torchvision.

    python benchmarks/networks.py

Both sides load the same random weights from a file and take the same steps of the lion paper's
recipe: on a GPU one whole fold (156 images, 20 epochs), and on a CPU 60 images for one epoch.
A later fit is what each fold after the first costs.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torchvision
from skorch import NeuralNetClassifier
from timing import describe_machine, race

from skroar.networks import pick_device, replace_head
from skroar.presets import make_lion_network

DEVICE = pick_device()
N_IMAGES, N_EPOCHS = (60, 1) if DEVICE.type == "cpu" else (156, 20)


def plain_module(name, path):
    module = torchvision.models.get_model(name)
    module.load_state_dict(torch.load(path))
    replace_head(module, 5)
    return module


def plain_predict(module, images):
    with torch.no_grad():
        return torch.cat([module(batch.to(DEVICE)).softmax(1).cpu() for batch in images.split(30)])


def start_device():
    """Load the device's libraries, for which the side that runs first would otherwise pay."""
    layers = torch.nn.Conv2d(3, 8, 3), torch.nn.Flatten(), torch.nn.Linear(8, 2)
    network = torch.nn.Sequential(*layers).to(DEVICE)
    network(torch.ones(2, 3, 3, 3, device=DEVICE)).sum().backward()
    torch.optim.SGD(network.parameters()).step()


def time_network(name, path):
    torch.save(torchvision.models.get_model(name).state_dict(), path)
    images = np.random.default_rng(0).normal(size=(max(100, N_IMAGES), 224, 224)).astype(np.float32)
    coloured, y = images[:, None].repeat(3, axis=1), np.arange(N_IMAGES) % 5
    ours = make_lion_network(name, weights=path, max_epochs=N_EPOCHS)["cnn"]
    peer = NeuralNetClassifier(
        partial(plain_module, name, path),
        criterion=torch.nn.CrossEntropyLoss,
        lr=1e-3,
        optimizer__momentum=0.9,
        optimizer__weight_decay=1e-4,
        max_epochs=N_EPOCHS,
        batch_size=30,
        iterator_train__shuffle=True,
        train_split=None,
        device=DEVICE,
        verbose=0,
    )
    fits = partial(ours.fit, images[:N_IMAGES], y), partial(peer.fit, coloured[:N_IMAGES], y)
    race(f"{name}, first fit", *fits, repeats=1)
    race(f"{name}, later fit", *fits, repeats=1 if DEVICE.type == "cpu" else 3)
    for n in (100, 1):
        race(
            f"{name}, classifying {n}",
            partial(ours.predict_proba, images[:n]),
            partial(plain_predict, peer.module_.eval(), torch.from_numpy(coloured[:n])),
            repeats=1 if n > 1 else 5,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("networks", nargs="*", default=["alexnet", "vgg16", "resnet50"])
    describe_machine()
    start_device()
    for name in parser.parse_args().networks:
        with tempfile.TemporaryDirectory() as folder:
            time_network(name, Path(folder, "weights.pth"))
