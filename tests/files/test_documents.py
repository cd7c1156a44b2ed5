import pytest

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import MAX_DEPTH, read_documents

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(9))


@pytest.fixture
def read(tmp_path):
    def run(content, **options):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_documents(tmp_path / "file", **options)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("text", ['{\r\n\t"name": "café"}', "---\r\nname: café\r\n---\r\n"])
def test_encodings(read, text, encoding):
    assert read(text.encode(encoding)) == [{"name": "café"}]


def test_numbers_can_stay_as_written(read):
    assert read("[0123, 2024.10, 2025-03-01]", numbers_as_text=True) == [["0123", "2024.10", "2025-03-01"]]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("a: 1\na: 2", "file:2 .* a key is repeated"),
        ("a: !!python/name:os.getcwd", "not valid YAML"),
        ("a: 1\nb\nc: 2", "could not find expected ':'"),
        ("a: 2025-13-01", "a value that cannot be read"),
        (r'{"a": "\ud800"}', "invalid Unicode"),
        (r'a: "\ud800"', "not valid YAML|not text"),
        ("a: &a [*a]", "expand too far"),
        pytest.param(LAUGHS, "expand too far", id="aliases"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep JSON"),
        pytest.param("a: " + "[" * 100_000, "nest", id="deep YAML"),
    ],
)
def test_what_is_refused(read, text, reason):
    with pytest.raises(LineageError, match=reason):
        read(text)


@pytest.mark.parametrize("comment", ["", "# YAML\n"], ids=["JSON", "YAML"])
def test_both_formats_have_one_limit_of_depth(read, comment):
    assert read(comment + "[" * MAX_DEPTH + "]" * MAX_DEPTH)
    with pytest.raises(LineageError, match="nested too deeply"):
        read(comment + '{"a": ' + "[" * MAX_DEPTH + "]" * MAX_DEPTH + "}")
