"""CBBA's settings on each radio, on the seeds that all strategies were tuned on. An argument is the number of seeds."""

import sys
from itertools import product

from _surveys import RADIOS, fly, mean

SEEDS = range(1001, 1001 + int(sys.argv[1] if len(sys.argv) > 1 else 12))
SETTINGS = [{"bundle_size": size, "settle_ticks": settle, "discount": 0.95} for size, settle in product((3, 8), (0, 2))]
SETTINGS += [
    {"bundle_size": size, "settle_ticks": 0, "discount": each} for size, each in product((1, 8), (0.85, 0.99))
][1:]

if __name__ == "__main__":
    radios = {name: keys for name, keys in RADIOS.items() if "loss 1" not in name}
    print("mean ticks on", "; ".join(radios))
    for params in SETTINGS:
        means = (mean(fly("cbba", {**keys, "params": params}, SEEDS)) for keys in radios.values())
        print(params, *means, sep="  ", flush=True)
