"""Laws of reading, over many seeded tables."""

import io
from pathlib import Path

import pandas as pd
from conversions import file_options
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from recbole_lcdr.data.logs import read_log_rows
from recbole_lcdr.data.reading.roles import Known
from recbole_lcdr.data.reading.streams import File
from recbole_lcdr.errors import DataError

seeded = settings(
    max_examples=150, derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)

# An id may hold anything but a line break, and keeps no spaces at its ends.
ids = st.one_of(
    st.integers(0, 99).map(str),
    st.integers(0, 99).map("u{}".format),
    st.sampled_from(["NA", "null", "007", "book", "用户", "2024-01-02", '12"']),
    st.text("ab1,;|\t \"':é", min_size=1, max_size=6).map(str.strip).filter(lambda text: text.strip(",;|\t:")),
)
words = st.sampled_from(["good", "bad,", "10", 'a 12"', '"wow"', "it;", "so\n", "end.\n\n"])
reviews = st.lists(words, max_size=6).map(" ".join)


@st.composite
def logs(draw):
    rows = draw(
        st.lists(st.tuples(ids, ids, st.integers(2, 10).map(lambda n: n / 2), reviews), min_size=1, max_size=12)
    )
    frame = pd.DataFrame(rows, columns=["user", "item", "rating", "review"])
    return frame[draw(st.permutations(["user", "item", "rating", *(["review"] if draw(st.booleans()) else [])]))]


@st.composite
def delimited(draw, log):
    """The log as text, the options that it needs, and its separator."""
    separator = draw(st.sampled_from([",", ";", "\t", "|", " ", "::"]))
    quote_all, has_header = draw(st.booleans()), draw(st.booleans())
    end = draw(st.sampled_from(["\n", "\r\n", "\r", "\n\n"]))

    def line(cells):
        texts = [str(cell) for cell in cells]
        needs_quotes = [quote_all or not text or bool({*text} & {*separator, '"', "\n"}) for text in texts]
        quoted = [
            '"' + text.replace('"', '""') + '"' if needs else text
            for text, needs in zip(texts, needs_quotes, strict=True)
        ]
        return separator.join(quoted) + end

    # A title with as many words as a row has cells could be a row, and is rightly refused.
    title = draw(st.sampled_from(["", f"Ratings of the year 2024{end}", f"Export, by shop and by day{end}{end}"]))
    text = (title + line(log.columns) if has_header else "") + "".join(map(line, log.itertuples(index=False)))
    return text, {} if has_header else {"columns": list(log.columns), "field_separator": separator}, separator


def read(content, name="log.csv", **options):
    Path(name).write_bytes(content)
    return read_log_rows(name, "interactions", file_options(**options), Known(), may_lack=()).frame


def assert_same(rows, log):
    assert rows.to_numpy().tolist() == log[["user", "item", "rating"]].to_numpy().tolist()


@seeded
@given(logs(), st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from([7, 2**20]))
def test_any_delimited_file_reads_back_the_same(monkeypatch, log, data, encoding, block_size):
    monkeypatch.setattr(File.blocks, "__defaults__", (block_size,))
    text, options, separator = data.draw(delimited(log))
    # Between spaces, the lines of a review can look like rows that a stray quote has swallowed, which is refused.
    assume(separator != " " or "\n" not in "".join(log.get("review", [])))
    assert_same(read(text.encode(encoding), **options), log)


@settings(seeded, max_examples=40)
@given(logs(), st.sampled_from(["parquet", "jsonl", "xlsx"]))
def test_any_other_format_reads_back_the_same(log, ending):
    buffer = io.BytesIO()
    if ending == "xlsx":
        log.to_excel(buffer, index=False)
    elif ending == "jsonl":
        log.to_json(buffer, orient="records", lines=True)
    else:
        log.to_parquet(buffer)
    assert_same(read(buffer.getvalue(), f"log.{ending}"), log)


@settings(seeded, max_examples=400)
@given(logs(), st.data(), st.sampled_from(["", '"', ",", ";", "\t", "\n", "\r", " ", "x", "\0"]), st.booleans())
def test_one_damaged_character_gives_every_row_or_a_refusal(log, data, character, replaces):
    text, options, _ = data.draw(delimited(log))
    position = data.draw(st.integers(0, len(text) - 1))
    damaged = text[:position] + character + text[position + (replaces or not character) :]
    try:
        rows = read(damaged.encode(), **options)
    except DataError:
        return
    assert len(rows) == len(log)
