"""torchmil's attention MIL (Ilse et al. 2018), for a Python that has it. Bags go in, and classes come out."""

import io
import sys

import numpy as np
import torch
from torchmil.models import ABMIL

_STEPS, _RATE, _DECAY = 100, 1e-2, 1e-2


def predict(cells: torch.Tensor, classes: np.ndarray, train: np.ndarray) -> np.ndarray:
    """The model is made for two classes, so its last layer is replaced by one for all."""
    torch.manual_seed(0)
    names, targets = np.unique(classes[train], return_inverse=True)
    model, bags = ABMIL(in_shape=cells.shape[2:], att_dim=64, gated=True), cells[train]
    model.classifier = torch.nn.Linear(cells.shape[2], len(names))
    optimiser = torch.optim.Adam(model.parameters(), _RATE, weight_decay=_DECAY)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(bags), torch.tensor(targets)).backward()
        optimiser.step()
    with torch.no_grad():
        return names[model(cells).argmax(dim=1)]


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # decayed weights would otherwise slow every step
    given, answer = np.load(io.BytesIO(sys.stdin.buffer.read())), io.BytesIO()
    instances = torch.tensor(given["cells"]) * given["cells"].shape[2] ** 0.5  # values of about unit size
    np.save(answer, [predict(instances, given["classes"], given[name]) for name in given if "arr_" in name])
    sys.stdout.buffer.write(answer.getvalue())
