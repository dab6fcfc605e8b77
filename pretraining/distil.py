"""The third stage: train the student to give the teacher's frames, whatever the room has done to the sound."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from pretraining.scenes import Scene, Scenes
from pretraining.store import load_folder, load_rows, load_utterances, shards
from pretraining.student import DELAY, NORMALISATION, make_student

STEPS, BATCH = 28_000, 64
_LEARNING_RATE, _WEIGHT_DECAY, _WARM_UP, _COOL_DOWN = 2e-3, 0.1, 150, 0.7  # the last is a share of the steps
_CONTRAST_WEIGHT, _ACTIVITY_WEIGHT = 0.1, 0.2
_SHARPNESS, _LABEL_SHARPNESS, _RIVALS = 15.0, 8.0, 400  # of the contrastive loss
_FORESIGHT = 4  # frames over which speech just ahead is averaged
_CHECKPOINT_EVERY = 100
_log = logging.getLogger(__name__)


def tensors(scenes: Sequence[Scene]) -> tuple[Tensor, Tensor, Tensor]:
    """The student's input, and for each frame that it gives in time: the target, and whether it counts."""
    features = np.array([NORMALISATION(np.pad(each.powers, ((NORMALISATION.context, 0), (0, 0)))) for each in scenes])
    stride, rows = NORMALISATION.stride, torch.from_numpy(np.array([each.targets for each in scenes]))
    targets = ((rows[:, ::stride].float() + rows[:, stride - 1 :: stride]) / 2).numpy()
    ahead = sliding_window_view(targets[:, 1:, -1], _FORESIGHT, axis=1).mean(axis=2)
    targets = np.concatenate([targets[:, :-DELAY], ahead[:, : targets.shape[1] - DELAY, None]], axis=2)
    is_known = np.array([each.is_known[::stride][:-DELAY] for each in scenes])
    return torch.from_numpy(features), torch.from_numpy(targets), torch.from_numpy(is_known)


def losses(outputs: Tensor, targets: Tensor) -> Tensor:
    """Squared error, contrastive loss and voice activity loss, for rows of frames.

    Under squared error a frame tends to the mean of what it might be, so its length says how sure the student is.
    """
    error = (outputs[:, :-2] - targets[:, :-2]).square().sum(dim=1).mean()
    activity = functional.binary_cross_entropy_with_logits(outputs[:, -2:], targets[:, -2:])
    spoken = (targets[:, -2] == 1).nonzero()[:, 0]
    groups = max(len(spoken) // _RIVALS, 1)
    spoken = spoken[: len(spoken) // groups * groups].view(groups, -1)
    given, wanted = (functional.normalize(rows[spoken, :-2], dim=2) for rows in (outputs, targets))
    labels = (_LABEL_SHARPNESS * wanted @ wanted.mT).softmax(dim=2)
    contrast = functional.cross_entropy((_SHARPNESS * given @ wanted.mT).flatten(0, 1), labels.flatten(0, 1))
    return torch.stack([error, contrast, activity])


def _optimisers(student: nn.Module) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and AdamW for the rest."""
    hidden = [each for each in student.parameters() if each.ndim == 2][1:-1]
    rest = [each for each in student.parameters() if all(each is not matrix for matrix in hidden)]
    return [
        torch.optim.Muon(hidden, weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, betas=(0.9, 0.98), weight_decay=0),
    ]


def load_scenes(work: Path) -> Scenes:
    paths = shards(work / "targets")
    utterances = [each for path in paths for each in load_utterances(work / "training" / path.name)]
    rooms = [each.powers() for each in load_folder(work / "noise")]
    return Scenes(
        utterances, [rows for path in paths for rows in load_rows(path)], rooms, np.random.default_rng(len(paths))
    )


def distil(work: Path, steps: int = STEPS, batch: int = BATCH) -> nn.Sequential:
    """Train from the checkpoint in `work`, if there is one.

    Returns the mean of the student's averaged weights halfway and at the end. The last alone have learned too much of
    this very speech, and do worse in noise.
    """
    torch.manual_seed(0)
    student, checkpoint, halfway, done = make_student(), work / "student.pt", work / "halfway.pt", 0
    average, optimisers = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.995)), _optimisers(student)
    parts: list[nn.Module | torch.optim.Optimizer] = [student, average, *optimisers]
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    scenes, recent = load_scenes(work), []
    for step in range(done + 1, steps + 1):
        rng = np.random.default_rng(step)
        features, targets, is_known = tensors([scenes.draw(rng) for _ in range(batch)])
        with torch.autocast("cpu", torch.bfloat16):
            outputs = student(features.bfloat16())
        terms = losses(outputs[:, DELAY:][is_known].float(), targets[is_known])
        torch.autograd.backward(terms @ torch.tensor([1, _CONTRAST_WEIGHT, _ACTIVITY_WEIGHT]))
        nn.utils.clip_grad_norm_(student.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min(step / _WARM_UP, 1, (1 - step / steps) / _COOL_DOWN)
            optimiser.step()
            optimiser.zero_grad()
        average.update_parameters(student)
        if step == steps // 2:
            torch.save(average.module.state_dict(), halfway)
        recent.append(terms.detach().numpy())
        if step % _CHECKPOINT_EVERY == 0 or step == steps:
            torch.save([step, *(part.state_dict() for part in parts)], partial := checkpoint.with_suffix(".partial"))
            partial.replace(checkpoint)
            _log.info("step %d: error %.4f, contrast %.3f, activity %.3f", step, *np.mean(recent, axis=0))
            recent.clear()
    earlier = torch.load(halfway)
    student.load_state_dict({name: (earlier[name] + last) / 2 for name, last in average.module.state_dict().items()})
    return student
