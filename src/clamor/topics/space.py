"""The space in which voices are compared: what they mean, and the words that they use."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from clamor.arrays import Floats, Ints, averager, unit
from clamor.encode.model import Encoded
from clamor.voices import Voices

# Ten posts may all be about one thing, so only a larger number's mean is taken for "what all the brand's posts share".
CENTRE_DOUBT = 30


@dataclass(frozen=True)
class Space:
    """Rows of unit length for voices, or their means for groups: the product of two means is the mean of products."""

    meaning: Floats
    words: csr_array

    def __len__(self) -> int:
        return len(self.meaning)

    def take(self, rows: Ints) -> "Space":
        return Space(self.meaning[rows], self.words[rows])

    def means(self, groups: Ints) -> "Space":
        mean = averager(groups, groups.max(initial=-1) + 1)
        return Space(mean @ self.meaning, csr_array(mean @ self.words))


def centred(encoded: Encoded, voices: Voices) -> Floats:
    """Vectors less the mean of a brand's `voices`, which takes the brand's own name out of them."""
    centre = voices.encoded.vectors.sum(0) / np.float32(voices.encoded.readable.sum() + CENTRE_DOUBT)
    vectors = unit(encoded.vectors - centre)
    vectors[~encoded.readable] = 0
    return vectors


def space_of(voices: Voices) -> Space:
    frequency = voices.terms.frequency()
    return Space(
        centred(voices.encoded, voices), voices.terms.weighted(np.log((len(voices) + CENTRE_DOUBT) / (frequency + 1)))
    )
