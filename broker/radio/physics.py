"""The textbook formulas behind the channel: path loss, and LoRa's airtime and sensitivity."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

LIGHT_M_PER_US = 299.792458

# At 125 kHz, as in the LoRaWAN module for ns-3 (signetlabdei/lorawan).
_LORA_SENSITIVITY_DBM = {7: -124, 8: -127, 9: -130, 10: -133, 11: -135, 12: -137}


class Margin(NamedTuple):
    """A link's mean power above the sensitivity, in dB: the lower of two lines in the logarithm of the distance.

    The far line falls by 40 dB a decade. It is the ground's reflection in the two-ray model, and absent in the others.
    """

    near_at_1m: float
    near_per_decade: float
    far_at_1m: float

    def distance_m(self, margin_db: float) -> float:
        """Where the margin has fallen to this."""
        return 10 ** min((self.near_at_1m - margin_db) / self.near_per_decade, (self.far_at_1m - margin_db) / 40)


def margin(keys: Mapping[str, Any], with_ground: bool) -> Margin:
    """From a resolved radio's keys, between two vehicles or between one and the ground station."""

    budget = keys["tx_dbm"] - keys["sensitivity_dbm"] - keys["system_loss_db"] + with_ground * keys["ground_gain_db"]
    friis_at_1m = 20 * math.log10(4 * math.pi * keys["frequency_mhz"] / LIGHT_M_PER_US)
    far = math.inf
    if keys["model"] == "two-ray":
        far = budget + 20 * math.log10(keys["height_m"] * keys["ground_height_m" if with_ground else "height_m"])
    return Margin(budget - friis_at_1m, 10 * keys.get("exponent", 2), far)


def lora_airtime_s(payload_bytes: int, spreading_factor: int, bandwidth_khz: float) -> float:
    """Semtech's formula, for 8 preamble symbols, an explicit header, a CRC and coding rate 4/5."""
    symbol_ms = 2**spreading_factor / bandwidth_khz
    bits_per_symbol = spreading_factor - (2 if symbol_ms > 16 else 0)  # the low-rate optimisation
    blocks = max(0, math.ceil((8 * payload_bytes - 4 * spreading_factor + 44) / (4 * bits_per_symbol)))
    return (20.25 + 5 * blocks) * symbol_ms / 1000


def lora_sensitivity_dbm(spreading_factor: int, bandwidth_khz: float) -> float:
    return round(_LORA_SENSITIVITY_DBM[spreading_factor] + 10 * math.log10(bandwidth_khz / 125), 1)
