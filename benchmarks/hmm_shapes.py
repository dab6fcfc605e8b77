"""The models and data sizes on which the HMM libraries are timed."""

from dataclasses import dataclass

import numpy as np

EM_ITERATIONS = 5
DRAWN, MOST_WORK = 10, 2e7  # shapes from a seed; and frames times the numbers that each takes, so that a peer ends


@dataclass(frozen=True)
class Shape:
    name: str
    estimator: str
    states: int
    width: int  # symbols, or features a frame
    sequences: int
    frames: int
    chain: bool = False
    covariance_type: str = "diag"
    mixtures: int = 1
    is_faint: bool = False  # whether states last long and are much alike, so that the chain is slow to forget
    is_ragged: bool = False  # whether the sequences have from half of `frames` up to all of them

    def data(self, model):
        """Frames drawn from the `model`, and the lengths of their sequences if there are several."""
        X = model.sample(self.frames, 1, n_sequences=self.sequences)[0]
        if self.sequences == 1:
            return X, None
        shortest = self.frames // 2 if self.is_ragged else self.frames
        lengths = np.random.default_rng(0).integers(shortest, self.frames + 1, self.sequences)
        return X[(np.arange(self.frames) < lengths[:, None]).ravel()], lengths

    def options(self):
        """Constructor arguments that hmmlearn and earmark share: plain maximum likelihood."""
        common = {"n_components": self.states, "n_iter": EM_ITERATIONS, "tol": -np.inf, "init_params": ""}
        own = {
            "CategoricalHMM": {"n_features": self.width},
            "GaussianHMM": {"covariance_type": self.covariance_type, "covars_prior": 0.0},
            "GMMHMM": {"covariance_type": self.covariance_type, "n_mix": self.mixtures},
            "PoissonHMM": {},
        }
        return common | own[self.estimator]

    def parameters(self, rng):
        """A random model, as fitted attributes."""
        n, d = self.states, self.width
        if self.chain:
            stay = max(1 - n / self.frames, 0.5)
            start, moves = np.eye(n)[0], stay * np.eye(n) + (1 - stay) * np.eye(n, k=1)
            moves[-1, -1] = 1
        else:
            start, moves = rng.dirichlet(np.full(n, 5)), (np.eye(n) + rng.dirichlet(np.full(n, 2), n)) / 2
        if self.estimator == "CategoricalHMM":
            own = {"emissionprob_": rng.dirichlet(np.ones(d), n)}
        elif self.estimator == "PoissonHMM":
            own = {"lambdas_": rng.uniform(1, 20, (n, d))}
        elif self.estimator == "GMMHMM":
            size = n, self.mixtures, d
            own = {
                "weights_": rng.dirichlet(np.full(self.mixtures, 5), n),
                "means_": rng.normal(size=size),
                "covars_": rng.uniform(0.5, 2, size),
            }
        elif self.covariance_type == "full":
            roots = rng.normal(size=(n, d, d))
            own = {"means_": 2 * rng.normal(size=(n, d)), "covars_": roots @ roots.mT / d + np.eye(d) / 2}
        else:
            own = {"means_": rng.normal(size=(n, d)), "covars_": rng.uniform(0.5, 2, (n, d))}
        if self.is_faint:
            moves, own = 0.998 * np.eye(n) + 0.002 * moves, {"means_": own["means_"] / 10, "covars_": np.ones((n, d))}
        return {"startprob_": start, "transmat_": moves} | own


def drawn_shapes(seed):
    """Each family twice, with 2 to 64 states, 1 to 40 features, and sequences of 10 to a million frames."""
    rng = np.random.default_rng(seed)

    def between(low, high):
        return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))

    for number in range(DRAWN):
        family, estimator, options = [
            ("categorical", "CategoricalHMM", {}),
            ("diagonal", "GaussianHMM", {}),
            ("full", "GaussianHMM", {"covariance_type": "full"}),
            ("3 mixtures", "GMMHMM", {"mixtures": 3}),
            ("Poisson", "PoissonHMM", {}),
        ][number % 5]
        states, width, is_chain = between(2, 64), between(1, 40) + (family == "categorical"), rng.random() < 0.3
        work = states * (states + options.get("mixtures", 1) * (1 if family == "categorical" else 4 * width))
        total = min(between(30_000, 1_000_000), max(int(MOST_WORK / work), 10_000))
        frames = min(between(10, 4 * total), total)
        name = f"{family} D={width}, {'chain ' * is_chain}N={states}, {total // frames:,} x {frames:,}"
        yield Shape(name, estimator, states, width, total // frames, frames, is_chain, is_ragged=True, **options)


ONE_CALL = Shape("categorical N=4, one call on 50 frames", "CategoricalHMM", 4, 8, 1, 50)

SHAPES = [
    Shape("categorical chain N=24, 1,280 x 60", "CategoricalHMM", 24, 32, 1280, 60, chain=True),
    Shape("categorical N=3, 500 x 20", "CategoricalHMM", 3, 6, 500, 20),
    Shape("categorical N=4, 1 x 1,000,000", "CategoricalHMM", 4, 8, 1, 1_000_000),
    Shape("categorical N=16, 200 x 500", "CategoricalHMM", 16, 32, 200, 500),
    Shape("categorical N=128, 50 x 400", "CategoricalHMM", 128, 64, 50, 400),
    ONE_CALL,
    Shape("diagonal D=39, chain N=10, 500 x 80", "GaussianHMM", 10, 39, 500, 80, chain=True),
    Shape("full D=3, N=4, 1 x 100,000", "GaussianHMM", 4, 3, 1, 100_000, covariance_type="full"),
    Shape("4 mixtures D=13, N=5, 200 x 100", "GMMHMM", 5, 13, 200, 100, mixtures=4),
    Shape("Poisson D=2, N=4, 100 x 1,000", "PoissonHMM", 4, 2, 100, 1000),
    Shape("diagonal D=1, N=5, 4 x 100,000", "GaussianHMM", 5, 1, 4, 100_000),
    Shape("categorical chain N=4, 1 x 200,000", "CategoricalHMM", 4, 8, 1, 200_000, chain=True),
    Shape("diagonal D=1, faint N=3, 1 x 200,000", "GaussianHMM", 3, 1, 1, 200_000, is_faint=True),
]
