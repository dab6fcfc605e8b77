"""dynamax at its best: float64, every operation compiled ahead and mapped over the sequences."""

import jax
import jax.numpy as jnp
import numpy as np
from dynamax import hidden_markov_model as dx
from hmm_shapes import EM_ITERATIONS

jax.config.update("jax_enable_x64", True)
FLAT = 1 + 1e-12  # at exactly 1, a Dirichlet has no mode


def build(shape, values):
    n, d = shape.states, shape.width
    flat = {"initial_probs_concentration": FLAT, "transition_matrix_concentration": FLAT}
    values = {name: jnp.asarray(value) for name, value in values.items()}
    if shape.estimator == "CategoricalHMM":
        model = dx.CategoricalHMM(n, 1, d, emission_prior_concentration=FLAT, **flat)
        own = {"emission_probs": values["emissionprob_"][:, None]}
    elif shape.estimator == "PoissonHMM":
        model = dx.PoissonHMM(n, d, emission_prior_concentration=FLAT, emission_prior_rate=1e-12, **flat)
        own = {"emission_rates": values["lambdas_"]}
    elif shape.estimator == "GMMHMM":
        model = dx.DiagonalGaussianMixtureHMM(n, shape.mixtures, d, **flat)
        own = {
            "emission_weights": values["weights_"],
            "emission_means": values["means_"],
            "emission_scale_diags": jnp.sqrt(values["covars_"]),
        }
    elif shape.covariance_type == "full":
        model = dx.GaussianHMM(n, d, **flat)
        own = {"emission_means": values["means_"], "emission_covariances": values["covars_"]}
    else:
        model = dx.DiagonalGaussianHMM(n, d, **flat)
        own = {"emission_means": values["means_"], "emission_scale_diags": jnp.sqrt(values["covars_"])}
    return model, *model.initialize(initial_probs=values["startprob_"], transition_matrix=values["transmat_"], **own)


def operations(shape, values, X):
    model, params, properties = build(shape, values)
    batch = X.reshape(shape.sequences, shape.frames, -1)
    if shape.estimator == "PoissonHMM":
        batch = batch.astype(np.float64)
    batch = jnp.asarray(batch)

    def arguments(params, frames):
        if shape.estimator == "CategoricalHMM":  # a table look-up is faster than the model's own route
            scores = jnp.log(params.emissions.probs[:, 0].T)[frames[:, 0]]
            return params.initial.probs, params.transitions.transition_matrix, scores
        return model._inference_args(params, frames, None)

    def mapped(function):
        return jax.vmap(lambda params, frames: function(*arguments(params, frames)), (None, 0))

    def score(params, batch):
        return mapped(dx.hmm_filter)(params, batch).marginal_loglik.sum()

    def fit(params, batch):
        def step(carry, _):
            statistics, _ = jax.vmap(lambda frames: model.e_step(carry[0], frames))(batch)
            return model.m_step(carry[0], properties, statistics, carry[1]), None

        start = params, model.initialize_m_step_state(params, properties)
        return jax.lax.scan(step, start, length=EM_ITERATIONS)[0][0].transitions.transition_matrix

    def sample(params, keys):
        return jax.vmap(lambda key: model.sample(params, key, shape.frames)[1])(keys)

    def compiled(function, data=batch):
        function = jax.jit(function).lower(params, data).compile()
        return lambda: np.asarray(function(params, data))

    return {
        "fit": compiled(fit),
        "score": compiled(score),
        "decode": compiled(mapped(dx.hmm_posterior_mode)),
        "predict_proba": compiled(lambda *given: mapped(dx.hmm_smoother)(*given).smoothed_probs),
        "sample": compiled(sample, jax.random.split(jax.random.key(0), shape.sequences)),
    }
