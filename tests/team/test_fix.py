import pytest

from airflow_lineage_provider.api.commands import fix as command

V2 = "from openlineage.client.event_v2 import Dataset\n"
V1 = "from openlineage.client.run import Dataset\n"
MODULE = "from openlineage.client import event_v2\n"


@pytest.fixture
def fixed(tmp_path):
    def run(source):
        file = tmp_path / "dag.py"
        file.write_bytes(source if isinstance(source, bytes) else source.encode())
        (first,), (second,) = command.run([tmp_path]), command.run([file])
        assert (second.fixed, second.after) == ([], first.after)
        compile(file.read_bytes(), "dag.py", "exec")
        return first

    return run


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"{V2}a = Dataset(\n  's3a://lake' ,  # why\n  name='/k', facets=FACETS,\n)\n",
            f"{V2}a = Dataset(\n  's3://lake' ,  # why\n  name='k', facets=FACETS,\n)\n",
        ),
        (
            'import openlineage.client.event_v2 as ol\na = ol.Dataset("s3a://lake", "d/{{ ds }}")\n',
            'import openlineage.client.event_v2 as ol\na = ol.Dataset("s3://lake", "d/{{ ds }}")\n',
        ),
        (
            f'{V1}a = Dataset("s3://lake", "k", FACETS)\n',
            f'{MODULE}a = event_v2.Dataset("s3://lake", "k", facets=FACETS)\n',
        ),
        (
            f'{V1}a = Dataset("s3://lake", "k")\nb = Dataset(NS, "k")\n',
            f'{V1}{MODULE}\na = event_v2.Dataset("s3://lake", "k")\nb = Dataset(NS, "k")\n',
        ),
        (
            'datasets = []\nT(inlets=["extract"], outlets=["s3://lake/k"])\n',
            "from airflow_lineage_provider import datasets as lineage_datasets\n\ndatasets = []\n"
            'T(inlets=["extract"], outlets=[lineage_datasets.s3(bucket="lake", key="k")])\n',
        ),
        (
            't.outlets = ["s3://lake/k"]\n',
            "from airflow_lineage_provider import datasets\n\n"
            't.outlets = [datasets.s3(bucket="lake", key="k")]\n',
        ),
    ],
    ids=[
        "layout and facets",
        "an alias and Jinja",
        "the old class",
        "the old class stays",
        "a name is taken",
        "an assignment",
    ],
)
def test_rewrites(fixed, before, after):
    assert fixed(before).after.decode().replace("\n\n", "\n") == after.replace("\n\n", "\n")


@pytest.mark.parametrize(
    ("source", "left"),
    [
        (f'{V2}a = Dataset("postgres://None:5432", "a.b.c")\n', ["placeholder"]),
        (f'{V2}a = Dataset(f"s3a://{{bucket}}", "k")\n', ["not-a-literal"]),
        ('from airflow import Dataset\na = Dataset("s3a://lake", "k")\n', []),
        ('URIS = ["s3://lake/k", "extract"]\nT(inlets=URIS)\n', ["dropped-by-airflow"]),
        ('URI = "s3://lake/k"\nT(inlets=[URI, OTHER])\n', ["dropped-by-airflow"]),
        ('T(outlets=[f"s3://{bucket}/k"])\n', ["not-a-literal"]),
        ("Dataset(\n", ["dag-import-failed"]),
    ],
)
def test_what_is_left_is_listed_and_not_touched(tmp_path, source, left):
    (tmp_path / "dag.py").write_text(source)
    (only,) = command.run([tmp_path])
    assert ([finding.code for finding in only.left], (tmp_path / "dag.py").read_text()) == (left, source)


@pytest.mark.parametrize("head", [b"\xef\xbb\xbf# \xc3\xa9\r\n", b"# coding: latin-1\r\n# \xe9\r\n"])
def test_the_encoding_and_the_line_ends_stay(fixed, head):
    source = head + f'{V2}a = Dataset("s3a://lake", "k")'.replace("\n", "\r\n").encode()
    assert fixed(source).after == source.replace(b"s3a", b"s3")


def test_diff_only_shows_and_hides_a_password(cli, tmp_path):
    source = f'{V2}a = Dataset("postgres://etl:hunter2@db:5432", "a.b.c")\n'
    (tmp_path / "dag.py").write_text(source)
    result = cli("fix", tmp_path, "--diff")
    assert (result.code, (tmp_path / "dag.py").read_text()) == (1, source)
    assert '+a = Dataset("postgres://db:5432", "a.b.c")' in result.out
    assert "hunter2" not in result.out + cli("fix", tmp_path, "--format=json").out
    assert "hunter2" not in (tmp_path / "dag.py").read_text()


def test_a_link_and_the_files_mode_stay(tmp_path):
    real, link = tmp_path / "real.txt", tmp_path / "dag.py"
    real.write_text(f'{V2}a = Dataset("s3a://lake", "k")\n')
    real.chmod(0o750)
    link.symlink_to(real)
    command.run([tmp_path])
    assert (link.is_symlink(), real.stat().st_mode & 0o777, "s3://" in real.read_text()) == (
        True,
        0o750,
        True,
    )
