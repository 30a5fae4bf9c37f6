"""CBBA's settings on each radio.

A figure is the mean of the ticks to finish, on 20 of the seeds that every strategy was tuned on. The first row has the
defaults.
"""

from _markdown import table
from _surveys import RADIOS, fly, mean

KEYS = "bundle_size", "settle_ticks", "discount"
SETTINGS = (3, 0, 0.95), (3, 2, 0.95), (8, 0, 0.95), (8, 2, 0.95), (1, 0, 0.95), (8, 0, 0.85), (8, 0, 0.99)
HEARD = {name: keys for name, keys in RADIOS.items() if name != "loss 1"}


def row(setting):
    params = {"params": dict(zip(KEYS, setting, strict=True))}
    return [*setting, *(mean(fly("cbba", keys | params, range(1001, 1021))) for keys in HEARD.values())]


if __name__ == "__main__":
    table([*(f"`{key}`" for key in KEYS), *HEARD], map(row, SETTINGS))
