"""CSV, JSON Lines and ARFF. Four bytes say how to read the text that follows them."""

import re
from contextlib import nullcontext
from functools import partial

from fuzz import oracle
from fuzz.choices import Choices

_REPEATS = 1_100

CSV = [
    "a,b,y\n1.5,u,p\n2,v,q\n,NA,p\n-3e2,u,\n4,?,1\n",
    'Title\n\n,a,b,y,\n,1,"u, ""v""",p,\n,2,"two\nlines",q,\n,,,,\n,3, "w",p,\n',
    "a;b;y\r\n1,5;25.03.2024;p\r\n1.234,5;26.03.2024 10:30;q\r\n1 234;;p\r\n",
    'a\tb\ty\n"1,234.5"\t3/25/2024 1:05 pm\tyes\n2\t01/02/2024\tno\n-\t25 Mar 2024\tno\n',
    "a|b|y\nyes|2024-03-25T06:00:00+01:00|1.0\nno|2024-03-26|01\ntrue|NaT|True\n",
    '1,u,p\n2,v,1\n3,Zürich,p\n12.5 kg,u,p\n5,u\n6,"u,p\n7,v,p\n',
    '# a b y\n 1.5   u  p\n--- --- ---\n2 "v w"\tq\n3,5 u p\n',
    "boot\na:1,b:u,y:p\na: 2 b: v w y: q\na=3;y=p\n",
    '"TOA5","s"\na,b,y\ng,,\nAvg,,\n1,u,p\n2,v,q\n',
    ",a,b,y\n0,ERR,,p\n1,2,u,pq\n,a,b,y\n2,3,[1 2],p",
]
JSON_LINES = [
    '{"a":1,"b":"u","y":"p"}\n{"a":2,"b":"v","y":"q"}\n{"a":null,"b":"NA","y":"p"}\n' * 2,
    '{"a":1.5,"b":true,"y":1}\n{"a":-0.0,"b":false,"y":2}\n{"a":1e400,"b":null,"y":1.0}\n',
    '{"y":"p","a":{"c":1,"d":{"e":"2024-03-25"}},"b":[1,2]}\n{"A":3,"y":"q","new":4},\n{}\n',
    'st":1}\n{"a":"1,5","b":"\\ud83d\\u00e9","y":true}\n{"a":NaN,"y":[1]}\n{"a":\n[1]\n',
    '{"a":1,"b":"u","y":9007199254740993}\n' * 2 + '{"a":2,"c":1,"y":1}\n{"d":2,"e":3,"y":1}\n',
]
_ARFF_TOP = "% note\n@relation r\n@attribute a numeric\n@attribute 'b' {u,'v w',NA}\n"
ARFF = [
    _ARFF_TOP + "@attribute y {p,q}\n@data\n1,u,p,\n?,'v w',q % note\n\n3,\"it\\'s\",p\n",
    _ARFF_TOP + "@attribute y string\n@DATA\n{0 1.5, 1 'v w', 2 p}\n{2 q}\n2,u,p\n{9 1}\n1,u,p,{2}",
    _ARFF_TOP + "@attribute d date \"yyyy-MM-dd'T'HH:mm Z\"\n@attribute e date\n"
    "@attribute y integer [0,9]\n@data\n1,u,'2024-03-25T06:00 +0100',2024-03-25,1\n2,u,?,?,2\n",
]


def _grown(text):
    """What lies between the first bytes 1 and 2 is repeated, since some faults need length."""
    return re.sub(b"(?s)\1(.{1,40}?)\2", lambda found: found[1] * _REPEATS, text, count=1)


def read_text(data, folder):
    choices = Choices(data[:4])
    way, options, content = choices.below(8), oracle.read_options(choices), _grown(data[4:])
    (path := folder / "rows").write_bytes(content)
    size = choices.one_of([0, 1, 7, 4096])
    pipe = partial(oracle.piped, content, 4096 if len(content) > len(data) else size)
    if way == 7:
        source, feeding = choices.one_of([("-", pipe), (path, nullcontext)])
        oracle.check_feed(source, options, folder, feeding)
        return
    stream = oracle.opened(path, options)
    whole = stream and oracle.read(stream)
    if way >= 4:
        with pipe():
            _check_pipe(oracle.opened("-", options), stream, whole)
    elif stream:
        with oracle.small_blocks(1 + way + content.count(b"\n") // 16):
            oracle.check_agreement(whole, oracle.read(stream))
            oracle.check_learning(stream, options, choices)


def _check_pipe(pipe, file, from_file):
    """A pipe settles its columns from less. Where it settles them alike, it has the same rows."""
    if pipe:
        with pipe:
            from_pipe = oracle.read(pipe)
        alike = file and (file.schema, file.describe()) == (pipe.schema, pipe.describe())
        if alike and not from_file.error and not from_pipe.error:
            assert from_file.rows == from_pipe.rows


def _seeds(texts, random):
    contents = [text.encode() for text in texts]
    contents += [texts[-1].encode("utf-16"), texts[-1].encode("cp1252")]
    contents.append(texts[0].encode() + b"\1" + texts[0].encode().splitlines(True)[-1] + b"\2")
    return [
        bytes([way, random.randrange(8) if way % 2 else 1, *random.randbytes(2)]) + content
        for content in contents
        for way in range(8)
    ]


csv_seeds, json_seeds, arff_seeds = (partial(_seeds, each) for each in (CSV, JSON_LINES, ARFF))
