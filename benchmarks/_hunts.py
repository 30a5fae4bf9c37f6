"""Long hunts in the survey strategies, run by hand: `python benchmarks/_hunts.py grid|flight CASES [FIRST_SEED]`.

The cases are spread evenly over motions, airframes, batteries, endings and radios.
"""

import sys

import swarmrig
from swarmrig.study.hunt import save

SMALL = {"world.size": [20, 20], "world.areas": 12, "world.no_fly": 20, "fleet.vehicles": 3, "max_ticks": 600}
ROTOR, HOME, REPORTED = {"fleet.motion": "rotor"}, {"fleet.return_home": True}, {"complete_when": "reported"}
MIXED, BATTERY = {"fleet.motion": ["rotor", "fixed-wing", "rotor"]}, {"fleet.endurance_ticks": 400}
TEAM_Q, CBBA = {"strategy": "team-q"}, {"strategy": "cbba"}
ALOFT = HOME | {"world.size": [14, 14], "world.areas": 8, "world.no_fly": 12, "tick_s": 2.0}
ALOFT |= {"wind.speed_mps": 4, "wind.gust_mps": 2}
QUADCOPTER = ALOFT | {"fleet.airframe": "quadcopter", "fleet.battery_wh": 45}
AEROPLANE = ALOFT | {"fleet.airframe": "aeroplane", "fleet.battery_wh": 22, "world.cell_m": 100, "radio.range_m": 1200}
SPREADS = {
    "grid": [
        ROTOR | HOME,
        HOME | TEAM_Q | {"radio.range_m": 120},
        REPORTED | {"radio.range_m": 100},
        MIXED | HOME | REPORTED | {"radio.profile": "esp-now"},
        BATTERY | TEAM_Q | {"radio.profile": "sik"},
        ROTOR | HOME | BATTERY | {"radio.profile": "lora"},
        MIXED | {"objective": "distance", "radio.profile": "wifi"},
        ROTOR | {"fleet.vehicles": 10, "radio.range_m": 100},
        HOME | BATTERY | REPORTED | {"radio.topology": "star"},
        {},
    ],
    "flight": [QUADCOPTER, AEROPLANE, QUADCOPTER | TEAM_Q, AEROPLANE | TEAM_Q, QUADCOPTER | CBBA],
}


def main(name, cases, first_seed=1):
    each = int(cases) // len(SPREADS[name])
    for number, keys in enumerate(SPREADS[name]):
        found = swarmrig.hunt(overrides=SMALL | keys, cases=each, first_seed=int(first_seed) + number * each)
        if found.failure:
            save(found, None)
        print(keys, f"{found.cases} cases:", f"{found.failure}, in {found.file}" if found.failure else "nothing found")


if __name__ == "__main__":
    main(*sys.argv[1:])
