import re

from flying import swarmrig_cli


def test_a_quick_run_sets_each_published_figure_beside_a_measured_one(tmp_path):
    done = swarmrig_cli("reproduce", "--quick", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    for title in ("Figure 4.1", "Figure 4.2", "Table 4.1", "Table 4.3", "Table 4.4", "4.5 to 4.7", "Compute", "decay"):
        assert title in done.stdout
    results = (tmp_path / "results.md").read_text()
    greedy, macs = (
        float(re.search(rf"\| {row} \| ([\d.]+)", results)[1]) for row in (r"Greedy \| 225.3", r"MACS \| 124.1")
    )
    assert 80 < macs < 160 < greedy
    assert (tmp_path / "report.html").read_text().count("data:image/png") == results.count("![") >= 7
