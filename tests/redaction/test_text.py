import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_lineage_provider.redaction import redact


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        ("postgres://etl:hunter2@db:5432/shop", "postgres://db:5432/shop"),
        ("postgres://etl@db", "postgres://db"),
        ("postgres://etl:h@u/n#t?er2@db/shop", "postgres://db/shop"),
        ("postgres://etl:12/34@db/shop", "postgres://db/shop"),
        ("postgres://etl:hun ter2@db", "postgres://db"),
        ("s3://AKIA:se/cret@lake/raw", "s3://lake/raw"),
        ("etl:hunter2@db.example.com:5432", "db.example.com:5432"),
        ("jdbc:oracle:thin:scott/tiger@db:1521:ORCL", "jdbc:oracle:thin:@db:1521:ORCL"),
        (
            "jdbc:postgresql://db/shop?user=etl&password=hunter2&ssl=true",
            "jdbc:postgresql://db/shop?ssl=true",
        ),
        ("jdbc:sqlserver://db;user=etl;password={a;b};encrypt=true", "jdbc:sqlserver://db;encrypt=true"),
        ("jdbc:teradata://db/DATABASE=shop,USER=etl,PASSWORD=hunter2", "jdbc:teradata://db/DATABASE=shop"),
        (
            "https://acme.blob.core.windows.net/a?sv=1&sig=hunter2",
            "https://acme.blob.core.windows.net/a?sv=1",
        ),
        ("AccountName=acme;AccountKey=aHVudGVyMg==", "AccountName=acme"),
        ('{"host": "db", "password": "hun\\"ter2"}', '{"host": "db", }'),
        ("authorization: bearer abc.def.ghi", "authorization: bearer ***"),
        ("https://maps.example.com/a?key=AIzaSyExample", "https://maps.example.com/a"),
        ("host=db password=ab/cd", "host=db "),
        ("jdbc:teradata://db/PASSWORD=ab/cd", "jdbc:teradata://db/"),
        ("etl2:45abc@db.example.com", "db.example.com"),
        ("sent Bearer abc.def.ghi to it", "sent  to it"),
    ],
)
def test_a_credential_is_removed(text, clean):
    assert redact(text) == clean


@pytest.mark.parametrize(
    "text",
    [
        "abfss://raw@acme.dfs.core.windows.net/orders",
        "s3://lake/users/a@example.com/orders",
        "hdfs://namenode:8020/users/a@example.com",
        "prices/token=ETH/key=1",
        "logs/password=reset/x",
        "s3://lake/logs/password=reset/x",
        "password=reset/x",
        "shop.public.password_resets",
        "postgres://db/shop?user=etl",
        "topic:acme:api-keys",
        "mailto:a@example.com",
        "call 10:30@site.wav",
        "acme:sales.orders@1700000000000",
        "the bearer bonds_2024.csv",
    ],
)
def test_other_text_is_unchanged(text):
    assert redact(text) == text


@given(st.text("abc123!$%&()*+,-./:;=?@[]^_#", max_size=8), st.text("abc123!$%*+-/:@#?", max_size=8))
def test_no_unescaped_password_survives(before, after):
    assert "SECRET" not in redact(f"postgres://etl:{before}SECRET{after}@db:5432/shop")
