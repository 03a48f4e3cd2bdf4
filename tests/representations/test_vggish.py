import numpy as np
import pytest
import torch
import torchvggish
from torchvggish import vggish_input

from skroar.representations import VGGish, _vggish


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """torchvggish's own network with random weights, and a file of them in its layout."""
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = torchvggish.torchvggish._vgg(postprocess=False).eval()
    with torch.no_grad():
        for name, value in network.named_parameters():
            value.mul_(2.5 if name.endswith("weight") else 1)  # so the input outweighs the biases
    path = tmp_path_factory.mktemp("vggish") / "vggish-10086976.pth"
    torch.save(network.state_dict(), path)
    yield network, path
    path.unlink()


def test_embeddings_match_torchvggish(reference, tone):
    network, path = reference
    clip = tone(700, 2, 16_000, noise=0.05)
    with torch.no_grad():
        expected = network(vggish_input.waveform_to_examples(clip.samples, 16_000)).numpy()
    step = VGGish(weights=path, size=None, remove_dc=False, precision="float32")
    ours, short = step.fit_transform([clip, tone(seconds=0.1, rate=16_000)])
    assert ours.shape == (128, 3) and short.shape == (128, 1)
    np.testing.assert_allclose(ours[:, ::2].T, expected, atol=1e-3 * expected.max())
    assert np.abs(ours[:, :1] - short).max() > 0.05 * expected.max()


def test_the_published_file_is_found_offline_and_checked(reference, tone, monkeypatch):
    import pooch

    path = reference[1]
    monkeypatch.setenv("SKROAR_HOME", str(path.parent))
    with pytest.raises(OSError, match="not the published file"):
        VGGish().fit([tone()])
    monkeypatch.setattr(_vggish, "_CHECKSUM", "sha256:" + pooch.file_hash(path))
    assert VGGish().fit_transform([tone()]).shape == (1, 224, 224)
