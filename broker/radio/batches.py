"""Changes to frames in flight. A batch is an `Arrivals` that is not due yet, and each of its picks is a delivery."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from numpy.typing import NDArray

from swarmrig.api.frame import Frame
from swarmrig.broker.radio.draws import CORRUPT, DUPLICATE, JITTER, keyed, uniform
from swarmrig.broker.radio.records import CLEAR, Floats, Records
from swarmrig.broker.radio.traffic import Arrivals, Ints
from swarmrig.streams import stream

NO_ROWS = np.zeros((0, 3), np.int32)
Numbers = NDArray[np.integer]


def empty(node_count: int) -> Arrivals:
    return Arrivals([], NO_ROWS, np.zeros(node_count + 1, np.int32), np.zeros(0, np.int32), NO_ROWS)


def receivers(batch: Arrivals) -> Numbers:
    return np.arange(len(batch.starts) - 1).repeat(batch.starts[1:] - batch.starts[:-1])


def thinned(batch: Arrivals, reasons: Numbers) -> Arrivals:
    """Without the deliveries that have a reason to be dropped. Those become its drops."""
    kept, lost = (reasons == CLEAR).nonzero()[0], (reasons != CLEAR).nonzero()[0]
    drops = np.empty((len(lost), 3), np.int32)
    drops[:, 0], drops[:, 2] = batch.origins[batch.picks[lost], 0], reasons[lost]
    drops[:, 1] = batch.starts.searchsorted(lost, "right") - 1
    return _only(batch, kept)._replace(drops=drops)


def merged(batches: Sequence[Arrivals]) -> Arrivals:
    """As one batch, with each inbox in the order of the batches."""
    firsts = np.cumsum([0, *(len(batch.frames) for batch in batches)])
    picks = np.concatenate([batch.picks + first for batch, first in zip(batches, firsts, strict=False)])
    order = np.concatenate([receivers(batch) for batch in batches]).argsort(kind="stable")
    return Arrivals(
        [frame for batch in batches for frame in batch.frames],
        np.concatenate([batch.origins for batch in batches]),
        np.sum([batch.starts for batch in batches], axis=0, dtype=np.int32),
        picks[order].astype(np.int32),
        NO_ROWS,
        None if batches[0].levels is None else np.concatenate([batch.levels for batch in batches])[order],
    )


def disturbed(
    batch: Arrivals, nodes: Records, duplicate: Floats | None, corrupt: Floats | None, jitter_ticks: int
) -> list[tuple[int, Arrivals]]:
    """One tick's deliveries doubled, damaged and held up, as batches with the ticks by which each is late."""

    def struck(chances: Floats, drawn: Floats) -> Numbers:
        return (drawn < np.maximum(chances[batch.origins[batch.picks, 1]], chances[receivers(batch)])).nonzero()[0]

    def draws(purpose: int) -> Floats:
        return _draws(nodes, batch.origins, batch.starts, batch.picks, purpose)

    if duplicate is not None:
        twice = struck(duplicate, draws(DUPLICATE))
        batch = _only(batch, np.sort(np.concatenate([np.arange(len(batch.picks)), twice])))
    delays = (draws(JITTER) * (jitter_ticks + 1)).astype(np.int64)
    if corrupt is not None:
        drawn = draws(CORRUPT)
        batch = _damaged(batch, hit := struck(corrupt, drawn), drawn[hit])
    return [(delay, _pruned(_only(batch, (delays == delay).nonzero()[0]))) for delay in np.unique(delays).tolist()]


@njit(cache=True, no_cfunc_wrapper=True)
def _draws(nodes: Records, origins: Ints, starts: Ints, picks: Ints, purpose: int) -> Floats:
    """A draw for each delivery, keyed by the tick, both names, the frame's number and which copy it is."""
    numbers, drawn = np.empty(len(origins), np.int32), np.empty(len(picks))
    for frame in range(len(origins)):
        numbers[frame] = numbers[frame - 1] + 1 if frame and origins[frame, 1] == origins[frame - 1, 1] else 0
    for receiver in range(len(nodes)):
        for each in range(starts[receiver], starts[receiver + 1]):
            frame = picks[each]
            key = keyed(keyed(nodes[origins[frame, 1]].key, origins[frame, 2]), numbers[frame])
            key = keyed(key, nodes[receiver].key)
            second_copy = each > starts[receiver] and picks[each - 1] == frame
            drawn[each] = uniform(key, -purpose if second_copy else purpose)
    return drawn


def _only(batch: Arrivals, deliveries: Numbers) -> Arrivals:
    starts = deliveries.searchsorted(batch.starts).astype(np.int32)
    levels = None if batch.levels is None else batch.levels[deliveries]
    return Arrivals(batch.frames, batch.origins, starts, batch.picks[deliveries], NO_ROWS, levels)


def _pruned(batch: Arrivals) -> Arrivals:
    heard, picks = np.unique(batch.picks, return_inverse=True)
    frames = [batch.frames[frame] for frame in heard.tolist()]
    return Arrivals(frames, batch.origins[heard], batch.starts, picks.astype(np.int32), NO_ROWS, batch.levels)


def _damaged(batch: Arrivals, deliveries: Numbers, seeds: Floats) -> Arrivals:
    """With one to three bytes changed in each of these deliveries. An empty payload gains a byte."""
    frames, picks, originals = list(batch.frames), batch.picks.copy(), batch.picks[deliveries]
    for original, seed in zip(originals.tolist(), seeds.tolist(), strict=True):
        sender, payload = frames[original]
        rng, changed = stream(int(seed * 2**53), "corrupt"), bytearray(payload or b"\0")
        for place in rng.sample(range(len(changed)), min(len(changed), rng.randint(1, 3))):
            changed[place] ^= rng.randint(1, 255)
        frames.append(Frame(sender, bytes(changed)))
    picks[deliveries] = np.arange(len(batch.frames), len(frames))
    origins = np.concatenate([batch.origins, batch.origins[originals]])
    return Arrivals(frames, origins, batch.starts, picks, NO_ROWS, batch.levels)
