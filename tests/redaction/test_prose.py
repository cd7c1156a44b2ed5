import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_lineage_provider.model import Job
from airflow_lineage_provider.redaction import mask_secrets, redact, redact_job, redact_payload, redact_sql
from tests.support.secrets import FORMS

SECRET = "Zq7hunter2"


@pytest.mark.parametrize("form", FORMS)
def test_only_the_secret_is_masked(form):
    masked = mask_secrets(form.format(SECRET))
    assert SECRET not in masked
    assert mask_secrets(masked) == masked
    if not form.startswith(("Cookie", "-----")):
        assert masked == form.format("***")


@given(
    st.sampled_from(FORMS),
    st.text("abcXYZ019_", max_size=40),
    st.sampled_from(["", "İstanbul ", "Nightly load.\n", "-- see\t"]),
    st.sampled_from(["", " and more", "\nSELECT 1"]),
)
def test_every_redactor_finds_every_form(form, more, before, after):
    text = before + form.format(SECRET + more) + after
    job = redact_job(Job(text, (), (), description=text))
    for cleaned in (mask_secrets(text), redact(text), redact_sql(text), redact_payload(text), repr(job)):
        assert SECRET not in cleaned


@pytest.mark.parametrize(
    "text",
    [
        "logs/password=reset/x",
        "Reads s3://lake/logs/password=reset/x and prices/token=ETH/key=1",
        "Each order is identified by order_id, and each user is identified by email.",
        "We create one row for each user, who is identified by email.",
        "The password is hashed. Token: the unit of text. password: never stored",
        "Owner:ann@example.com, see https://wiki.example.com:8443/people/ann@example.com",
        "Copied from postgres://db:5432/shop by ann@example.com",
        "Reads abfss://a-container-with-a-long-name@acme.dfs.core.windows.net/orders",
        "The bearer of a bond signs; design = final",
        "SELECT password, api_key, secret FROM users",
        "SELECT 'password', 'a' AS token FROM t WHERE kind IN ('secret', 'public')",
        "SELECT * FROM a JOIN b ON a.api_key=b.api_key AND a.session_token = b.token2",
        "SELECT * FROM t WHERE token = 'ETH' AND is_secret = 'maybe' AND customer_key='a1b2c3d4'",
        "SELECT * FROM t WHERE token = '0x6b175474e89094c44da98b954eedeac495271d0f'",
        "SELECT * FROM t WHERE password = :password OR api_key = %s OR secret = ?",
        "UPDATE users SET password=new_hash2, api_key=md5(seed) WHERE secret=1",
        "a.password = b.password_v2",
        "CASE WHEN secret = level2 THEN 1 END",
        "SELECT 'password=' || password FROM users",
        "PGPASSWORD=$DB_PASSWORD psql --no-password shop -p 5432",
        "tool --password-file /run/pw --token {{ var.value.token }} --password ${PW}",
        "postgres://bob:{{conn.db.password}}@db/shop",
        "GOOGLE_APPLICATION_CREDENTIALS=/keys/etl.json docker run -u 1000:1000 -p 80:80 image",
        "mysql -h db -P3306 -p shop",
        "sqlplus /nolog @scripts/load.sql",
        "arn:aws:secretsmanager:eu-west-1:123456789012:secret:etl-AbC123",
    ],
)
def test_text_without_a_secret_is_unchanged(text):
    assert mask_secrets(text) == text


def test_an_owner_is_no_login():
    job = Job("load", (), (), owners=("user:ann@example.com",))
    assert redact_job(job) is job


@pytest.mark.parametrize(
    "payload",
    [
        r'{"a": "postgres:\/\/bob:Zq7hunter2\u0040db"}',
        r'{"a": "first\nsqlplus scott\/Zq7hunter2@orcl", broken',
        r'{"a": "{\"password\": \"Zq7hunter2\"}"}',
        r'{"a": "tool --password \"Zq7hunter2\" and no end',
    ],
)
def test_the_escapes_of_json_disguise_nothing(payload):
    assert SECRET not in redact_payload(payload)


@pytest.mark.timeout(120)
@pytest.mark.parametrize(
    "piece", ["password={", "token=a", "token '", "pwd ", "curl -", "a:@", "://a:@ ", "identified by ", '\\"']
)
def test_text_that_repeats_the_start_of_a_form_does_not_stall(piece):
    text = piece * 20_000
    assert len(mask_secrets(text)) <= 2 * len(text)


def test_a_password_that_is_assigned_with_its_user_is_masked():
    assert "hunter2" not in mask_secrets('user, password = "bob", "hunter2"')
