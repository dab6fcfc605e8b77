"""Renumbering the states. EM numbers them by chance, so two fits to like data would not agree."""

import numpy as np

from earmark.arrays import Ints
from earmark.hmm.parameter import Parameter
from earmark.hmm.ties import HELD, Ties
from earmark.hmm.training.model import Model


def _permuted(parameter: Parameter, order: Ints) -> Parameter:
    at = np.ix_(order, order) if parameter.labels[:1] == ("states",) else order
    return parameter._replace(values=parameter.values[at], ties=Ties(parameter.ties.numbers[at]))


def reordered(model: Model, order: Ints) -> Model | None:
    """State `order[i]` becomes state `i`. None if the end states or the priors tell those states apart."""
    moved = model.with_parameters(
        {name: _permuted(own, order).values for name, own in model.named_parameters().items()}
    )
    ends = model.transitions.may_end
    is_alike = (ends is None or (ends[order] == ends).all()) and np.isclose(
        moved.log_prior(), model.log_prior(), 1e-12, 1e-12
    )
    return moved if is_alike else None


def in_order(model: Model, template: Model) -> Model:
    """By the emission's `sort_keys`, unless the `template` that training began with tells the states apart."""
    if (keys := model.emission.sort_keys()) is None:
        return model
    order = np.lexsort(keys.T[::-1])
    if (np.diff(order) == 1).all() or not all(_is_unmoved(own, order) for own in template.named_parameters().values()):
        return model
    return reordered(model, order) or model


def _is_unmoved(parameter: Parameter, order: Ints) -> bool:
    """Whether the same entries would be held at the same values, and tied to the same others."""
    if parameter.ties.is_free:
        return True
    old, new = parameter.ties.numbers, (moved := _permuted(parameter, order)).ties.numbers
    is_held = old == HELD
    return bool(
        (is_held == (new == HELD)).all()
        and (parameter.values == moved.values)[is_held].all()
        and len(np.unique((old * old.size + new)[~is_held])) == parameter.ties.count
    )
