"""`HMM`: an estimator with a family for each column, or with an emission of your own."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.emissions import Emission
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.estimators.settings import Seed
from earmark.hmm.estimators.tables import Families, TableReader, by_column
from earmark.hmm.families import Categorical, Columns, Family
from earmark.hmm.families.layout import Layout

_FEWEST_FRAMES = 5  # that a state is given, if the labels leave it out


@dataclass(eq=False, repr=False)
class HMM(BaseHMM):
    """States that emit each column from a family that you choose, or whole frames from an emission that you write.

    Parameters
    ----------
    emission
        A dictionary from columns to families, such as `{"step": Gamma(), "angle": VonMises()}`; other columns are
        ignored. A list has a family for each column in turn, and a lone family serves every column.

        Or else where training starts: an instance of a subclass of `Emission`, or a function of
        `(frames, labels, n_states)` that makes one from frames that are roughly labelled with states. With a function,
        `fit` can try many starts.
    {shared}

    Attributes
    ----------
    emission_
        The fitted families by column, whose parameters are arrays; or the fitted `Emission`.
    """

    n_components: int = 1
    emission: Families | Emission | Callable[[Floats, Ints, int], Emission] | None = None
    _: KW_ONLY
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike = 1.0
    algorithm: str = "viterbi"
    random_state: Seed = None
    n_iter: int | None = None
    tol: float | None = None
    verbose: bool = False
    params: str = "ste"
    init_params: str | None = None
    implementation: str = "log"

    emission_: Any = field(init=False)
    _LETTERS: ClassVar[dict[str, str]] = BaseHMM._LETTERS | {"e": "emission_"}
    _ANCHOR = "emission_"

    @property
    def _has_families(self) -> bool:
        """Or else something that was meant to be, such as a family's class, of which `by_column` will complain."""
        is_class = isinstance(self.emission, type) and issubclass(self.emission, Family)
        return is_class or isinstance(self.emission, Family | Mapping | Sequence)

    def _columns(self) -> int | None:
        emission = vars(self).get("emission_", self.emission)
        if isinstance(emission, Columns):
            return len(emission.layout.named)
        return emission.n_columns if isinstance(emission, Emission) else None

    def _reader(self) -> Reader:
        return self._table_reader() if self._has_families else super()._reader()

    def _table_reader(self) -> TableReader:
        names, categories = super()._reader().names, dict(vars(self).get("categories_", {}))
        if isinstance(fitted := vars(self).get("emission_"), Mapping):
            names = names or Layout(by_column(fitted)).named
            categories |= {
                key: own for key, each in fitted.items() if isinstance(each, Categorical) and (own := each.listed)
            }
        reader = TableReader(names=names, given=self.emission, categories=categories)  # type: ignore[arg-type]
        if names or isinstance(self.emission, Mapping):
            reader.width = len(Layout(reader.families()).named)
        return reader

    def _is_implied(self, name: str) -> bool:
        if name != "emission_" or not self._has_families:
            return super()._is_implied(name)
        return self._leaves_nothing_free()

    def _leaves_nothing_free(self) -> bool:
        families = self._table_reader().families()
        is_open = any(isinstance(family, Categorical) and family.listed is None for family in families.values())
        return not is_open and not Columns(families, self._whole_number("n_components", 1)).n_parameters()

    def _is_anchored(self) -> bool:
        return super()._is_anchored() or not (callable(self.emission) or self._has_families)

    def _emission(self) -> Emission:
        if self._has_families:
            families = self._table_reader().families()
            template = vars(self).get("_measured_") or Columns(families, self.n_components)
            return template.taking(vars(self).get("emission_", families))
        if not isinstance(self.emission_, Emission):
            raise ValueError(f"emission_ must be an Emission, not {self.emission_!r}.")
        self._check_states(self.emission_)
        return self.emission_

    def _check_states(self, emission: Emission) -> None:
        """The kernels trust an emission's shapes, and `sample` would not score anything first."""
        if emission.n_columns is not None:
            frame = emission.sample(np.zeros(1, np.int64), np.random.default_rng(0))
            scores = emission.scores(np.array(frame, np.float64).reshape(1, -1))
            if np.shape(scores) != (1, self.n_components):
                raise ValueError(
                    f"n_components is {self.n_components}, but the emission scores {np.size(scores)} states."
                )

    def _attributes(self, emission: Emission) -> dict[str, Any]:
        return {"emission_": emission}

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        if self._has_families:
            self._measured_ = Columns(self._table_reader().families(), self.n_components).measured(frames())

    def _placeholders(self, frames: Floats) -> dict[str, Any]:
        if not callable(self.emission):
            return {"emission_": vars(self).get("_measured_", self.emission)}
        filled = np.where(np.isnan(frames), np.nanmean(frames, axis=0), frames)
        labels = np.arange(len(frames)) * self.n_components // len(frames)
        return {"emission_": self.emission(filled, labels, self.n_components)}

    def _guessed(self, template: Emission, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Emission:
        if not callable(self.emission):
            return template.guessed(frames, occupancy, rng)
        labels = occupancy.argmax(axis=1)
        for unused in np.setdiff1d(np.arange(self.n_components), labels):
            labels[rng.integers(len(labels), size=_FEWEST_FRAMES)] = unused
        return self.emission(frames, labels, self.n_components)

    def _emitted_names(self) -> Sequence[Hashable] | None:
        return Layout(self._table_reader().families()).described if self._has_families else super()._emitted_names()

    def _labels_everything(self) -> bool:
        return self._has_families if self.as_frame is None else self.as_frame

    def _as_given(self, drawn: Array, known: Floats) -> Any:
        if not self._has_families:
            return drawn
        frames = np.tile(known, (len(drawn) // len(known), 1))
        frames[:, : drawn.shape[1]] = drawn
        return self._table_reader().written(frames, self._labels_everything())
