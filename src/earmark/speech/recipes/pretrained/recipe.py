"""What the pretrained recipe learns on top of the encoder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from earmark.arrays import Array, Bools, Singles, pick
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.progress import Progress, tracked_map
from earmark.speech import stored
from earmark.speech.discriminants import SharedGaussians, discriminants
from earmark.speech.network import loss
from earmark.speech.network.examples import Example, Examples
from earmark.speech.network.layers import Layer, Network
from earmark.speech.network.scorer import FrameScorer, network_arrays, restore_network
from earmark.speech.network.splicing import UNLABELLED
from earmark.speech.network.training import Source, Trainer
from earmark.speech.recipe import Clip, Lesson, Pace, Recipe, check_effort, whole_clip
from earmark.speech.recipes.pretrained import weights
from earmark.speech.recipes.pretrained.whisper import BANK, Encoder

DIMENSIONS = 192
NETWORK = Network(
    DIMENSIONS,
    (
        Layer(1, (0,), (0,), 128),
        Layer(1, (-2, 0, 2), (0,), 128, residual=True),
        Layer(1, (-5, 0, 5), (0,), 128, residual=True),
    ),
)
_GAUSSIAN_WEIGHT = 0.02
_WINDOW, _CONTEXT = 100, 25  # frames that the encoder scores at once, and hears on each side of those
_DRIFT = 0.4  # the encoder already knows how voices differ
_BATCH = 8  # examples encoded at once
_DROPPED = 0.3  # share of an example's dimensions
_MOST_FOR_PROJECTION = 2500  # examples, which until then are held at the encoder's full width


@dataclass(frozen=True, eq=False)
class PretrainedScorer(FrameScorer):
    """The encoder's frames are projected, and scored by both a network and one Gaussian a state.

    The network tells near twins and non-words apart; the Gaussians carry over better to unheard voices.
    """

    weights: Sequence[Singles]
    projection: Singles  # its last row is an offset
    gaussians: SharedGaussians
    digest: bytes
    recipe: "PretrainedRecipe"

    bank = BANK
    pace = Pace(2, behind=35, ahead=25, step=35)

    @property
    def encoder(self) -> Encoder:
        encoder, digest = weights.load_encoder(source := self.recipe.source())
        if digest != self.digest or 2 * encoder.width + 1 != len(self.projection):
            wanted = self.recipe.trained_with or "the weights"
            raise EarmarkError(
                f"{source}: is not {wanted} that this model was trained with ({self.digest.hex()[:12]})."
            )
        return encoder

    def prepare(self) -> None:
        _ = self.encoder

    def frame_scores(self, powers: Singles) -> Singles:
        parts, frames = [], len(powers) // 2
        for span in spans(frames, _WINDOW if frames > _WINDOW + 2 * _CONTEXT else frames):
            first = max(span.start - _CONTEXT, 0)
            points = _project(self.encoder.encode([powers[2 * first : 2 * (span.stop + _CONTEXT)]]), self.projection)
            logits = NETWORK.forward(self.weights, points) + _GAUSSIAN_WEIGHT / loss.SCALE * self.gaussians.scores(
                points
            )
            parts.append(logits[span.start - first : span.stop - first])
        return loss.frame_scores(np.concatenate(parts))

    def arrays(self) -> dict[str, Array]:
        gaussians = np.vstack([self.gaussians.weights, self.gaussians.offsets])
        own: dict[str, Array] = {
            "projection": self.projection,
            "gaussians": gaussians,
            "digest": np.frombuffer(self.digest, np.uint8),
        }
        return network_arrays(self.lexicon, self.weights) | own


@dataclass(frozen=True)
class PretrainedRecipe(Recipe):
    """`encoder` is a folder or a name on the hub. A model keeps only such a name, as `trained_with`."""

    name = "pretrained"
    strictness = 0.71
    effort: float = 1.0
    encoder: str | None = None
    trained_with: str = weights.DEFAULT

    def __post_init__(self) -> None:
        check_effort(self.effort)
        if self.trained_with and not weights.is_hub_name(self.trained_with):
            raise EarmarkError(f"{self.trained_with!r} is not one of OpenAI's Whisper models.")

    def source(self) -> str:
        return weights.chosen_source(self.encoder and str(self.encoder), self.trained_with)

    def for_training(self) -> "PretrainedRecipe":
        weights.load_encoder(source := self.source())
        return replace(self, encoder=source, trained_with=source if weights.is_hub_name(source) else "")

    def shareable_options(self) -> dict[str, Any]:
        return super().shareable_options() | {"encoder": None}

    def analyse(self, sound: Sound) -> Clip | None:
        return whole_clip(sound, BANK)

    def fit(self, lesson: Lesson, held_out: Bools, progress: Progress) -> tuple[PretrainedScorer, PretrainedScorer]:
        progress("Aligning", 0, 1)
        examples = Examples.of(lesson, BANK, _DRIFT, np.random.default_rng(self.seed))
        encoder, digest = weights.load_encoder(self.source())
        count = max(self.effort * float(np.clip(2000 * (len(lesson.clips) / 60) ** 0.5, 600, 16_000)), 4 * _BATCH)
        projection, early, late = self._encode(examples, held_out, encoder, round(count / _BATCH), progress)
        trainer = Trainer(NETWORK, examples.lexicon, _thinned_input, self.seed)
        runs = trainer.train(
            _drawing(early), [_drawing(early), _drawing(late or early)], max(round(count / 6), 50), progress
        )
        scorers = []
        for run, heard in zip(runs, (early + late, early), strict=True):
            gaussians = SharedGaussians.fit(*_labelled(heard), examples.lexicon.width, shrinkage=0.01)
            scorer = PretrainedScorer(examples.lexicon, run, projection, gaussians, digest, self)
            scorers.append(self.restore(scorer.arrays(), lesson.word_count))  # to answer the same once stored
        return scorers[0], scorers[1]

    def _encode(
        self, examples: Examples, held_out: Bools, encoder: Encoder, batches: int, progress: Progress
    ) -> tuple[Singles, list[Example], list[Example]]:
        """The projection, and projected examples of the takes that are not held out and of those that are."""
        sources, early = (examples.select(~held_out), examples.select(held_out)), round(batches * (1 - held_out.mean()))

        def encode(number: int) -> list[Example]:
            rng = np.random.default_rng([self.seed, number])
            batch = [sources[number >= early].draw(rng) for _ in range(_BATCH)]
            rows = np.split(
                encoder.encode([each.frames for each in batch]), np.cumsum([len(each.columns) for each in batch])[:-1]
            )
            return [replace(each, frames=frames) for each, frames in zip(batch, rows, strict=True)]

        encoded = chain.from_iterable(tracked_map(encode, range(batches), "Encoding", progress))
        first = list(islice(encoded, min(_MOST_FOR_PROJECTION, early * _BATCH)))
        points, columns = _labelled(first)
        directions = discriminants(points, columns, DIMENSIONS)
        directions = np.pad(directions, ((0, 0), (0, DIMENSIONS - directions.shape[1])))
        projection = np.vstack([directions, -points.mean(axis=0) @ directions]).astype(np.float32)
        projected = [replace(each, frames=_project(each.frames, projection)) for each in chain(first, encoded)]
        return projection, projected[: early * _BATCH], projected[early * _BATCH :]

    def restore(self, arrays: Mapping[str, Array], word_count: int) -> PretrainedScorer:
        lexicon, layers = restore_network(NETWORK, arrays, word_count)
        projection = stored.numbers(arrays, "projection", (None, DIMENSIONS))
        gaussians = stored.numbers(arrays, "gaussians", (DIMENSIONS + 1, lexicon.width))
        digest = stored.numbers(arrays, "digest", (32,)).astype(np.uint8).tobytes()
        return PretrainedScorer(
            lexicon, layers, projection, SharedGaussians(gaussians[:-1], gaussians[-1]), digest, self
        )


def _project(frames: Singles, projection: Singles) -> Singles:
    return np.asarray(frames @ projection[:-1] + projection[-1])


def _labelled(examples: Sequence[Example]) -> tuple[Singles, Array]:
    points = np.concatenate([each.frames[each.columns != UNLABELLED] for each in examples])
    return points, np.concatenate([each.columns[each.columns != UNLABELLED] for each in examples])


def _drawing(examples: Sequence[Example]) -> Source:
    return lambda rng: pick(examples, rng)


def _thinned_input(batch: Sequence[Example], rng: np.random.Generator) -> Singles:
    kept = (rng.random((len(batch), DIMENSIONS)) > _DROPPED) / np.float32(1 - _DROPPED)
    return np.concatenate([each.frames * own for each, own in zip(batch, kept, strict=True)])
