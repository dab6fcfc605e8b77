"""Training the detector's network, in PyTorch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earmark.arrays import Bools, Floats, Singles
from earmark.speech.detection.evidence import Evidence
from earmark.speech.detection.verifier import Verifier, summary_of
from earmark.speech.features.matrix import Matrix
from earmark.speech.features.network import Layer, Network

_BATCH, _LEARNING_RATE, _WEIGHT_DECAY = 256, 1e-2, 0.4
_ALONG, _POOLED, _HIDDEN, _DROPOUT = 32, 16, 64, 0.1
_TIMES = -1, 0, 1


class Trainee(nn.Module):
    """`Verifier` for batches of words that are padded to one number of states."""

    def __init__(self, states: int, summary: int) -> None:
        super().__init__()
        self.along = nn.Sequential(nn.Linear(len(_TIMES) * states, _ALONG), nn.ReLU(), nn.Linear(_ALONG, _POOLED))
        self.head = nn.Sequential(
            nn.Linear(2 * _POOLED + summary, _HIDDEN), nn.ReLU(), nn.Dropout(_DROPOUT), nn.Linear(_HIDDEN, 1)
        )

    def forward(self, patches: Tensor, is_state: Tensor, summaries: Tensor) -> Tensor:
        along, is_state = self.along(patches), is_state[..., None]
        pooled = (along * is_state).sum(dim=1) / is_state.sum(dim=1), along.where(is_state, -torch.inf).amax(dim=1)
        log_odds: Tensor = self.head(torch.cat([*pooled, summaries], dim=1))[:, 0]
        return log_odds


def fit_verifier(evidence: Sequence[Evidence], is_true: Bools, shares: Floats, steps: int) -> Verifier:
    """Each example counts by its share. Those that fit well are drawn more often, as the rest are seldom wrong."""
    torch.manual_seed(0)
    patches, patch_scaling = _standardised(np.concatenate([_patches(each.states) for each in evidence]))
    summaries, summary_scaling = _standardised(np.array(list(map(summary_of, evidence))))
    counts = torch.tensor([len(each.states) for each in evidence])
    firsts, labels = counts.cumsum(0) - counts, torch.from_numpy(is_true).float()
    chances = shares * np.where(is_true, 1, np.array([max(2 * each.fit, 0.3) for each in evidence]) ** 3)
    drawn = np.random.default_rng(0).choice(len(evidence), (steps, _BATCH), p=chances / chances.sum())
    weights = torch.from_numpy(shares / np.maximum(chances, 1e-30)).float()
    trainee = Trainee(evidence[0].states.shape[1], summaries.shape[1])
    optimiser = torch.optim.AdamW(trainee.parameters(), weight_decay=_WEIGHT_DECAY)
    for step, batch in enumerate(torch.from_numpy(drawn)):
        places = torch.arange(int(counts[batch].max()))
        rows = (firsts[batch, None] + places).clamp(max=len(patches) - 1)
        log_odds = trainee(patches[rows], places < counts[batch, None], summaries[batch])
        torch.autograd.backward(functional.binary_cross_entropy_with_logits(log_odds, labels[batch], weights[batch]))
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        optimiser.step()
        optimiser.zero_grad()
    return Verifier(_network(trainee.along, _TIMES, *patch_scaling), _network(trainee.head, (0,), *summary_scaling))


def _patches(states: Singles) -> Singles:
    """Each state beside its neighbours, with zeros beyond the word's ends."""
    padded = np.zeros((len(states) + 2, states.shape[1]), np.float32)
    padded[1:-1] = states
    return np.hstack([padded[1 + time :][: len(states)] for time in _TIMES])


def _standardised(rows: Singles) -> tuple[Tensor, tuple[Singles, Singles]]:
    means, deviations = rows.mean(axis=0, dtype=np.float64).astype(np.float32), rows.std(axis=0) + np.float32(0.01)
    return torch.from_numpy((rows - means) / deviations), (means, deviations)


def _network(layers: nn.Sequential, times: Sequence[int], means: Singles, deviations: Singles) -> Network:
    """The standardisation of the last inputs is folded into the first layer."""
    (first, biases), (second, offsets) = (
        (each.weight.detach().numpy().T.copy(), each.bias.detach().numpy().copy())
        for each in layers
        if isinstance(each, nn.Linear)
    )
    first[-len(means) :] /= deviations[:, None]
    biases -= means @ first[-len(means) :]
    output = Layer(1, [0], [0], Matrix.exact(second), offsets, rectified=False)
    return Network([Layer(1, times, [0], Matrix.exact(first), biases), output])
