import subprocess
import sys

LIST_MODULES = (
    "import sys; before = set(sys.modules); import rillet; print(*set(sys.modules) - before)"
)


def test_importing_loads_only_numpy():
    names = subprocess.check_output([sys.executable, "-c", LIST_MODULES], text=True).split()
    packages = {name.partition(".")[0] for name in names} - sys.stdlib_module_names
    assert {name for name in packages if "cython" not in name} == {"numpy", "rillet"}


def test_every_public_name_loads_on_first_use():
    import rillet

    assert set(rillet.__all__) <= set(dir(rillet))
    assert all(getattr(rillet, name).__name__ == name for name in rillet.__all__)
    assert rillet.__getattr__("drift").ADWIN is rillet.ADWIN
    assert not hasattr(rillet, "Nothing")


def test_reading_a_csv_file_does_not_load_pandas(rain):
    program = "import sys, rillet; list(rillet.open_stream(sys.argv[1])); print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", program, rain], text=True).split()
    assert "pyarrow" in names
    assert "pandas" not in names


def test_a_command_loads_neither_the_others_nor_pandas(tmp_path):
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"a":1.5,"y":1}\n{"a":null,"y":2}\n' * 40_000)
    command = [sys.executable, "-X", "importtime", "-m", "rillet", "learn", rows, "--target", "y"]
    command += ["--learner", "ht", "--model", tmp_path / "model"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "rillet.serving.place" in told
    assert [name for name in ("pandas", "rillet.study", "recommendation") if name in told] == []
