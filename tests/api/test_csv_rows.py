import pytest

from swarmrig.files.csv_rows import read_rows


@pytest.mark.parametrize(
    "text",
    ["loss\n0\n0.005\n0.01\n", "Loss (%)\n0\n0.5\n1\n", "loss\n0%\n0.5%\n1%\n", "Loss %\n0%\n0.5%\n1%\n"],
)
def test_a_share_reads_the_same_as_a_percentage_in_the_cell_or_the_heading(tmp_path, text):
    (tmp_path / "loss.csv").write_text(text)
    assert [row.number("loss") for row in read_rows(tmp_path / "loss.csv", {"loss": ()})] == [0, 0.005, 0.01]
