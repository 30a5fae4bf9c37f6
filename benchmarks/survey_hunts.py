"""Hunts in `hybrid`, spread over motions, batteries, endings and radios. Arguments: cases for each, first seed."""

import sys

import swarmrig

CASES, FIRST_SEED = (int(word) for word in [*sys.argv[1:], *["20", "1"][len(sys.argv) - 1 :]])
SMALL = {"world.size": [20, 20], "world.areas": 12, "world.no_fly": 20, "fleet.vehicles": 3, "max_ticks": 600}
ROTOR, HOME, REPORTED = {"fleet.motion": "rotor"}, {"fleet.return_home": True}, {"complete_when": "reported"}
MIXED, BATTERY = {"fleet.motion": ["rotor", "fixed-wing", "rotor"]}, {"fleet.endurance_ticks": 400}
SPREAD = [
    ROTOR | HOME,
    HOME | {"radio.range_m": 120},
    REPORTED | {"radio.range_m": 100},
    MIXED | HOME | REPORTED | {"radio.profile": "esp-now"},
    BATTERY | {"radio.profile": "sik"},
    ROTOR | HOME | BATTERY | {"radio.profile": "lora"},
    MIXED | {"objective": "distance", "radio.profile": "wifi"},
    ROTOR | {"fleet.vehicles": 10, "radio.range_m": 100},
]

if __name__ == "__main__":
    for number, keys in enumerate(SPREAD):
        found = swarmrig.hunt(
            overrides=SMALL | keys, cases=CASES, first_seed=FIRST_SEED + number * CASES, shrink_seconds=10, workers=1
        )
        print(
            keys,
            f"{found.cases} cases:",
            f"seed {found.seed}, {found.failure}" if found.failure else "nothing found",
            flush=True,
        )
