"""A pipe gives the same answers whether its lines come one by one or all at once."""

import pytest

from rillet import load


@pytest.mark.parametrize(
    ("text", "options", "answered", "learned"),
    [
        ("1.5,2,\n1.5,3,p\n2.5,4,q\n1.5,3,\n", ["--no-header"], 4, 2),
        ('a,t,y\n1,u,p\n2,"v,p\n3,w,q\n4,w,q\n5,x",q\n6,u,p\n', [], 5, 5),
        ('a,t,y\n1,"u,\n\nv",p\n2,u,q\n', [], 2, 2),
        ("boot v1.2\nready\na,b,y\n1,2,p\n2,3,q\n", [], 2, 2),
        ("Pump 7, hall B\na,b,y\n1,2,p\n2,3,q\n", [], 2, 2),
        ("a,y\r1,p\r2,q\r", [], 2, 2),
        ("a;y\r\n1;p;\r\n2,5;q;\r\n", [], 2, 2),
        (
            "% a\n% b, c\n% d, e\n@relation r\n@attribute a real\n@attribute y {p}\n@data\n{0 1}\n",
            [],
            1,
            1,
        ),
    ],
)
def test_each_row_is_answered_before_the_next_is_read(piped, text, options, answered, learned):
    burst, _ = piped([text], "--model", "burst", *options)
    slow, printed = piped(text.splitlines(keepends=True), "--model", "slow", *options)
    assert (slow.status, slow.out) == (0, burst.out)
    assert printed[-1] == 1 + answered
    assert load("slow").rows_learned == learned
    assert load("slow").state_bytes() == load("burst").state_bytes()


def test_a_replay_without_the_header_may_begin_in_mid_line(piped):
    options = "--model", "m", "--target", "y", "--keep", "id"
    piped(["y,id,a\n", "p,k1,1.5\n"], *options)
    done, _ = piped(["2,1.5\n", "q,k3,2.5\n"], *options, "--no-header")
    assert done.out.splitlines() == ["id,prediction", "k3,p"]
    assert ("line 1 has" in done.err, list(load("m").classes)) == (True, ["p", "q"])


@pytest.mark.parametrize("cut", ["5,7\n", "5\n"])
def test_a_feed_without_names_may_be_joined_in_mid_line(piped, cut):
    piped(["1,2,p\n"], "--model", "m", "--no-header")
    done, _ = piped([cut, "1.5,2,p\n", "2.5,3,q\n"], "--model", "m")
    assert ("line 1 has" in done.err, load("m").rows_learned) == (True, 3)
