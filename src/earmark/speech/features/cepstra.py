"""The discrete recipe's 39 numbers a frame."""

from earmark.arrays import Singles
from earmark.audio import cepstra, spectrum

FEATURES = 3 * cepstra.COEFFICIENTS
CEPSTRAL_BANK = spectrum.Bank.of(30, 7600.0)
_FLOOR = 1e-4  # of the loudest frame: quiet rooms and digital silence then look alike
_MEAN_REMOVED = 0.6  # a word's mean cepstrum is partly the microphone and partly the word


def cepstral_features(powers: Singles) -> Singles:
    coefficients = cepstra.mfcc(powers * (powers.shape[1] / powers.sum(axis=1).max()) + _FLOOR)
    coefficients[:, 1:] -= _MEAN_REMOVED / len(powers) * coefficients[:, 1:].sum(axis=0)
    return cepstra.with_differences(coefficients)
