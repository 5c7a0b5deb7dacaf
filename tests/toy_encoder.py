"""An encoder for tests that need no download."""

import re
import zlib

import numpy as np

SYNONYMS = {"reimbursement": "refund", "shipment": "parcel", "passphrase": "password"}


class ToyEncoder:
    """The sum of a fixed random vector for each word. It knows `SYNONYMS`, and lists what it has `read`."""

    def __init__(self, seed=0):
        self.seed = seed
        self.read = []

    def encode(self, texts):
        self.read += texts
        return np.array([sum(map(self._vector, re.findall(r"\w+|\S", text.lower()))) for text in texts])

    def _vector(self, word):
        return np.random.RandomState(zlib.crc32(SYNONYMS.get(word, word).encode()) ^ self.seed).normal(size=48)
