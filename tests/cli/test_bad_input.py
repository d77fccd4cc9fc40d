import pytest

import rillet as library

GOOD_ROWS = "".join(f"{row},{row % 7},{'ab'[row % 2]}\n" for row in range(1500))


def assert_one_message(done, *words):
    assert (done.status, done.out) == (2, "")
    (message,) = done.err.splitlines()
    assert message.startswith("Error: ")
    for word in words:
        assert word in message


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, []),
        ("", ["empty"]),
        ("size,age,y\n", ["no rows"]),
        ("size,age,y\n1,2,\n3,4,\n", ["label"]),
        ("size,age,y\n" + GOOD_ROWS + "1,a\n", ["1502"]),
        ("size,age,y\n" + GOOD_ROWS + "1,old,a\n", ["age", "old", "--nominal"]),
        ("size,y\n" + "".join(f"{row},{row / 7:.4f}\n" for row in range(300)), ["continuous"]),
        ("size,y\n" + "".join(f"{row % 9},id{row}\n" for row in range(5000)), ["--target"]),
    ],
    ids=["missing", "empty", "header", "unlabelled", "ragged", "text", "continuous", "ids"],
)
def test_a_bad_file_is_named(rillet, tmp_path, content, words):
    if content is not None:
        (tmp_path / "given.csv").write_text(content)
    done = rillet("evaluate", "given.csv", "--learner", "ht", "--json", "--report", "out.html")

    assert_one_message(done, "given.csv", *words)
    assert not (tmp_path / "out.html").exists()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--learner oak", ["oak", "naive-bayes"]),
        ("--budget banana", ["banana", "32KiB"]),
        ("--budget 9TiB", ["9TiB", "limit"]),
        ("--set depth", ["depth", "KEY=VALUE"]),
        ("--set leaves=3", ["leaves", "max_work"]),
        ("--learner ht --set leaves=3", ["leaves", "grace_period"]),
        ("--set seed=3", ["--seed"]),
        ("--set ht.grace_period=3", ["'ht'", "--learner"]),
        ("--learner ht --set grace_period=soon", ["grace_period", "soon"]),
        ("--learner ht --set grace_period=nan", ["grace_period", "nan"]),
        ("--target cloud", ["cloud", "sky"]),
        ("--ignore cloud", ["cloud"]),
        ("--nominal cloud", ["cloud"]),
        ("--weight cloud", ["cloud"]),
        ("--schema absent.json", ["absent.json"]),
        ("--report absent/out.html", ["absent", "does not exist"]),
        ("--report .", ["is a folder"]),
        ("--report " + "long" * 100, ["cannot be written"]),
    ],
)
def test_a_bad_option_is_named(rillet, rain, options, words):
    assert_one_message(rillet("evaluate", rain, *options.split()), *words)


@pytest.mark.parametrize("options", ["--frobnicate", "--on-full melt", "--max-rows 0", "--seed x"])
def test_a_bad_flag_is_named_under_the_usage(rillet, rain, options):
    done = rillet("evaluate", rain, *options.split())

    assert (done.status, done.out, done.err.count("Error: ")) == (2, "", 1)
    assert options.split()[0] in done.err


@pytest.mark.parametrize("others", [[], ["--learner", "arf", "--budget", "20"]])
def test_when_nothing_fits_the_least_budget_is_named(rillet, rain, others):
    with pytest.raises(library.BudgetError) as caught:
        library.HoeffdingTree(budget=10, schema=library.open_stream(rain).schema)
    done = rillet("evaluate", rain, "--learner", "ht", "--budget", "10", *others)

    assert_one_message(done, str(caught.value.required_bytes))


def test_the_report_never_replaces_the_input(rillet, rain, tmp_path):
    before = rain.read_bytes()
    (tmp_path / "link.html").symlink_to(rain)

    for report in ("./rain.csv", "link.html"):
        assert_one_message(rillet("evaluate", rain, "--report", report), "overwrite the input")
    assert rain.read_bytes() == before


def test_a_message_cannot_steer_the_terminal(rillet):
    assert_one_message(rillet("evaluate", "[bold]\x1b[2J\n.csv"), r"[bold]\x1b[2J\n.csv")


@pytest.mark.parametrize("size", [("--budget", 4, "KiB"), ("--budget=4", "KiB")])
def test_a_size_may_be_two_words(rillet, rain, size):
    done = rillet("evaluate", *size, rain, "--max-rows", 10, "--json")
    assert done.json["runs"][0]["budget_bytes"] == 4096


def test_both_header_lines_count_the_same_features(rillet, tmp_path):
    (tmp_path / "a.csv").write_text("a,b,c,y\n1,2,3,ok\n2,3,4,bad\n")
    (tmp_path / "s.json").write_text('{"features": {"a": "numeric"}, "spare_features": 5}')
    assert rillet("evaluate", "a.csv", "--schema", "s.json").out.splitlines()[:2] == [
        "a.csv: 2 rows, 1 feature, 2 classes",
        "1 feature: 1 numeric; 2 spare features in use (b, c); label: y",
    ]
