"""`make bench` writes each benchmark's section of the figures page."""

import runpy

import pytest
from flying import ROOT


@pytest.fixture
def bench(tmp_path):
    main = runpy.run_path(str(ROOT / "benchmarks" / "_figures.py"))["main"]
    main.__globals__.update(SCRIPTS=tmp_path, PAGE=tmp_path / "figures.md")

    def run(*only, **scripts):
        for name, code in scripts.items():
            (tmp_path / f"{name}.py").write_text(f'"""The title of {name}.\n\nIts method."""\n{code}\n')
        return main(list(only)), (tmp_path / "figures.md").read_text()

    return run


def test_only_the_named_section_is_written_again(bench):
    error, first = bench(one="print('Old one.')", two="print('Old two.')")
    assert error is None
    assert "## one\n\n**The title of one.**\n\nIts method.\n\nOld one.\n\n" in first
    _, second = bench("two", one="print('New one.')", two="print('New two.')")
    assert second.split("## two")[0] == first.split("## two")[0]
    assert "New two." in second


def test_a_script_that_fails_keeps_its_section_and_the_rest_still_run(bench):
    bench(one="print('Old one.')", two="print('Old two.')")
    error, page = bench(one="print('Half.'); raise SystemExit(3)", two="print('New two.')")
    assert error == "These failed, and keep their old sections: one."
    assert ("Old one." in page, "Half." in page, "New two." in page) == (True, False, True)
    assert "There is no benchmark three" in bench("three")[0]
