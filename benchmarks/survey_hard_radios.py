"""Whether `hybrid` finishes on the worst radios. An argument, if given, is the first seed."""

from _surveys import figures, study

RANDOM_KILL = {"kind": "kill", "node": "random", "at": [5, 40]}
CASES = {
    200: {
        "LoRa, 1% duty cycle": {"radio.profile": "lora"},
        "reported, 100 m, a kill": {"complete_when": "reported", "radio.range_m": 100, "faults": [RANDOM_KILL]},
    },
    100: {f"loss {loss}": {"radio.loss": loss} for loss in (0, 0.5, 1)},
}

if __name__ == "__main__":
    for seeds, cases in CASES.items():
        for (case, _), rows in study(cases, ["hybrid"], seeds).items():
            print(f"{case:25}{figures(rows)}  (all should complete)", flush=True)
