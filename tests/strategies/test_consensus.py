import pytest

from swarmrig.vehicle.survey.consensus import NO_BID, Bid, resolve

SENDER, RECEIVER, M, N = range(4)
NODES = {"k": SENDER, "i": RECEIVER, "m": M, "n": N}

# Who the sender (k) and the receiver (i) each think has won, whose news is the later for m and for n (> is the
# sender's), whether the sender's bid is the better, and what Choi, Brunet and How have the receiver do.
CASES = """
k i == + update | k i == - leave | k k == - update | k m >= - update | k m == + update | k m == - leave
k - == - update | i i >> + leave | i k == - reset | i m >= - reset | i m == + leave | i - >> + leave
m i >= + update | m i >= - leave | m i == + leave | m k >= - update | m k == + reset | m m >= - update
m m == + leave | m n >> - update | m n >= + update | m n >= - leave | m n <> + reset | m n => + leave
m - >= - update | m - == + leave | - i >> + leave | - k == - update | - m >= - update | - m == + leave
"""


@pytest.mark.parametrize("case", CASES.strip().replace("\n", " | ").split(" | "))
def test_the_conflict_table(case):
    said, held, later, better, action = case.split()
    theirs = Bid(4 if better == "+" else 6, NODES[said]) if said in NODES else NO_BID
    mine = Bid(5, NODES[held]) if held in NODES else NO_BID
    their_ticks = {node: 9 + "<=>".index(sign) for node, sign in zip((M, N), later, strict=True)}
    assert resolve(SENDER, RECEIVER, theirs, mine, their_ticks, {M: 10, N: 10}) == action
