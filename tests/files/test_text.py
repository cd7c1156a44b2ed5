import io

import pytest

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.json_items import parse_bytes
from airflow_lineage_provider.files.text import decoded, open_text

UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ["a", "ab\ncé\n", "заказы\nĊ😀"])
def test_a_byte_order_mark_decides_and_is_dropped(encoding, text):
    data = f"\ufeff{text}".encode(encoding)
    assert decoded(data, "f") == open_text(io.BytesIO(data), encoding).read() == text


@pytest.mark.parametrize("padding", range(3))
def test_a_line_of_any_length_stays_utf_8(padding):
    text = "x" * padding + "語" * 400_000
    assert decoded(text.encode(), "f") == text


@pytest.mark.parametrize(
    ("text", "encoding"), [("€é", "cp1252"), ("заказы", "cp1251"), ("注文", "shift_jis")]
)
def test_no_code_page_is_guessed(text, encoding):
    with pytest.raises(LineageError, match=r"f\.sql: line 200001 is not UTF-8\. Save the file as UTF-8"):
        decoded(b"plain\r\n" * 200_000 + text.encode(encoding), "f.sql")


def test_a_message_with_one_bad_byte_is_refused_and_not_garbled():
    item = parse_bytes('{"name": "заказы", "x": "?"}'.encode().replace(b"?", b"\xff"))
    assert (item.value, "UTF-8" in item.error) == (None, True)


@pytest.mark.parametrize(
    ("command", "text"),
    [
        (["sql"], "SELECT 1;\nINSERT INTO заказы SELECT 1"),
        (["catalog", "import", "--catalog=c.db"], "connections:\n- {name: заказы, type: postgres}"),
    ],
)
def test_a_command_refuses_a_cyrillic_code_page(cli, tmp_path, monkeypatch, command, text):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").write_bytes(text.encode("cp1251"))
    done = cli(*command, "file")
    assert (done.code, "line 2 is not UTF-8" in done.err) == (2, True)
