"""Training the codebook and the words, each in the light of the other."""

from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Ints
from earmark.hmm.engine import Sequences
from earmark.parallel import ordered_map
from earmark.speech.acoustic.discrete.codebook import Codebook
from earmark.speech.acoustic.discrete.model import at_least
from earmark.speech.acoustic.discrete.word import WordModel, equal_parts
from earmark.speech.training.training_set import TrainingSet


@dataclass(frozen=True)
class WordCepstra:
    """Each word's takes, as frames."""

    takes: list[Sequences]

    @staticmethod
    def of(takes: TrainingSet, most_states: int) -> WordCepstra:
        return WordCepstra([at_least(takes.clips_of(word), most_states) for word in range(len(takes.words))])

    def symbols(self, codebook: Codebook, word: int) -> Sequences:
        return replace(self.takes[word], frames=codebook.symbols(self.takes[word].frames[:]))

    def codebook(self, alignments: list[Ints], symbols: int, rng: np.random.Generator) -> Codebook:
        """Every state of every word is a class for the codebook to tell apart."""
        firsts = np.cumsum([0] + [alignment.max() + 1 for alignment in alignments[:-1]])
        classes = np.concatenate([first + alignment for first, alignment in zip(firsts, alignments, strict=True)])
        return Codebook.fit(np.concatenate([takes.frames[:] for takes in self.takes]), classes, symbols, rng)

    def prepare(self, states: list[int], symbols: int, seed: int) -> tuple[Codebook, list[Ints]]:
        """A codebook, in two rounds: equal segments make a rough one, whose alignments make a better one."""
        rng = np.random.default_rng(seed)
        segments = [equal_parts(takes, count) for takes, count in zip(self.takes, states, strict=True)]
        rough = self.codebook(segments, symbols, rng)

        def align(word: int) -> Ints:
            takes = self.symbols(rough, word)
            return WordModel.fit(rough, takes, segments[word], states[word], baum_welch=False).align(takes)

        alignments = list(ordered_map(align, range(len(states))))
        return self.codebook(alignments, symbols, rng), alignments

    def train(self, states: list[int], symbols: int, seed: int) -> list[WordModel]:
        codebook, alignments = self.prepare(states, symbols, seed)

        def train(word: int) -> WordModel:
            return WordModel.fit(codebook, self.symbols(codebook, word), alignments[word], states[word])

        return list(ordered_map(train, range(len(states))))
