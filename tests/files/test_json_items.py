import json
import os
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files import json_items
from airflow_lineage_provider.files.json_items import parse_bytes, read_items

A, B, C = {"a": ['}"', {"b": "Zoë\u2028"}]}, {"b": 2}, {"c": [3]}
BAD = "bad"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("items") / "items.json"

    def read(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_items(path))

    return read


def outline(items):
    return [(item.line, BAD if item.error else item.value) for item in items]


def lines(*parts):
    return "\n".join(part if isinstance(part, str) else json.dumps(part) for part in parts)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", []),
        (" [ ]\n", []),
        (lines("", json.dumps(A, indent=2)), [(2, A)]),
        (lines(A, "", B, ""), [(1, A), (3, B)]),
        (json.dumps([A, B]), [(1, A), (1, B)]),
        (json.dumps([B, C], indent=2), [(2, B), (5, C)]),
        (lines(json.dumps(B, indent=1), json.dumps(C, indent=1)), [(1, B), (4, C)]),
        ('[{\n "b": 2 },\n{\n "c": [3]\n}]', [(1, B), (3, C)]),
        ('{\n"a": {\n"b": 2\n}\n}', [(1, {"a": B})]),
        (lines([A], [B]), [(1, A), (2, B)]),
        (lines(A, "\ufeff" + json.dumps(B)), [(1, A), (2, B)]),
        ('[null, "a,]", 1, [2], {"b": 2}]', [(1, None), (1, "a,]"), (1, 1), (1, [2]), (1, B)]),
    ],
)
def test_layouts(read, text, expected):
    assert outline(read(text)) == expected


@pytest.mark.parametrize(
    "bad",
    ["not json", '{"a": [', '{"a": "cut', '{"a": }', "}", "]", "[INFO] started", '{"a":' * 5000, "[" * 5000],
    ids=lambda bad: bad[:14],
)
@pytest.mark.parametrize("place", range(3))
def test_a_bad_line_loses_no_other(read, bad, place):
    parts, values = [A, B], [A, B]
    parts.insert(place, bad)
    values.insert(place, BAD)
    items = read(lines(*parts))
    assert outline(items) == list(enumerate(values, 1))
    assert items[place].text == bad


def test_a_broken_indented_object_is_one_error_that_names_its_line(read):
    (item,) = read('\n{\n  "a": [\n    {"b": secret}\n  ]\n}\n')
    assert (item.line, item.error) == (2, "This is not valid JSON: invalid character on line 4.")


@pytest.mark.parametrize("broken", ['{"x": oops}', '{"x": "cut', '{\n    "x": [\n  }', "oops"])
def test_a_broken_element_loses_no_other(read, broken):
    items = read(f'[\n  {{"b": 2}},\n  {broken},\n  {{"c": [3]}}\n]')
    assert [value for _, value in outline(items)] == [B, BAD, C]


def test_a_broken_element_of_an_array_on_one_line(read):
    assert outline(read('[{"b": 2}, {"x": oops}, {"c": [3]}]')) == [(1, B), (1, BAD), (1, C)]


@pytest.mark.parametrize("text", ['[{"b": 2},', '[{"b": 2}, {"c"'])
def test_an_array_that_was_cut_short(read, text):
    assert outline(read(text)) == [(1, B), (1, BAD)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings(read, encoding, newline):
    assert outline(read(f'{{"a": "Zoë"}}{newline}{{"b": 2}}'.encode(encoding))) == [(1, {"a": "Zoë"}), (2, B)]
    assert parse_bytes('"Zoë"'.encode(encoding)).value == "Zoë"


def test_no_code_page_is_guessed(read):
    assert outline(read(b'{"a": "\xff"}\n{"b": 2}')) == [(1, BAD), (2, B)]


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
@pytest.mark.parametrize("form", ["{}\n{}\n{}", "[{},\n{},\n{}]"])
def test_a_damaged_byte_spoils_only_its_own_item(read, mark, form):
    text = form.format('{"a": "Zoë"}', '{"a": "X"}', '{"b": 2}')
    first, bad, last = read(mark + text.encode().replace(b"X", b"\xff"))
    assert (bad.line, bad.text, "not text" in bad.error) == (2, '{"a": "?"}', True)
    assert outline([first, last]) == [(1, {"a": "Zoë"}), (3, B)]


def test_bytes_that_are_not_text_are_named_as_the_cause(read):
    with pytest.raises(LineageError, match="holds bytes that are not text"):
        read(json.dumps(B).encode("utf-16") + b"x")
    assert "not text" in parse_bytes(json.dumps(B).encode("utf-16") + b"x").error


def test_depth_is_limited(read):
    allowed, refused = read(lines(*('{"a":' * depth + "1" + "}" * depth for depth in (100, 101))))
    assert allowed.error is None
    assert "100 levels" in refused.error


@pytest.mark.parametrize("layout", [lambda items: lines(*items), json.dumps])
def test_a_file_longer_than_the_window(read, monkeypatch, layout):
    monkeypatch.setattr(json_items, "MAX_SIZE", 64)
    values = [{"n": "x" * (number % 50)} for number in range(200)]
    assert [item.value for item in read(layout(values))] == values


def test_an_item_longer_than_the_window(read, monkeypatch):
    monkeypatch.setattr(json_items, "MAX_SIZE", 64)
    for length in range(64, 300):
        items = read(lines(B, {"x": "x" * length}, C))
        assert outline(items) == [(1, B), (2, BAD), (3, C)]
        assert "longer than 64" in items[1].error


def test_a_pipe():
    reading, writing = os.pipe()
    with os.fdopen(reading):
        with os.fdopen(writing, "w") as stream:
            stream.write(lines(A, B))
        assert outline(read_items(f"/dev/fd/{reading}")) == [(1, A), (2, B)]


def test_a_missing_file(tmp_path):
    with pytest.raises(LineageError, match=r"absent\.json cannot be read"):
        list(read_items(tmp_path / "absent.json"))


@given(st.binary() | st.text('{}[]",:\\\n 1ae').map(str.encode))
def test_any_bytes_give_values_or_errors_in_order(read, data):
    items = []
    with suppress(LineageError):
        items = read(data)
    assert [item.line for item in items] == sorted(item.line for item in items)
    assert all(item.error or item.value == json.loads(item.text) for item in items)


@pytest.mark.parametrize("layout", ["{0} ", '[\n  {{\n    "broken" 1\n  }},\n  {0}\n]\n'])
def test_the_decoders_see_each_character_only_a_few_times(tmp_path, monkeypatch, layout):
    seen = []
    for name in ("parse_item", "_decode_from"):
        decode = getattr(json_items, name)
        monkeypatch.setattr(
            json_items, name, lambda *given, f=decode: seen.append(len(given[0])) or f(*given)
        )
    text = layout.format(json.dumps({"a": "x" * 5000})) * 200 + "\n"
    (tmp_path / "items").write_text(text)
    assert sum(not item.error for item in read_items(tmp_path / "items")) == 200
    assert sum(seen) < 10 * len(text)


@pytest.mark.parametrize("last", ["true", "123456", '"\\u00e9\\ud83d\\ude00"', '"' + "x" * 100 + '"'])
def test_an_item_is_whole_wherever_a_slice_cuts_it(tmp_path, last):
    items = [["x" * size, json.loads(last)] for size in range(8150, 8195)]
    (tmp_path / "items").write_text(json.dumps([{"a": item} for item in items]))
    assert [item.value["a"] for item in read_items(tmp_path / "items")] == items
