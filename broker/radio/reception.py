"""What a receiver makes of frames that overlap.

It adds up the power of all of them, and locks on to a frame whose preamble stands clear of that sum. It stays with that
frame to its end, and the frame survives by the luck of its bits. A `sharp` receiver, as LoRa's is, instead drops a
frame the moment that it is no longer stronger than the rest by the capture ratio, and is then free for a stronger one.
"""

from swarmrig.broker.radio.medium_access import NOBODY, SENDING, SENSING_SLOTS
from swarmrig.broker.radio.records import Record, inlined

# The bit error rate where signal to interference and noise equals the capture ratio. It falls tenfold for each dB
# above that, which is about the waterfall of 802.11's lowest OFDM rate (BPSK with a rate 1/2 convolutional code).
_BIT_ERRORS_AT_CAPTURE = 1e-4
_HARMLESS = 0.4  # 4 dB above the capture ratio, a bit in a hundred million is wrong


@inlined
def count_errors(rules: Record, medium: Record, modem: Record, now: float) -> None:
    """Bring the count up to now, before the interference changes."""
    needed = medium.capture * (modem.least * rules.noise + modem.power - modem.signal)
    if (needed > _HARMLESS * modem.signal) & (modem.signals > 1) & (not medium.sharp):
        short = needed / modem.signal
        fifth = short * short * short * short * short
        modem.errors += (now - modem.counted_to) * medium.bits_per_tick * _BIT_ERRORS_AT_CAPTURE * fifth * fifth
    modem.counted_to = now


@inlined
def _stands_clear(rules: Record, medium: Record, modem: Record, signal: float) -> bool:
    others = modem.power - signal
    if medium.sharp:
        return signal >= modem.least and signal >= medium.capture * others
    return (signal - modem.least) * rules.noise >= others


@inlined
def begin_hearing(rules: Record, medium: Record, modem: Record, sender: int, signal: float, now: float) -> None:
    is_locked = modem.locked != NOBODY
    if is_locked:
        count_errors(rules, medium, modem, now)
    modem.power += signal
    modem.signals += 1
    if is_locked:
        can_let_go = medium.sharp or now - modem.locked_at <= SENSING_SLOTS * medium.slot
        if not can_let_go or _stands_clear(rules, medium, modem, modem.signal):
            return
        modem.locked = NOBODY
    if signal >= modem.least and modem.phase != SENDING and _stands_clear(rules, medium, modem, signal):
        modem.locked, modem.signal, modem.errors, modem.locked_at, modem.counted_to = sender, signal, 0.0, now, now


@inlined
def end_hearing(rules: Record, medium: Record, modem: Record, sender: int, signal: float, now: float) -> bool:
    """Whether the receiver was still locked on to this frame."""
    was_locked = modem.locked == sender
    if modem.locked != NOBODY:
        count_errors(rules, medium, modem, now)
        modem.locked = NOBODY if was_locked else modem.locked
    modem.signals -= 1
    modem.power = modem.power - signal if modem.signals else 0.0  # so that no rounding error is left behind
    return was_locked
