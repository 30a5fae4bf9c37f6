"""What a recording tells of its links: how many frames crossed each distance, and how strong they were."""

from collections import deque

import numpy as np

from swarmrig.api.frame import LEVELS_PER_DB, TOP_LEVEL
from swarmrig.broker.radio.flight_logs import Floats, LinkLog, link_log
from swarmrig.broker.radio.traffic import EVERYONE
from swarmrig.recording.mcap_file import Recording

_BINS_PER_DECADE, _BINS = 25, 200
_TICKS_KEPT = 1024  # a frame that is later than this counts as lost
_MOST_SIGNALS = 1_000_000


def recorded_links(recording: Recording) -> LinkLog:
    """Between the nodes that were stepping, as far as the recording has their own logs."""
    mission = recording.setup.mission
    count, upright = len(mission.nodes), any(vehicle.airframe for vehicle in mission.fleet)
    places = deque[Floats](maxlen=_TICKS_KEPT)
    sums, signals, kept = np.zeros((3, _BINS)), [np.zeros((0, 2))], 0

    def tally(row: int, gaps: Floats) -> Floats:
        metres = np.linalg.norm(gaps[..., : 2 + upright], axis=-1)
        known = metres[~np.isnan(metres)]
        bins = np.minimum(np.log10(np.maximum(known, 1)) * _BINS_PER_DECADE, _BINS - 1).astype(int)
        sums[row] += np.bincount(bins, minlength=_BINS)
        if row == 1:
            sums[0] += np.bincount(bins, known, _BINS)
        return metres

    for record in recording.ticks(packed_beliefs=True):
        places.append(now := np.full((count, 3), np.nan))
        now[list(record.awake)] = np.reshape([seen.position_m for seen in record.observations], (-1, 3))
        for sender, addressee in zip(record.offers.senders, record.offers.addressees, strict=True):
            tally(1, (np.delete(now, sender, 0) if addressee == EVERYONE else now[[addressee]]) - now[sender])
        if not (arrivals := record.arrivals):
            continue
        _, senders, ticks = arrivals.origins[arrivals.picks].T
        receivers = np.arange(count).repeat(np.diff(arrivals.starts))
        for tick in set(ticks.tolist()):
            if 0 <= record.tick - tick < len(places):
                then, chosen = places[tick - record.tick - 1], ticks == tick
                metres = tally(2, then[senders[chosen]] - then[receivers[chosen]])
                if arrivals.levels is not None and kept < _MOST_SIGNALS:
                    dbm = (arrivals.levels[chosen] - TOP_LEVEL // 2) / LEVELS_PER_DB
                    signals.append(np.column_stack([metres, dbm])[~np.isnan(metres)])
                    kept += len(signals[-1])
    total_m, sent, received = sums[:, sums[1] > 0]
    deliveries = np.column_stack([total_m / sent, sent, np.minimum(received, sent)])
    return link_log(
        np.concatenate(signals), deliveries, remark="Every loss counts, also those to faults and collisions."
    )
