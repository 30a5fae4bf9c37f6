import psutil
import pytest
from flying import Log, audit, swarmrig_cli
from swarming import MISFITS, AtTicks, chatter, family, fly, installed, on_both_brokers, until

from swarmrig import Agent, BadInput
from swarmrig.broker.servers import EMBEDDED, choose_broker

EVERY_CHANGE = [
    "kill:uav1@2-6",  # back while the broker is down
    "freeze:uav2@3-7",  # thawed while it is down
    "freeze:uav3@4-11",  # asleep through all of it
    "broker@5-9",
    "kill:ground@6-9",  # back together with it
    "restart:uav2@10",
    "freeze:uav1@12-16",
    "kill:uav1@13-14",  # killed while frozen, and born frozen
    "broker@17-18",
]


class Believing(Log):
    wants_beliefs = True


@on_both_brokers
def test_every_change_really_happens_and_gives_the_digest_of_inproc(broker):
    scenario, tables = chatter(ticks=20, ground={"agent": f"{MISFITS}:Chatter"}), {}

    def look(record):
        tables[record.tick] = table = family()
        if record.tick == 4:
            until(lambda: table["swarmrig node uav2"].status() == psutil.STATUS_STOPPED)

    ours, theirs = Believing(), Believing()
    summary = fly(scenario, faults=EVERY_CHANGE, broker=installed(broker), watchers=[AtTicks(look), ours])
    expected = fly(scenario, "inproc", faults=EVERY_CHANGE, watchers=[theirs])

    assert (summary.outcome, summary.broker) == ("complete", broker)
    same = expected.keys() - {"loop_seconds", "metrics"}
    assert {key: summary[key] for key in same} == {key: expected[key] for key in same}
    assert summary.frames_dropped["broker"] > 0
    assert summary.metrics["heard"] == expected.metrics["heard"] > 0
    assert [summary.metrics[f"heavy_uav{number}"] for number in (1, 2, 3)] == [0, 0, 0]
    for got, wanted in zip(ours.records[1:], theirs.records[1:], strict=True):
        assert {n: (b["note"], b["peers"]) for n, b in got.beliefs.items()} == {
            n: (b["note"], b["peers"]) for n, b in wanted.beliefs.items()
        }
    for title, alive, dead, back in ("swarmrig node uav1", 1, 2, 6), ("swarmrig broker", 4, 5, 9):
        assert title not in tables[dead]
        assert tables[alive][title] != tables[back][title]
    assert tables[9]["swarmrig node uav2"] != tables[10]["swarmrig node uav2"]
    assert tables[1]["swarmrig node uav3"] == tables[20]["swarmrig node uav3"]
    assert not any(process.is_running() for table in tables.values() for process in table.values())


def test_the_default_swarm_gives_one_digest_under_any_hash_seed_and_passes_the_audit(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "77")
    summary = fly("standard", faults=["kill:uav2@5"], out=tmp_path)
    assert (summary.outcome, summary.digest) == ("complete", fly("standard", "inproc", faults=["kill:uav2@5"]).digest)
    audit(shared, swarmrig_cli("export", tmp_path, "--format", "jsonl").stdout)


def test_two_swarms_fly_at_once_and_listen_on_loopback_alone():
    scenario, inner, listening = chatter(vehicles=2), [], set()

    def fly_another(record):
        if record.tick == 3:
            inner.append(fly(scenario, broker="embedded", watchers=[AtTicks(look)]))

    def look(record):
        for process in psutil.Process().children(recursive=True) if record.tick == 1 else ():
            listening.update(each.laddr for each in process.net_connections() if each.status == "LISTEN")

    outer = fly(scenario, watchers=[AtTicks(fly_another)])
    assert outer.digest == inner[0].digest == fly(scenario, "inproc").digest
    assert [address.ip for address in listening] == ["127.0.0.1"] * 2


def test_without_mosquitto_on_path_the_broker_is_embedded(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert choose_broker("auto") == EMBEDDED
    with pytest.raises(BadInput, match="no Mosquitto 2 or later is on PATH"):
        choose_broker("mosquitto")


@pytest.mark.parametrize(
    ("keys", "options", "message"),
    [
        ({}, {"broker": "mosquito"}, "accepted: auto, embedded, mosquitto"),
        ({}, {"broker": "http://me:secret@localhost"}, "--broker is localhost;"),
        ({}, {"broker": "mqtt://localhost:99999"}, "accepted"),
        ({}, {"broker": "mqtt://localhost", "faults": ["broker@2-3"]}, "needs one of the run's own"),
        ({"external": ["uav1"]}, {"broker": "mqtt://localhost"}, "not a URL"),
        ({"external": ["uav1"]}, {"listen": "0.0.0.0"}, "the address at which boards reach this host"),
        ({"external": ["uav1"]}, {"listen": "localhost:http"}, "HOST:PORT"),
        ({"external": ["uav1"]}, {"wait_s": float("nan")}, "--wait"),
        ({}, {"listen": "localhost"}, "fleet.external"),
        ({"vehicles": 1001, "world": {"size": [60, 60], "areas": []}}, {}, "up to 1,000 vehicles"),
        ({}, {"vehicle": type("Local", (Agent,), {"__module__": "__main__"})}, "cannot import Local"),
    ],
)
def test_options_that_do_not_fit_are_refused_before_anything_starts(keys, options, message):
    with pytest.raises(BadInput, match=message):
        fly(chatter(**keys), **options)
