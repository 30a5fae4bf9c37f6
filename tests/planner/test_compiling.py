from importlib import import_module

from numba import njit

from swarmrig.navigation.jit import announce_compiling, compiling_beside


def test_only_a_block_that_compiles_is_announced_and_gets_a_second_process(tmp_path, monkeypatch, capsys):
    (tmp_path / "other_kernels.py").write_text("def warm_up():\n    open(__file__ + '.log', 'a').write('called ')\n")
    monkeypatch.syspath_prepend(tmp_path)
    kernel = njit(lambda number: number + 1)
    for _ in range(2):
        with announce_compiling(tmp_path.name), compiling_beside(import_module("other_kernels").warm_up):
            assert (kernel(1), kernel(1.5)) == (2, 2.5)
    assert (tmp_path / "other_kernels.py.log").read_text() == "called "
    assert capsys.readouterr().err.count(f"Compiling {tmp_path.name}") == 1
