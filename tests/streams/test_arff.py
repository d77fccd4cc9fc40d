import gzip

import pytest
from scipy.io import arff

from rillet.errors import StreamError
from rillet.schema import Feature
from rillet.streams import open_stream

HEADER = "@relation r\n@attribute a numeric\n@attribute y {u,v}\n@data\n"
AWKWARD = r"""% It's a comment
@RELATION 'two words'

@ATTRIBUTE 'wind speed' REAL % knots
@attribute region{ 'North, West', "it's", NA ,1}
@attribute note string
@attribute when date "dd/MM/yyyy HH:mm"
@attribute class {u,v}
@DATA
% A row follows
1.5, 'North, West', 'say \'50%\' "twice"', "02/01/1970 00:01", u,
?,"it's",?,?,v % The end of a row

3,NA,'{x}',?,?
4,NA,7%,?,u
"""


def test_quotes_comments_dates_and_missing_values(opened, tiny_blocks):
    stream = opened(AWKWARD)
    assert stream.schema.features[:2] == (
        Feature("wind speed"),
        Feature("region", "nominal", ("North, West", "it's", "NA", "1")),
    )
    assert [(*x.values(), y) for x, y in stream] == [
        (1.5, "North, West", "say '50%' \"twice\"", 86460, "u"),
        (None, "it's", None, None, "v"),
        (4, "NA", "7%", None, "u"),
    ]
    assert stream.unlabelled_rows == 1


def test_electricity_reads_as_in_scipy(data):
    with gzip.open(data("electricity.arff.gz"), "rt") as text:
        records, _ = arff.loadarff(text)
    expected = [
        [v.decode() if isinstance(v, bytes) else v for v in row] for row in records.tolist()
    ]
    assert [[*x.values(), y] for x, y in open_stream(data("electricity.arff.gz"))] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER, "header but no rows"),
        (HEADER.replace("@data\n", ""), "no @data"),
        (HEADER.replace("@data", "1,u"), "line 4: expected @attribute"),
        (HEADER.replace("numeric", "relational"), "line 2, attribute 'a'"),
        (HEADER + "1,u,{5}\n", "line 5: a weight in braces"),
        (HEADER + "% note\n1\n", "line 6 has 1 field"),
        (HEADER + '1,"u\n2,u\n3,u"\n', "line 5: a quote opens"),
        (HEADER + "1,u\n2,'u\n", "line 6: a quote opens"),
        (HEADER + '1,"u" "\n2,u\n', "line 5: a quote opens"),
        (HEADER.replace("{", '{"'), "line 3, attribute .*: a quote opens"),
        (HEADER + "one,u\n", "line 5, column 'a': 'one'"),
    ],
)
def test_bad_arff_names_the_line(opened, content, message):
    with pytest.raises(StreamError, match=message):
        list(opened(content))
