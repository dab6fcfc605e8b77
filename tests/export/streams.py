from functools import cache

import numpy as np

from earmark.cli.demo import CORPUS

from ..speech.test_live import SAID, spoken


@cache
def medley():
    """Words far apart, in a quick row, cut short and backwards, by several voices."""
    rng, words = np.random.default_rng(0), [path.name for path in sorted((CORPUS / "train").iterdir())]
    parts = [
        spoken(rng.permutation(words), pause, voice)[0] for pause, voice in [(0.8, "f1_0"), (0, "m2_1"), (0.08, "f4_0")]
    ]
    halves = [spoken([word], 0)[0][:11_500] for word in words]
    return np.concatenate([*parts, *halves, parts[1][::-1], spoken(SAID, 0.2)[0]])
