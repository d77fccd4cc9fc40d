"""Earlier checkpoints, and the way back to one."""

from pathlib import Path

from feeds import HEADER, events, readings, write, write_events

from rillet import load

LEARN = ("learn", "f.csv", "--model", "m", "--budget", "8KiB", "--checkpoint-every", 500)
GOOD = readings(2000)
BAD = [line.rpartition(",")[0] + ",fault" for line in readings(700, seed=1)]


def taught(rillet, lines):
    write("plain.csv", HEADER, *lines)
    Path("plain").unlink(missing_ok=True)
    rillet("learn", "plain.csv", "--model", "plain", *LEARN[4:6])
    return load("plain").state_bytes()


def test_a_burst_of_bad_labels_is_undone_and_not_learned_again(rillet):
    write("f.csv", HEADER, *GOOD, *BAD)
    rillet(*LEARN, "--keep-checkpoints", 3)
    listed = rillet("rollback", "m", "--list").out.splitlines()[1:]
    assert [int(line.split()[0]) for line in listed] == [1500, 2000, 2500, 2700]
    assert len([*Path("m.checkpoints").iterdir()]) == 3

    for _ in range(2):
        assert rillet("rollback", "m").status == 0
    assert load("m").state_bytes() == taught(rillet, GOOD)
    write("f.csv", HEADER, *GOOD, *BAD, *(later := readings(100, seed=2)))
    rillet(*LEARN)
    assert load("m").state_bytes() == taught(rillet, GOOD + later)


def test_a_rollback_can_be_undone_and_corrected_rows_replayed(rillet):
    write("f.csv", HEADER, *GOOD, *BAD)
    rillet(*LEARN, "--keep-checkpoints", 3)
    spoiled = load("m").state_bytes()
    assert "--to 2700" in rillet("rollback", "m", "--to", 2400).err
    assert load("m").rows_learned == 2000
    rillet("rollback", "m", "--to", 2700)
    assert load("m").state_bytes() == spoiled

    rillet("rollback", "m", "--to", 2000, "--replay")
    write("f.csv", HEADER, *GOOD, *(corrected := readings(700, seed=1)))
    assert rillet(*LEARN).status == 0
    assert load("m").state_bytes() == taught(rillet, GOOD + corrected)


def test_rows_that_wait_outlast_a_rollback(rillet):
    feed, command = events(1000), ("learn", "f.jsonl", *LEARN[2:], "--target", "y", "--id", "id")
    write_events("f.jsonl", feed[:1700])
    rillet(*command, "--keep-checkpoints", 1)
    rillet("rollback", "m")
    before = load("m").rows_learned
    write_events("f.jsonl", feed)
    rillet(*command)
    assert load("m").rows_learned - before == sum("y" in each for each in feed[1700:])


def test_without_a_checkpoint_nothing_changes(rillet):
    write("f.csv", HEADER, *GOOD)
    rillet(*LEARN)
    before = Path("m").read_bytes()
    done = rillet("rollback", "m")
    assert (done.status, Path("m").read_bytes()) == (2, before)
    assert "--keep-checkpoints" in done.err


def test_files_that_the_model_did_not_list_are_left_alone(rillet):
    Path("m.checkpoints").mkdir()
    (other := Path("m.checkpoints/5-00000000.rillet")).write_text("mine")
    write("f.csv", HEADER, *GOOD)
    rillet(*LEARN, "--keep-checkpoints", 1)
    assert rillet("rollback", "m", "--to", 5).status == 2
    assert other.read_text() == "mine"


def test_too_many_kept_checkpoints_are_refused_with_the_limit(rillet):
    done = rillet(*LEARN, "--keep-checkpoints", 1001)
    assert (done.status, "1000" in done.err) == (2, True)
