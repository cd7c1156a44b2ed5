import io

import pytest

from airflow_lineage_provider.files.text import open_text

UNICODE = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def read(data, encoding=None):
    warnings = []
    return open_text(io.BytesIO(data), warnings.append, encoding).read(), warnings


@pytest.mark.parametrize("encoding", UNICODE)
@pytest.mark.parametrize("text", ["a", "ab\ncé\n", "заказы\nĊ😀"])
def test_a_byte_order_mark_decides_and_is_dropped(encoding, text):
    data = f"\ufeff{text}".encode(encoding)
    assert read(data) == read(data, encoding) == (text, [])


@pytest.mark.parametrize("padding", range(3))
def test_a_line_of_any_length_stays_utf_8(padding):
    text = "x" * padding + "語" * 400_000
    assert read(text.encode()) == (text, [])


def test_the_first_line_outside_ascii_decides():
    text, (warning,) = read(b"plain\n" * 200_000 + "€é\n".encode("cp1252"))
    assert (text[-3:], "read as cp1252" in warning) == ("€é\n", True)
    with pytest.raises(UnicodeError):
        read("é\n".encode() + b"\xff")
