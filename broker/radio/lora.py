"""LoRa's airtime, sensitivity and noise."""

import math

# At 125 kHz, as in the LoRaWAN module for ns-3 (signetlabdei/lorawan).
_SENSITIVITY_DBM = {7: -124, 8: -127, 9: -130, 10: -133, 11: -135, 12: -137}


def airtime_s(payload_bytes: int, spreading_factor: int, bandwidth_khz: float) -> float:
    """Semtech's formula, for 8 preamble symbols, an explicit header, a CRC and coding rate 4/5."""
    symbol_ms = 2**spreading_factor / bandwidth_khz
    bits_per_symbol = spreading_factor - (2 if symbol_ms > 16 else 0)  # the low-rate optimisation
    blocks = max(0, math.ceil((8 * payload_bytes - 4 * spreading_factor + 44) / (4 * bits_per_symbol)))
    return (20.25 + 5 * blocks) * symbol_ms / 1000


def sensitivity_dbm(spreading_factor: int, bandwidth_khz: float) -> float:
    return round(_SENSITIVITY_DBM[spreading_factor] + 10 * math.log10(bandwidth_khz / 125), 1)


def snr_db(spreading_factor: int) -> float:
    """The sensitivity over the noise. LoRa hears below the noise, by 2.5 dB more with each spreading factor."""
    return 10 - 2.5 * spreading_factor


def grace_s(spreading_factor: int, bandwidth_khz: float) -> float:
    """How long two frames may overlap unharmed, on average.

    A receiver needs only the last five of the preamble's eight symbols. That spares the later of the two frames.
    """
    return float(1.5 * 2**spreading_factor / bandwidth_khz / 1000)
