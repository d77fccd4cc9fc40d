"""Words, other keys and dates in exported firmware, and on the boards."""

import random

import pytest
from exported import build, need, run
from feeds import write_events

import rillet
from rillet import Braid, Schema
from rillet.deploy.boards import BOARDS

MAIN = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
static uint32_t buffer[M_BUDGET / 4];
static TYPE values[M_ROW_VALUES];
static char *line(char *text)
{
    char *end = fgets(text, 500, stdin);
    while (end && *end != '\\n') {
        end++;
    }
    return end ? (*end = 0, text) : NULL;
}
int main(void)
{
    rillet_model model;
    char text[500], key[500];
    if (m_self_test(buffer, sizeof buffer) || m_start(&model, buffer, sizeof buffer)) {
        return 1;
    }
    while (line(text)) {
        size_t length = m_add_text(values, M_FEATURES, M_FEATURE_NOTE, text);
        length = m_add_text(values, length, M_FEATURE_USER, line(text));
        SET_WHEN(atof(line(text)));
        line(key);
        length = m_add_key(values, length, key, (float)atof(line(text)));
        length = m_add_text_key(values, length, "tint", line(text));
        if (LEARN(&model, values, length, (uint16_t)atoi(line(text)), 1.0f, NULL)) {
            return 2;
        }
    }
    fwrite(buffer, 1, rillet_used_bytes(&model), stdout);
    return 0;
}
"""
WITH = {
    "date": "#define TYPE double\n#define LEARN rillet_learn_doubles\n"
    "#define SET_WHEN(x) m_set_date(values, M_FEATURE_WHEN, x)\n",
    "numeric": "#define TYPE float\n#define LEARN rillet_learn\n"
    "#define SET_WHEN(x) values[M_FEATURE_WHEN] = (float)x\n",
}


def rows(count, kind="date"):
    draw = random.Random(1)
    words = [
        "Öl",
        "läuft",
        "PUMP",
        "pump",
        "4711",
        "loud!",
        "水漏れ",
        "ok",
        "fine",
        "€5",
        "the",
        "of",
    ]
    for number in range(count):
        note = " ".join(draw.sample(words, draw.randrange(9)))
        user = f"u{draw.randrange(900)}" + " of the works behind the railway" * (number % 9 == 0)
        when = 1_700_000_001 * (kind == "date") + 5000 * number
        row = {"note": note, "user": user, "when": when}
        row |= {
            f"k{number % 30}": draw.choice([0, 1, -2.5]),
            "tint": draw.choice(["red", "Dark red"]),
        }
        yield row, int("läuft" in note)


@pytest.mark.parametrize("kind", WITH)
def test_firmware_makes_the_host_s_rows_from_text(tmp_path, kind):
    schema = Schema(
        {"note": "text", "user": "hashed", "when": kind}, classes=[0, 1], other_keys=True
    )
    model = Braid(budget=9000, schema=schema)
    rillet.export(model, folder := tmp_path / "out", name="m")
    lessons = list(rows(300, kind))
    model.learn_many(*map(list, zip(*lessons, strict=True)))
    fields = [(*[*row.values()][:3], [*row][3], *[*row.values()][3:], y) for row, y in lessons]
    typed = "".join(f"{each}\n" for line in fields for each in line)
    assert run(build(folder, WITH[kind] + MAIN), stdin=typed.encode()) == model.state_bytes()
    example = build(folder, (folder / "examples" / "example.c").read_text())
    assert b"learned a row" in run(example)


@pytest.mark.slow
@pytest.mark.parametrize("board", ["cortex-m4f", "rv32imc"])
def test_a_board_learns_words_and_many_categories_alike(rillet, board):
    need(*BOARDS[board].missing_tools())
    feed = [row | {"y": label} for row, label in rows(900)]
    write_events(
        "first.jsonl", [{key: each[key] for key in ("note", "user", "y")} for each in feed[:200]]
    )
    rillet("learn", "first.jsonl", "--model", "m", "--target", "y", "--budget", "16KiB")
    done = rillet("emulate", "m", write_events("f.jsonl", feed), "--board", board, "--json")
    assert (done.json["identical"], done.json["rows"]) == (True, 900)
